"""Segmenting a volume node."""

import json
from pathlib import Path
from typing import Any

from bonequant.regions import Regions
from bonequant.settings.segmenting import read_spec
from bonequant.shapes import Shape
from bonequant_slicer.segment_pictures import add_segment_picture, show_segments
from bonequant_slicer.segments import add_segmentation
from bonequant_slicer.staging import staged_regions
from bonequant_slicer.surfaces import Surface, make_surfaces
from bonequant_slicer.tasks import Task
from bonequant_slicer.volumes import read_volume
from bonequant_slicer.watching import watching
from bonequant_slicer.worker import call

NOTES, AT_EDGE = "BoneQuant.Notes", "BoneQuant.AtEdge"


def segment(
    volume: Any,
    *,
    model: str | Path,
    units: str | None = None,
    device: str = "auto",
    show: bool = False,
) -> Task[Any]:
    """Segment a scan into a new segmentation node.

    `model` is "cortex", "bones", "foot", "hip" or a model file. `units` ("hu" or "mgha") is for
    a scan that does not state its own. `device` is "auto", "cpu" or "cuda". `show` puts the
    result into the views, with the bones in 3D.
    """

    def finding() -> Task[tuple[Regions, list[Shape], list[Surface]]]:
        regions, shapes = yield from find_regions(volume, model, units, device, shapes=show)
        return regions, shapes, (yield from make_surfaces(shapes))

    regions, shapes, surfaces = yield from watching(finding(), volume)
    node = add_segmentation(regions, f"{volume.GetName()}_segments", volume)
    node.SetAttribute(NOTES, json.dumps(regions.notes))
    if show:
        node.SetAttribute(AT_EDGE, json.dumps([shape.name for shape in shapes if shape.at_edge]))
        add_segment_picture(node, volume, shapes, surfaces)
        show_segments(node, volume)
    return node


def find_regions(
    volume: Any, model: str | Path, units: str | None, device: str, *, shapes: bool = False
) -> Task[tuple[Regions, list[Shape]]]:
    image = yield from read_volume(volume, units)
    read_spec(model)  # a mistake shows before torch is downloaded or loaded
    options = {"model": model, "units": units, "device": device, "shapes": shapes}
    regions, found = yield from call("worker.jobs.segment", image, torch=True, **options)
    return (yield from staged_regions(regions)), found


def notes(segmentation: Any) -> list[str]:
    """What to review in a segmentation that `segment` made, such as the unsure slices."""
    return json.loads(segmentation.GetAttribute(NOTES) or "[]")
