"""Texture maps of a scan in the scene."""

from typing import Any

import numpy as np

from bonequant.image import Array, Image
from bonequant.settings.maps import MapEstimate, MapSettings
from bonequant.settings.units import Units
from bonequant_slicer.geometry import FLIP
from bonequant_slicer.picture import shown_models
from bonequant_slicer.segments import read_segments
from bonequant_slicer.staging import staged_image
from bonequant_slicer.tasks import Task
from bonequant_slicer.views import look_at, show_only
from bonequant_slicer.volumes import read_volume
from bonequant_slicer.watching import watching
from bonequant_slicer.worker import call
from BoneTextureLib.actions.colouring import add_map
from BoneTextureLib.actions.derived import link

_SAMPLES_PER_AXIS = 64


def texture_map(
    scan: Any,
    regions: Any = None,
    settings: MapSettings | None = None,
    *,
    units: Units | str | None = None,
) -> Task[list[Any]]:
    """Give a volume node for each feature of `settings`, and show the first over the scan."""

    def mapping() -> Task[list[Image]]:
        images = yield from _ask("texture_map", scan, regions, settings, units)
        for number, image in enumerate(images):
            images[number] = yield from staged_image(image)
        return images

    images = yield from watching(mapping(), scan, regions)
    nodes = [add_map(image, f"{scan.GetName()} {image.name}") for image in images]
    for node, image in zip(nodes, images, strict=True):
        link(node, scan, regions)
        node.SetDescription(image.header.get("note", ""))
    show_only(scan, [regions, *shown_models(scan)], map=nodes[0])
    bounds = np.zeros(6)
    nodes[0].GetRASBounds(bounds)
    look_at(_point_in(images[0]), bounds[::2], bounds[1::2])
    return nodes


def estimate_map(
    scan: Any,
    regions: Any = None,
    settings: MapSettings | None = None,
    *,
    units: Units | str | None = None,
) -> Task[MapEstimate]:
    """The size of the maps, and the time that they take on this computer."""
    return watching(_ask("estimate_map", scan, regions, settings, units), scan, regions)


def _point_in(image: Image) -> Array:
    """Where a map's fullest slices cross, in RAS. The middle of two feet lies in neither."""
    steps = np.maximum(np.array(image.grid.shape) // _SAMPLES_PER_AXIS, 1)
    inside = np.isfinite(image.array[tuple(slice(None, None, step) for step in steps)])
    counts = (inside.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1)))
    fullest = [np.flatnonzero(count == count.max()) for count in counts]
    return image.grid.to_world([each[len(each) // 2] for each in fullest] * steps) * FLIP


def _ask(function: str, scan: Any, node: Any, settings: Any, units: Any) -> Task[Any]:
    image = yield from read_volume(scan)
    regions = None if node is None else (yield from read_segments(node, image.grid))
    return (yield from call(f"api.maps.{function}", image, regions, settings, units=units))
