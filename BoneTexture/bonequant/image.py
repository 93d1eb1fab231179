"""A scan with its geometry and units. Needs only numpy, so that Slicer can load it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bonequant.settings.errors import InputError
from bonequant.settings.units import Calibration, Units

Array = NDArray[Any]
Box = tuple[slice, ...]

# Grids closer than this, in voxels, differ only by the rounding of their headers.
SAME_GRID_TOLERANCE = 0.01
# How far a slice may lie from its even place, in slice steps. Headers round their positions,
# while one missing slice displaces another by a third of a step or more.
EVEN_SLICES_TOLERANCE = 0.15
_FARTHEST_MM = 1e8
_LEAST_MM3 = 1e-18


@dataclass(frozen=True, eq=False)
class Grid:
    """Where an array's voxels lie.

    Everything is in the array's own axis order (slice, row, column). `affine` takes such an
    index to LPS millimetres. It may hold shear, as a tilted gantry gives.
    """

    shape: tuple[int, ...]
    affine: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", tuple(int(size) for size in self.shape))
        object.__setattr__(self, "affine", np.array(self.affine, dtype=float))
        if len(self.shape) != 3:
            raise InputError(f"A scan must have 3 dimensions, not {len(self.shape)}.")
        if not (np.abs(self.affine) < _FARTHEST_MM).all() or self.voxel_volume < _LEAST_MM3:
            raise InputError(
                "The voxel size or position is zero, huge or not a number. Check the file's header."
            )

    @classmethod
    def aligned(
        cls, shape: Sequence[int], spacing: ArrayLike = 1.0, origin: ArrayLike = (0, 0, 0)
    ) -> "Grid":
        """An axial grid: columns run to the left, rows to the back and slices upwards."""
        affine = np.eye(4)
        affine[:3, :3] = np.eye(3)[::-1] * np.asarray(spacing, dtype=float)
        affine[:3, 3] = origin
        return cls(tuple(shape), affine)

    @property
    def spacing(self) -> Array:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_volume(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3])))

    def to_world(self, indices: ArrayLike) -> Array:
        return np.asarray(indices) @ self.affine[:3, :3].T + self.affine[:3, 3]

    def to_index(self, points: ArrayLike) -> Array:
        return (np.asarray(points) - self.affine[:3, 3]) @ np.linalg.inv(self.affine[:3, :3]).T

    def corners(self) -> Array:
        """The centres of the eight corner voxels, in mm."""
        return self.to_world(list(product(*((0, size - 1) for size in self.shape))))

    def crop(self, box: Box) -> "Grid":
        ranges = [range(size)[part] for size, part in zip(self.shape, box, strict=True)]
        affine = self.affine.copy()
        affine[:3, 3] = self.to_world([axis.start for axis in ranges])
        affine[:3, :3] *= [axis.step for axis in ranges]
        return Grid(tuple(len(axis) for axis in ranges), affine)

    def matches(self, other: "Grid") -> bool:
        if self.shape != other.shape:
            return False
        shift = self.to_index(other.corners()) - self.to_index(self.corners())
        return bool(np.abs(shift).max() < SAME_GRID_TOLERANCE)


@dataclass(frozen=True, eq=False)
class Image:
    """Grey values on a grid. Nothing here may name the patient."""

    array: Array
    grid: Grid
    units: Units | None = None  # None when the file does not say, as NIfTI never does
    kvp: float | None = None
    calibration: Calibration | None = None
    name: str = "scan"
    header: Mapping[str, str] = field(default_factory=dict)  # scanner facts, such as "modality"

    def __post_init__(self) -> None:
        if self.array.shape != self.grid.shape:
            raise InputError(f"An array of {self.array.shape} does not fit grid {self.grid.shape}.")

    def crop(self, box: Box) -> "Image":
        """A view of part of the scan, in its place."""
        return replace(self, array=self.array[box], grid=self.grid.crop(box))


def grow(box: Box, margin: ArrayLike, shape: Sequence[int]) -> Box:
    """Widen a box by `margin` voxels on every side, as far as the array reaches."""
    margins = np.broadcast_to(np.ceil(np.asarray(margin)).astype(int), len(box)).tolist()
    return tuple(
        slice(max(part.start - extra, 0), min(part.stop + extra, size))
        for part, extra, size in zip(box, margins, shape, strict=True)
    )


def within(box: Box, outer: Box) -> Box:
    """The same voxels as `box`, counted from the corner of `outer`."""
    return tuple(
        slice(part.start - whole.start, part.stop - whole.start)
        for part, whole in zip(box, outer, strict=True)
    )


def enclosing(boxes: Sequence[Box]) -> Box:
    """The smallest box that holds all of `boxes`."""
    return tuple(
        slice(min(part.start for part in axis), max(part.stop for part in axis))
        for axis in zip(*boxes, strict=True)
    )
