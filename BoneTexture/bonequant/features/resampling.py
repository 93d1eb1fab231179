"""A region on the grid that IBSI's interpolation gives the whole scan (3WE3: centres aligned)."""

from collections.abc import Iterator, Sequence
from math import ceil, prod
from typing import Any, NamedTuple

import numpy as np

from bonequant.features.resample_kernels import blend
from bonequant.features.runs import Runs
from bonequant.features.screening import is_ordinary, screen
from bonequant.image import Array, Box, Grid, Image, grow, within
from bonequant.jit import map_threads
from bonequant.parts import Part
from bonequant.settings.limits import check_voxels
from bonequant.settings.texture import TextureSettings

# Voxel sizes this close differ by a header's rounding; interpolating would only add moiré.
SAME_SPACING = 0.005
# A cubic spline's reach falls by 0.27 a voxel, so this far out it is below float32's precision.
SPLINE_MARGIN = 16
SLAB_VOXELS = 500_000


class _Taps(NamedTuple):
    """For each new voxel along one axis, the old voxels that it mixes and their weights."""

    indices: Array
    weights: Array


def steps(grid: Grid, settings: TextureSettings) -> list[float]:
    """The new voxel size along each axis, in old voxels."""
    if not settings.voxel_mm:
        return [1.0] * 3
    ratios = (settings.voxel_mm / grid.spacing).tolist()
    if settings.dimensions != "3d":
        ratios[0] = 1.0
    return [1.0 if abs(ratio - 1) < SAME_SPACING else ratio for ratio in ratios]


def resample_part(image: Image, part: Part, settings: TextureSettings) -> tuple[Runs, Array]:
    """The part's voxels on the new grid, and their values. Unchanged axes keep the part's box."""
    sizes, cubic = steps(image.grid, settings), settings.interpolation == "cubic"
    shape, moved = image.grid.shape, [axis for axis in range(3) if sizes[axis] != 1]
    box = grow(part.box, [(SPLINE_MARGIN if cubic else 1) * (size != 1) for size in sizes], shape)
    centres = _centres(shape, sizes, part.box, box, on_region=settings.lattice == "region")
    if not all(map(len, centres)):
        return Runs.find(np.zeros((0, 0, 0), np.uint8)), np.empty(0, np.float32)

    mask = np.zeros([side.stop - side.start for side in box], bool)
    mask[within(part.box, box)] = part.mask
    source = _mend(image.array[box], mask, image)
    if cubic:
        source = _spline_coefficients(source, moved)
    linear = [_taps(at, size, cubic=False) for at, size in zip(centres, mask.shape, strict=True)]
    smooth = [
        _taps(centres[axis], mask.shape[axis], cubic=True) if cubic and axis in moved else taps
        for axis, taps in enumerate(linear)
    ]
    plane = max(len(centres[1]) * len(centres[2]), prod(mask.shape[1:]) * sizes[0])
    depth = ceil(SLAB_VOXELS / plane)

    def slab(first: int) -> tuple[Runs, Array]:
        slices = slice(first, min(first + depth, len(centres[0])))
        near = slices, *_near_mask(mask, linear, slices)
        region = Runs.find(_interpolate(mask, linear, near) >= 0.5 - 1e-6)
        values = region.gather(_interpolate(source, smooth, near))
        region.runs[:, :2] += [near[1].start, near[2].start]
        region = region._replace(shape=(region.shape[0], *map(len, centres[1:])))
        # Single precision drops the rounding noise that would turn one value into several.
        values = values.astype(np.float32)
        return region, np.rint(values) if settings.round_resampled else values

    regions, values = zip(*map_threads(slab, range(0, len(centres[0]), depth)), strict=True)
    return Runs.stack(regions), np.concatenate(values)


def _centres(
    shape: Sequence[int], sizes: Sequence[float], near: Box, box: Box, *, on_region: bool
) -> list[Array]:
    """Where the new voxels near a box lie, in old voxels from the start of `box`.

    A lattice that hangs on the region stays where it is when the scan is cropped.
    """
    spans = []
    for old, size, side in zip(shape, sizes, near, strict=True):
        new = ceil(old / size - 1e-3)
        first = (old - 1) / 2 - (new - 1) / 2 * size
        if on_region and size != 1:
            middle = (side.start + side.stop - 1) / 2
            first = (middle + 0.5) % size - 0.5
            new = ceil((old - 0.5 - first) / size)
        start = max(int((side.start - 1 - first) // size) + 1, 0)
        spans.append((first, size, range(start, min(ceil((side.stop - first) / size), new))))
    check_voxels(tuple(len(span) for _, _, span in spans), "The resampled region")
    return [
        first + size * np.arange(span.start, span.stop) - side.start
        for (first, size, span), side in zip(spans, box, strict=True)
    ]


def _taps(centres: Array, size: int, *, cubic: bool) -> _Taps:
    centres = centres.clip(0, size - 1)  # past the scan's edge, its outer voxels hold
    before = np.floor(centres)
    t = centres - before
    if not cubic:
        indices = (before[:, None] + (0, 1)).clip(0, size - 1)
        return _Taps(indices.astype(np.intp), np.stack([1 - t, t], axis=1))
    weights = [(1 - t) ** 3, 4 - 6 * t**2 + 3 * t**3, 1 + 3 * (t + t**2 - t**3), t**3]
    mirrored = np.pad(np.arange(size), 2, mode="reflect")
    indices = mirrored[before.astype(np.intp)[:, None] + np.arange(1, 5)]
    return _Taps(indices, np.stack(weights, axis=1) / 6)


def _near_mask(mask: Array, taps: Sequence[_Taps], slices: slice) -> Iterator[slice]:
    """The new rows and columns that the mask reaches in some slices. A slanting bone has few."""
    used = taps[0].indices[slices]
    shadow: Any = mask[used.min() : used.max() + 1].any(axis=0)
    for axis in (1, 2):
        reached = np.flatnonzero(shadow.any(axis=2 - axis)[taps[axis].indices].any(axis=1))
        yield slice(int(reached[0]), int(reached[-1]) + 1) if reached.size else slice(0, 1)


def _interpolate(source: Array, taps: Sequence[_Taps], box: Box) -> Array:
    """One box of the new grid."""
    own = [_Taps(t.indices[span], t.weights[span]) for t, span in zip(taps, box, strict=True)]
    used = tuple(slice(t.indices.min(), t.indices.max() + 1) for t in own)
    z, y, x = ((t.indices - span.start, t.weights) for t, span in zip(own, used, strict=True))
    slab = np.array(source[used], float, order="C")
    depth, rows, columns = slab.shape
    slab = blend(slab.reshape(1, depth, -1), *z)
    slab = blend(slab.reshape(-1, rows, columns), *y)
    return blend(slab.reshape(-1, columns, 1), *x).reshape(*slab.shape[:2], -1)


def _mend(values: Array, mask: Array, image: Image) -> Array:
    """Take padding and the like out of the mask, and keep it from leaking into its neighbours."""
    if is_ordinary(float(values.min()), float(values.max())):
        return values
    keep = np.ones(values.shape, bool)
    for where in (np.s_[:], mask):  # what lies around a region can hide its own faults
        if (kept := screen(values[where], image.units)[0]) is not None:
            keep[where] &= kept
    if keep.all():
        return values
    from scipy.ndimage import distance_transform_edt

    mask &= keep
    if not keep.any():
        return np.zeros(values.shape)
    nearest = distance_transform_edt(~keep, return_distances=False, return_indices=True)
    return values[tuple(nearest)]


def _spline_coefficients(values: Array, axes: Sequence[int]) -> Array:
    from scipy.ndimage import spline_filter1d

    coefficients = values.astype(float)
    for axis in axes:
        spline_filter1d(coefficients, 3, axis, output=coefficients, mode="mirror")
    return coefficients
