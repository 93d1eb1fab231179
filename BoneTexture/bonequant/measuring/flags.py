"""Faults of the scan that make a bone's values unfit for a verdict."""

from itertools import product

import numpy as np

from bonequant.image import Array, Image, grow, within
from bonequant.jit import map_threads
from bonequant.measuring.units import PADDING_BELOW_HU, shows_hounsfield_air
from bonequant.parts import Part
from bonequant.settings.units import Units

# Above any bone. The softer beam and sharper image of HR-pQCT put dense cortex near 3,500 HU.
_METAL_CLINICAL = {Units.HU: 2800, Units.MGHA: 2200}
_METAL_MICRO = {Units.HU: 10000, Units.MGHA: 3800}
_MICRO_VOXEL_MM = 0.15
_METAL_MM3 = 5.0
_METAL_REACH_MM = 2.0  # an outline is often drawn around a screw


def flag_faults(image: Image, parts: list[Part]) -> None:
    """Mark parts that hold metal, or that the edge of the reconstructed circle cuts."""
    _flag_padded_edges(image, parts)
    units = image.units or (Units.HU if shows_hounsfield_air(image) else Units.ARBITRARY)
    if units is Units.ARBITRARY:
        return
    spacing = image.grid.spacing
    limit = (_METAL_MICRO if spacing.max() < _MICRO_VOXEL_MM else _METAL_CLINICAL)[units]
    enough = max(_METAL_MM3 / image.grid.voxel_volume, 2)
    padded = units is Units.HU and image.array[0, 0, 0] < PADDING_BELOW_HU

    def flag(part: Part) -> None:
        values = image.array[part.box]
        if np.fmax.reduce(values, axis=None) > limit:
            bright = values > limit
            part.metal = bool(
                np.count_nonzero(bright) >= enough
                and np.count_nonzero(bright & _near(part.mask, _METAL_REACH_MM / spacing)) >= enough
            )
        if padded and not part.cut:
            part.cut = _meets_padding(image, part)

    map_threads(flag, [part for part in parts if part.labels.size])


def _flag_padded_edges(image: Image, parts: list[Part]) -> None:
    """Planes of one value were added to the scan, if the plane before them shows more than bone."""
    for part, axis, outwards in product(parts, range(3), (-1, 1)):
        last = part.box[axis].start if outwards < 0 else part.box[axis].stop - 1
        planes = np.moveaxis(image.array, axis, 0)
        if part.cut or not part.labels.size or not 0 <= last + outwards < len(planes):
            continue
        beyond, fill = planes[last + outwards], planes[last + outwards][0, 0]
        if (beyond[::8, ::8] != fill).any() or (beyond != fill).any():
            continue
        there = (p for p in parts if p.labels.size and p.box[axis].start <= last < p.box[axis].stop)
        bone = sum(
            np.count_nonzero(p.labels.take(last - p.box[axis].start, axis) == p.label)
            for p in there
        )
        part.cut = bool(np.count_nonzero(planes[last] != fill) > 1.5 * bone > 0)


def _meets_padding(image: Image, part: Part) -> bool:
    box = grow(part.box, 1, image.grid.shape)
    if not image.array[box].min() < PADDING_BELOW_HU:
        return False
    padding = _near(image.array[box] < PADDING_BELOW_HU, np.ones(3))
    return bool((padding[within(part.box, box)] & part.mask).any())


def _near(mask: Array, voxels: Array) -> Array:
    from scipy.ndimage import maximum_filter

    return maximum_filter(mask, size=2 * np.rint(voxels).astype(int) + 1)
