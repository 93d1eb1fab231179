"""Label arrays: finding their values, and packing masks into as few layers as they allow."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bonequant.image import Array, Box, Grid, grow
from bonequant.regions import Layer, Regions, Segment
from bonequant.settings.errors import InputError
from bonequant.settings.limits import MAX_REGIONS, check_voxels

_CHUNK = 1 << 20


def as_labels(array: Array, name: str) -> tuple[Array, list[int]]:
    """A label map in the smallest type that holds it, and its values other than 0."""
    if array.dtype.kind == "f":
        array = _whole(array)
    flat = array.reshape(-1)
    found = np.zeros(1, array.dtype)
    for start in range(0, flat.size, _CHUNK):
        chunk = flat[start : start + _CHUNK]
        # Labels come in long runs, so only the start of each run is looked at.
        starts = chunk[np.flatnonzero(chunk[1:] != chunk[:-1]) + 1]
        found = np.unique(np.concatenate([found, chunk[:1], starts]))
        whole = np.isfinite(found).all() and (found == np.rint(found)).all()
        if not whole or found[0] < 0 or found[-1] >= 2**31 or len(found) > MAX_REGIONS + 1:
            raise InputError(
                f"{name} is not a label map, which holds up to {MAX_REGIONS:,} whole numbers and "
                "0 for the background. Check that the scan and the regions are not swapped."
            )
    values = [int(value) for value in found[1:]]
    labels: Array = array.astype(_label_type(max(values, default=0)), copy=False)
    return np.ascontiguousarray(labels), values


def _whole(array: Array) -> Array:
    """Scaled types leave 1.00002 for 1, and 1/255 where a mask was taken for grey."""
    top = float(array.max(initial=0))
    if 0 < top < 0.01 and ((array == 0) | (array == top)).all():
        return (array > 0).view(np.uint8)
    rounded = np.rint(array)
    return (
        rounded
        if all(np.abs(a - b).max(initial=0) < 0.01 for a, b in zip(array, rounded, strict=True))
        else array
    )


def _label_type(highest: int) -> type:
    return np.uint8 if highest < 2**8 else np.uint16 if highest < 2**16 else np.int32


def corners_of(regions: Regions) -> Array:
    """The corners of the boxes around each layer's voxels, in mm."""
    boxes = ((layer.grid, bounds(layer.labels)) for layer in regions.layers)
    return np.concatenate(
        [np.zeros((0, 3)), *(g.crop(box).corners() for g, box in boxes if box[0].stop)]
    )


def outline_stamp(regions: Regions) -> str:
    """Changes with almost any edit of the segments, and not with their names or their file."""
    from bonequant.features.boxes import find_boxes

    boxes = [find_boxes(layer.labels) if layer.labels.size else {} for layer in regions.layers]
    counts = (
        int(np.count_nonzero(regions.layers[s.layer].labels[box] == s.label))
        for s in regions.segments
        if (box := boxes[s.layer].get(s.label))
    )
    return f"{zlib.crc32(repr(sorted(counts)).encode()):08x}"


def bounds(mask: Array) -> Box:
    """The smallest box around a mask. It is empty for an empty mask."""
    slices = np.flatnonzero(mask.any(axis=(1, 2)))
    if not slices.size:
        return (slice(0, 0),) * 3
    shadow: Any = mask[slices[0] : slices[-1] + 1].any(axis=0)
    filled = (slices, np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0)))
    return tuple(slice(int(axis[0]), int(axis[-1]) + 1) for axis in filled)


def pack(masks: Iterable[tuple[str, Array, Grid]], *, crop_overlaps: bool) -> Regions:
    """Paint named masks, one at a time, into the first layer on their grid that has room.

    With `crop_overlaps`, a mask that finds none gets a layer just large enough for it, so
    that memory stays near that of one volume however many masks overlap.
    """
    layers: list[Layer] = []
    segments: list[Segment] = []
    for name, mask, grid in masks:
        box, label = bounds(mask), len(segments) + 1
        inside = mask[box]
        free = (at.grid.matches(grid) and not at.labels[box][inside].any() for at in layers)
        index = next((number for number, fits in enumerate(free) if fits), len(layers))
        if index == len(layers):
            if crop_overlaps and layers and inside.size:
                box = grow(box, 1, grid.shape)
                grid, inside = grid.crop(box), mask[box]
                box = (slice(None),) * 3
            layers.append(Layer(np.zeros(grid.shape, np.uint8), grid))
        labels: Array = layers[index].labels.astype(_label_type(label), copy=False)
        labels[box][inside] = label
        layers[index] = Layer(labels, layers[index].grid)
        segments.append(Segment(name, index, label))
    return Regions(tuple(layers), tuple(segments))


def masks_on_one_grid(regions: Regions) -> Iterator[tuple[str, Array, Grid]]:
    """Each segment's mask on the first layer's grid, widened to hold the other layers."""
    grid = _common_grid([layer.grid for layer in regions.layers])
    for segment in regions.segments:
        layer = regions.layers[segment.layer]
        mask = layer.labels == segment.label
        yield segment.name, _resample(mask, layer.grid, grid), grid


def _common_grid(grids: list[Grid]) -> Grid:
    first = grids[0]
    corners = np.concatenate([first.to_index(grid.corners()) for grid in grids if all(grid.shape)])
    low, high = np.rint(corners.min(axis=0)), np.rint(corners.max(axis=0))
    affine = first.affine.copy()
    affine[:3, 3] = first.to_world(low)
    grid = Grid(tuple(high - low + 1), affine)
    check_voxels(grid.shape, "A volume that holds all the segments")
    return grid


def _resample(mask: Array, grid: Grid, target: Grid) -> Array:
    if grid.matches(target):
        return mask
    result = np.zeros(target.shape, bool)
    if not mask.any():
        return result
    start = np.rint(target.to_index(grid.affine[:3, 3])).astype(int).tolist()
    box = tuple(slice(at, at + size) for at, size in zip(start, grid.shape, strict=True))
    if min(start) >= 0 and target.crop(box).matches(grid):
        result[box] = mask
        return result
    import SimpleITK as sitk

    from bonequant.io.itk import from_sitk, to_sitk

    nearest = sitk.sitkNearestNeighbor
    moved = sitk.Resample(to_sitk(mask, grid), to_sitk(result, target), interpolator=nearest)
    return from_sitk(moved)[0].view(bool)
