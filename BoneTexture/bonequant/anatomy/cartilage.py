"""Cartilage layers at chosen depths, and cartilage thickness."""

import numpy as np

from bonequant.anatomy.depth import Depths, find_depths
from bonequant.anatomy.distance import near
from bonequant.anatomy.marks import has_boxes
from bonequant.anatomy.masks import mask_over
from bonequant.anatomy.solid import NotFound
from bonequant.image import Array, Grid, Image
from bonequant.names import CARTILAGES
from bonequant.parts import Anatomy, Part
from bonequant.settings.cartilage import LayerSettings
from bonequant.settings.case import Case
from bonequant.settings.errors import InputError
from bonequant.settings.progress import Progress, silent, span
from bonequant.settings.units import Units
from bonequant.words import name_words

BONE_UNDER = {"femoral": "femur", "tibial": "tibia", "patellar": "patella"}


def derive_layers(
    image: Image, anatomy: Anatomy, settings: LayerSettings, case: Case, progress: Progress = silent
) -> None:
    """Give each cartilage its layers, its thickness, and maps of depth and thickness."""
    whole = [part for part in anatomy.parts if part.part == "whole"]
    cartilages = [part for part in whole if "cartilage" in part.region.lower()]
    if not (cartilages or has_boxes(case)):
        raise InputError(
            f"No segment has 'cartilage' in its name. Name them as in {', '.join(CARTILAGES)}, "
            "and their bones femur, tibia and patella."
        )
    others = [part for part in whole if part not in cartilages and part.labels.size]
    for number, cartilage in enumerate(cartilages):
        step = span(progress, number / len(cartilages), (number + 1) / len(cartilages))
        layers = {d: cartilage.derive(f"layer_{d}", None) for d in settings.depths_percent}
        anatomy.parts += layers.values()
        try:
            depths = find_depths(
                image.grid, cartilage, _bone_under(image.grid, cartilage, others), step
            )
            cartilage.values |= _thickness(depths)
        except NotFound as reason:
            cartilage.values |= {"thickness_mm": np.nan, "thickness_std_mm": np.nan}
            for part in (cartilage, *layers.values()):
                part.notes.append(str(reason))
            continue
        for depth, layer in layers.items():
            inside = _layer(cartilage, depths, depth / 100, settings.width_percent / 100)
            layer.box, layer.labels, layer.cut = cartilage.box, inside.view(np.uint8), cartilage.cut
        if anatomy.wants_volumes:
            anatomy.volumes += _maps(image.grid, cartilage, depths)


def _maps(scan: Grid, cartilage: Part, depths: Depths) -> list[Image]:
    return [
        Image(
            _paint(cartilage, values),
            scan.crop(cartilage.box),
            Units.ARBITRARY,
            name=f"{cartilage.name.text}_{name}",
            header={"title": f"{name_words(cartilage.name)}: {name} ({unit})"},
        )
        for name, unit, values in (
            ("depth", "fraction", depths.relative),
            ("thickness", "mm", depths.thickness),
        )
    ]


def _bone_under(scan: Grid, cartilage: Part, others: list[Part]) -> Part:
    """The bone that the name implies; for any other name, the segment that it touches most."""
    if not cartilage.labels.size:
        raise NotFound("The cartilage's segment is empty")
    bone = next((b for word, b in BONE_UNDER.items() if word in cartilage.region.lower()), None)
    bones = [part for part in others if bone in (None, part.region)]
    if not bones:
        raise NotFound(f"Depth is measured from the {bone or 'bone'}, which has no segment")
    if len(bones) == 1:
        return bones[0]
    around = near(cartilage.mask, scan.spacing, 1.5)
    return max(bones, key=lambda part: np.count_nonzero(mask_over(part, cartilage.box) & around))


def _thickness(depths: Depths) -> dict[str, float]:
    """Mean and spread over the cartilage's area. A thick place holds more voxels, hence 1/t."""
    known = np.maximum(depths.thickness, depths.voxel)[np.isfinite(depths.thickness)]
    if not known.size:
        raise NotFound("The cartilage's two faces are not both in view")
    mean = np.average(known, weights=1 / known)
    spread = np.sqrt(np.average((known - mean) ** 2, weights=1 / known))
    return {"thickness_mm": float(mean), "thickness_std_mm": float(spread)}


def _layer(cartilage: Part, depths: Depths, depth: float, width: float) -> Array:
    """The band around a depth. It is at least a voxel thick, and stays inside the cartilage."""
    half = np.maximum(width * depths.thickness, depths.voxel) / 2
    middle = np.minimum(np.maximum(depth * depths.thickness, half), depths.thickness - half)
    # The offset from the band's middle, in half widths.
    offset = _paint(cartilage, (depths.height - middle) / half)
    inside = np.abs(offset) <= 1.05
    # Where two neighbours lie on opposite sides of the band, the nearer one closes the gap.
    for axis in range(3):
        here, band = np.moveaxis(offset, axis, 0), np.moveaxis(inside, axis, 0)
        crosses = here[:-1] * here[1:] < 0
        first = np.abs(here[:-1]) <= np.abs(here[1:])
        band[:-1] |= crosses & first
        band[1:] |= crosses & ~first
    return inside


def _paint(cartilage: Part, values: Array) -> Array:
    painted = np.full(cartilage.labels.shape, np.nan, np.float32)
    painted[cartilage.mask] = values
    return painted
