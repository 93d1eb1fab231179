"""Between Slicer's geometry (column, row, slice to RAS, under transforms) and the engine's grids.

The engine always gets world coordinates, so its results need no transform.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _
from vtk.util import numpy_support

from bonequant.image import EVEN_SLICES_TOLERANCE, Array, Grid
from bonequant.settings.limits import check_voxels
from bonequant_slicer.tasks import Status, Task

FLIP = np.array([-1.0, -1.0, 1.0])  # RAS to LPS, and back
_FLIP = np.diag([*FLIP, 1.0])
_REVERSE = np.eye(4)[[2, 1, 0, 3]]
_BAND = 96  # rows to warp between two turns of the event loop
_WARP_TOLERANCE = 0.05  # in voxels


def grid_of(image: Any, to_ras: Any) -> Grid:
    """The grid of VTK image data, whose extent need not start at zero."""
    start = np.eye(4)
    start[:3, 3] = image.GetExtent()[::2]
    affine = _FLIP @ slicer.util.arrayFromVTKMatrix(to_ras) @ start @ _REVERSE
    return Grid(image.GetDimensions()[::-1], affine)


def matrix_of(grid: Grid) -> Any:
    """The matrix from column, row and slice to RAS."""
    return slicer.util.vtkMatrixFromArray(_FLIP @ grid.affine @ _REVERSE)


def voxels(image: Any) -> Array:
    """A view of VTK image data."""
    scalars = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    return scalars.reshape(image.GetDimensions()[::-1])


def to_world(node: Any) -> Any:
    transform = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
        node.GetParentTransformNode(), None, transform
    )
    return transform


def world_grid(grid: Grid, node: Any) -> tuple[Grid, bool]:
    """The grid under the node's transforms, and whether that is exact or only the nearest fit.

    A grid transform is often linear after all: Slicer uses one for a tilted gantry's shear,
    and for slice positions that the headers have rounded.
    """
    parent = node.GetParentTransformNode()
    if parent is None:
        return grid, True
    if parent.IsTransformToWorldLinear():
        matrix = slicer.util.arrayFromTransformMatrix(parent, toWorld=True)
        return Grid(grid.shape, _FLIP @ matrix @ _FLIP @ grid.affine), True
    indices, points = _probe(grid, node)
    even = _fitted(grid, indices, points, np.mean)  # from the first slice to the last
    if np.abs(even.to_index(points) - indices).max() < EVEN_SLICES_TOLERANCE:
        return even, True
    # The median step keeps the true slice spacing where some slices are missing.
    return _fitted(grid, indices, points, np.median), False


def _fitted(grid: Grid, indices: Array, points: Array, average: Callable[..., Array]) -> Grid:
    affine = grid.affine.copy()
    affine[:3, 3] = points[0, 0, 0]
    for axis in np.flatnonzero(np.array(grid.shape) > 1):
        steps = np.diff(points, axis=axis) / np.diff(indices[..., axis, None], axis=axis)
        affine[:3, axis] = average(steps.reshape(-1, 3), axis=0)
    return Grid(grid.shape, affine)


def warp(
    array: Array, grid: Grid, node: Any, lattice: Grid, outside: float
) -> Task[tuple[Array, Grid]]:
    """Apply the node's non-linear transform, onto voxels that line up with `lattice`.

    Each voxel takes its nearest neighbour's value, so that no grey value is made up.
    """
    reached = lattice.to_index(_probe(grid, node)[1].reshape(-1, 3))
    low, high = np.rint(reached.min(axis=0)), np.rint(reached.max(axis=0))
    affine = lattice.affine.copy()
    affine[:3, 3] = lattice.to_world(low)
    target = Grid(tuple(high - low + 1), affine)
    check_voxels(target.shape, f"'{node.GetName()}' under its transform")

    dtype = np.result_type(array.dtype, np.float32) if np.isnan(outside) else array.dtype
    result = np.empty(target.shape, dtype)
    from_world = to_world(node).GetInverse()
    doing = _("Applying the transform")

    def source_of(indices: Array) -> Array:
        return grid.to_index(_apply(from_world, target.to_world(indices)))

    for number, start in product(range(len(result)), range(0, target.shape[1], _BAND)):
        band = result[number, start : start + _BAND]
        rows, columns = start + np.arange(len(band)), np.arange(target.shape[2])
        source = np.rint(_over_band(source_of, number, rows, columns)).astype(np.intp)
        inside = ((source >= 0) & (source < np.reshape(grid.shape, (3, 1, 1)))).all(axis=0)
        band[:] = array[tuple(np.where(inside, source, 0))]
        band[~inside] = outside
        yield None if start else Status(number / len(result), doing)
    return result, target


def _over_band(
    function: Callable[[Array], Array], number: int, rows: Array, columns: Array
) -> Array:
    """A slow function of the index, over rows of one slice, with its three values first.

    It is interpolated between every eighth voxel, unless that proves wrong halfway between.
    """

    def exact(some_rows: Array, some_columns: Array) -> Array:
        indices = np.stack(np.meshgrid(number, some_rows, some_columns, indexing="ij"), -1)
        return function(indices.reshape(-1, 3)).T.reshape(3, len(some_rows), len(some_columns))

    if min(len(rows), len(columns)) > 8:
        knots = [np.union1d(axis[::8], axis[-1:]) for axis in (rows, columns)]
        down, across = (
            np.array([np.interp(axis, at, unit) for unit in np.eye(len(at))])
            for axis, at in zip((rows, columns), knots, strict=True)
        )
        smooth = down.T @ exact(*knots) @ across
        error = np.abs(smooth[:, 4::8, 4::8] - exact(rows[4::8], columns[4::8])).max()
        if error < _WARP_TOLERANCE:
            return smooth
    return exact(rows, columns)


def _probe(grid: Grid, node: Any) -> tuple[Array, Array]:
    """Indices in every slice, so that one missing slice shows, and where they end up."""
    counts = (grid.shape[0], min(grid.shape[1], 7), min(grid.shape[2], 7))
    axes = (np.linspace(0, size - 1, n) for size, n in zip(grid.shape, counts, strict=True))
    indices = np.stack(np.meshgrid(*axes, indexing="ij"), -1)
    points = _apply(to_world(node), grid.to_world(indices.reshape(-1, 3)))
    return indices, points.reshape(indices.shape)


def _apply(transform: Any, points: Array) -> Array:
    before, after = vtk.vtkPoints(), vtk.vtkPoints()
    before.SetData(numpy_support.numpy_to_vtk(points * FLIP, deep=True))
    after.SetDataTypeToDouble()
    transform.TransformPoints(before, after)
    return numpy_support.vtk_to_numpy(after.GetData()) * FLIP
