"""Coarse copies of masks, from which a viewer makes surfaces in a moment. Needs only numpy."""

from dataclasses import dataclass

import numpy as np

from bonequant.image import Array, Grid

_MOST_VOXELS = 400_000  # in the box around one shape


@dataclass(frozen=True, eq=False)
class Shape:
    """For looking at, never for measuring."""

    name: str
    fill: Array  # how much of each coarse voxel the mask fills, from 0 to 255
    grid: Grid
    centre: Array  # a point inside the mask near its middle, in LPS millimetres
    at_edge: bool = False  # whether it reaches the edge of its label layer


def coarse_shape(name: str, mask: Array, grid: Grid) -> Shape:
    """Average a mask, which must not be empty, over blocks that are about cubic."""
    block_mm = (mask.size * grid.voxel_volume / _MOST_VOXELS) ** (1 / 3)
    steps = np.maximum(np.rint(block_mm / grid.spacing), 1).astype(int)
    counts = mask
    for axis, step in enumerate(steps):
        starts = np.arange(0, mask.shape[axis], step)
        counts = np.add.reduceat(counts, starts, axis=axis, dtype=np.uint32)
    fill = np.ceil(counts * (255 / steps.prod())).clip(max=255).astype(np.uint8)

    affine = grid.affine.copy()
    affine[:3, 3] = grid.to_world((steps - 1) / 2)
    affine[:3, :3] *= steps
    coarse = Grid(fill.shape, affine)

    # The centroid of a ring or a sheet lies outside it.
    inside = coarse.to_world(np.argwhere(fill > fill.max() // 2))
    nearest = np.linalg.norm(inside - inside.mean(axis=0), axis=1).argmin()
    return Shape(name, fill, coarse, inside[nearest])
