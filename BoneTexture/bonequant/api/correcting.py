"""Quick corrections to the bones of a clinical CT. Points are in LPS millimetres."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bonequant.api.files import read_image, read_regions
from bonequant.api.segmenting import needing_torch
from bonequant.image import Array
from bonequant.regions import Regions
from bonequant.settings.errors import InputError
from bonequant.settings.progress import Progress, silent, span
from bonequant.settings.units import Units

MAX_PIECES = 255


def select_bone(
    scan: Any,
    point: ArrayLike,
    *,
    units: Units | str | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Regions:
    """The whole bone at a point, as one segment `bone_1` on a crop of the scan's grid."""
    points = _points(point)
    if len(points) != 1:
        raise InputError(f"Give one point, not {len(points)}.")
    with needing_torch():
        from bonequant.segmentation.clinical.correcting import bone_at
        from bonequant.segmentation.clinical.segment import in_hounsfield
        from bonequant.segmentation.devices import on_device
        from bonequant.segmentation.segmenter import load_segmenter
    image = in_hounsfield(read_image(scan, units=units))
    segmenter = load_segmenter("bones")
    return on_device(device, lambda where: bone_at(image, points[0], segmenter, where, progress))


def split_bone(
    scan: Any,
    regions: Any,
    name: str,
    seeds: Sequence[ArrayLike],
    *,
    units: Units | str | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Regions:
    """Split the segment `name` into one piece per seed, which is a point or a list of points.

    The result holds only the pieces, `name`, `name_2` and so on, which together fill the segment.
    """
    if not 2 <= len(seeds) <= MAX_PIECES:
        raise InputError(f"Splitting needs 2 to {MAX_PIECES} seeds, not {len(seeds)}.")
    groups = [_points(seed) for seed in seeds]
    regions = read_regions(regions)
    mask = regions.mask(name)
    if not mask.any():
        raise InputError(f"The segment '{name}' is empty. Choose the merged one.")
    with needing_torch():
        from bonequant.features.boxes import find_boxes
        from bonequant.segmentation.clinical.correcting import interior_at
        from bonequant.segmentation.clinical.cutting import cut
        from bonequant.segmentation.clinical.segment import in_hounsfield
        from bonequant.segmentation.devices import on_device
        from bonequant.segmentation.segmenter import load_segmenter
    box = find_boxes(mask)[1]
    layer = regions.layers[regions.segments[regions.names.index(name)].layer]
    grid, mask = layer.grid.crop(box), mask[box]
    image = in_hounsfield(read_image(scan, units=units))
    segmenter, share = load_segmenter("bones"), span(progress, 0, 0.8)
    interior = on_device(
        device, lambda where: interior_at(image, grid, mask, segmenter, where, share)
    )
    progress(0.8, "Splitting")
    names = {1: name} | {number: f"{name}_{number}" for number in range(2, len(groups) + 1)}
    return Regions.from_labels(cut(mask, interior, grid, groups), grid, names, regions.segmenter)


def _points(given: ArrayLike) -> Array:
    try:
        points = np.atleast_2d(np.asarray(given, dtype=float))
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape[1:] != (3,) or not len(points) or not np.isfinite(points).all():
        raise InputError(f"A point is three numbers, x, y and z in mm, not {given!r}.")
    return points
