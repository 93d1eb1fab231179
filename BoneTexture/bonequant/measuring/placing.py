"""Putting regions onto the scan's grid. The scan itself is never resampled for this."""

from collections import Counter
from dataclasses import replace

import numpy as np

from bonequant.features.boxes import find_boxes
from bonequant.features.resample_kernels import nearest
from bonequant.image import SAME_GRID_TOLERANCE, Array, Box, Grid, Image
from bonequant.io.lengths import in_millimetres
from bonequant.jit import map_threads
from bonequant.measuring.sides import parted_by_side
from bonequant.names import parse_name
from bonequant.parts import Part
from bonequant.regions import Layer, Regions, Segment
from bonequant.settings.errors import InputError


def place_regions(image: Image, regions: Regions) -> list[Part]:
    """One part for each segment, in their order."""
    regions = replace(
        regions, layers=tuple(_as_meant(layer, image.grid) for layer in regions.layers)
    )
    boxes = [find_boxes(layer.labels) if layer.labels.size else {} for layer in regions.layers]
    same_grid = [layer.grid.matches(image.grid) for layer in regions.layers]

    def place(segment: Segment) -> Part:
        name = parse_name(segment.name)
        part = Part(region=name.region, side=name.side, part=name.part, derived=False)
        layer, box = regions.layers[segment.layer], boxes[segment.layer].get(segment.label)
        if box is None:
            part.notes.append("The segment is empty")
        elif same_grid[segment.layer]:
            part.box, part.labels, part.label = box, layer.labels[box], segment.label
        else:
            mask = layer.labels[box] == segment.label
            _resample_into(part, Layer(mask.view(np.uint8), layer.grid.crop(box)), image.grid)
        part.cut = part.cut or touches_edge(part, image.grid)
        return part

    parts = list((map if all(same_grid) else map_threads)(place, regions.segments))
    halves = [parted_by_side(part, image.grid) for part in parts]
    for half in (half for own in halves if len(own) > 1 for half in own):
        half.cut = half.cut and touches_edge(half, image.grid)
    parts = [part for own in halves for part in own]
    _number_namesakes(parts)
    return parts


def _as_meant(layer: Layer, scan: Grid) -> Layer:
    """A mask of the scan's own size may have lost its unit, or all of its geometry."""
    grid = layer.grid
    if grid.shape != scan.shape or grid.matches(scan):
        return layer
    factor = scan.spacing[0] / grid.spacing[0]
    is_unit = np.isclose(factor, (1e-6, 1e-3, 10, 1e3)).any()
    if is_unit and in_millimetres(grid, factor).matches(scan):
        return Layer(layer.labels, scan)
    if not np.allclose(np.abs(grid.affine), Grid.aligned(grid.shape).affine):
        return layer
    if np.allclose(np.sort(grid.corners(), axis=0), np.sort(scan.corners(), axis=0)):
        return layer  # it fills the scan's very space, stored in another order
    if Grid.aligned(scan.shape, scan.spacing).matches(scan) and (grid.affine >= 0).all():
        return Layer(layer.labels, scan)  # a stack of pictures, which has no position either
    raise InputError(
        "The regions have as many voxels as the scan, but no voxel size or position of their own, "
        "so they may be flipped. Save them with the scan's header."
    )


def touches_edge(part: Part, grid: Grid) -> bool:
    """Whether the part has voxels in the scan's outermost layer."""
    return part.labels.size > 0 and any(
        reaches and (np.moveaxis(part.labels, axis, 0)[face] == part.label).any()
        for axis, (extent, size) in enumerate(zip(part.box, grid.shape, strict=True))
        for face, reaches in ((0, extent.start == 0), (-1, extent.stop == size))
    )


def _resample_into(part: Part, source: Layer, scan: Grid) -> None:
    """Give the part those voxels of the scan whose centres lie in the source mask."""
    to_scan = np.linalg.inv(scan.affine) @ source.grid.affine
    half_voxel = np.abs(to_scan[:3, :3]).sum(axis=1) / 2
    corners = scan.to_index(source.grid.corners())
    low = np.ceil(corners.min(axis=0) - half_voxel - SAME_GRID_TOLERANCE).astype(int)
    high = np.floor(corners.max(axis=0) + half_voxel + SAME_GRID_TOLERANCE).astype(int) + 1
    starts, stops = np.maximum(low, 0), np.minimum(high, scan.shape)
    reach: Box = tuple(map(slice, starts.tolist(), stops.tolist()))
    labels = _nearest(source, scan.crop(reach)) if (stops > starts).all() else None
    inner = None if labels is None else find_boxes(labels).get(1)
    outside = bool((low < 0).any() or (high > scan.shape).any()) and _leaves(source, scan)
    if labels is None or inner is None:
        reason = "lies outside the scan" if outside else "is thinner than the scan's voxels"
        part.notes.append(f"The segment {reason}")
        return
    part.labels, part.cut = labels[inner], outside
    part.box = tuple(
        slice(outer.start + tight.start, outer.start + tight.stop)
        for outer, tight in zip(reach, inner, strict=True)
    )


def _nearest(source: Layer, target: Grid) -> Array:
    if target.matches(source.grid):
        return source.labels
    to_source = np.linalg.inv(source.grid.affine) @ target.affine
    # The nudge settles centres that fall on a boundary the same way, whatever the rounding.
    to_source[:3, 3] += to_source[:3, :3] @ np.full(3, SAME_GRID_TOLERANCE / 4)
    labels = np.zeros(target.shape, np.uint8)
    nearest(np.ascontiguousarray(source.labels), to_source, labels)
    return labels


def _leaves(source: Layer, scan: Grid) -> bool:
    """Whether any voxel of the mask lies beyond the scan."""
    for number, plane in enumerate(source.labels):
        voxels = np.insert(np.argwhere(plane), 0, number, axis=1)
        index = scan.to_index(source.grid.to_world(voxels))
        if ((index < -0.5) | (index > np.array(scan.shape) - 0.5)).any():
            return True
    return False


def _number_namesakes(parts: list[Part]) -> None:
    """Number every segment that shares its name, so that none passes for the real bone."""
    totals = Counter(part.name for part in parts)
    for part in parts:
        name = part.name
        if totals[name] > 1:
            taken = {other.name for other in parts}
            numbered = (f"{name.region} #{number}" for number in range(1, len(parts) + 2))
            part.region = next(r for r in numbered if name._replace(region=r) not in taken)
            part.notes.append(f"{totals[name]} segments are named {name.text}")
