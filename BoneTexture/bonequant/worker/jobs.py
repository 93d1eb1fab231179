"""Several calls of the engine joined into one, so that their inputs cross from Slicer once."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bonequant.image import Image
from bonequant.regions import Regions
from bonequant.settings.progress import Progress
from bonequant.shapes import Shape, coarse_shape


def classify(model: str | Path, table: Any, **inputs: Any) -> dict[str, Any]:
    """The predictions, what holds for all of them, and for a trained model what drove them."""
    from bonequant.api import modelling
    from bonequant.classification.describing import caveats

    loaded = modelling.load_model(model)
    result = modelling.predict(loaded, table, **inputs)
    trained = modelling.describe_model(loaded)["kind"] == "trained"
    return {
        "table": result,
        "caveats": caveats(loaded),
        "drivers": modelling.explain(loaded, table, **inputs) if trained else None,
    }


def segment(
    image: Image, *, shapes: bool, progress: Progress, **options: Any
) -> tuple[Regions, list[Shape]]:
    from bonequant.api import segmenting

    regions = segmenting.segment(image, progress=progress, **options)
    return regions, shapes_of(regions) if shapes else []


def shapes_of(regions: Regions) -> list[Shape]:
    """A shape for each segment that is not empty."""
    from bonequant.features.boxes import find_boxes

    boxes = [find_boxes(layer.labels) for layer in regions.layers]
    shapes = []
    for segment in regions.segments:
        layer = regions.layers[segment.layer]
        if box := boxes[segment.layer].get(segment.label):
            mask = layer.labels[box] == segment.label
            shape = coarse_shape(segment.name, mask, layer.grid.crop(box))
            ends = zip(box, layer.grid.shape, strict=True)
            at_edge = any(span.start == 0 or span.stop == size for span, size in ends)
            shapes.append(replace(shape, at_edge=at_edge))
    return shapes


def open_case_with_shapes(folder: Path, case: str) -> tuple[Image, Regions, list[Shape]]:
    """A case that has no regions gets empty ones, for the user to fill."""
    from bonequant.batch.reviewing import open_case

    image, regions = open_case(folder, case)
    regions = regions or Regions((), ())
    return image, regions, shapes_of(regions)
