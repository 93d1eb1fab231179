"""Showing a segmentation over its scan, with each bone in 3D in its segment's colour."""

from collections.abc import Sequence
from typing import Any

from bonequant.names import is_unnamed, parse_name
from bonequant.shapes import Shape
from bonequant_slicer.picture import Picture
from bonequant_slicer.surfaces import Surface
from bonequant_slicer.views import show_only


def add_segment_picture(
    node: Any, scan: Any, shapes: Sequence[Shape], surfaces: Sequence[Surface]
) -> None:
    segmentation = node.GetSegmentation()
    segments = map(segmentation.GetSegment, segmentation.GetSegmentIDs())
    picture = Picture.add(node, "segments", (scan, node), shapes, surfaces)
    picture.paint({segment.GetName(): segment.GetColor() for segment in segments})


def show_segments(node: Any, scan: Any, *, look: bool = True) -> None:
    """With `look`, the views are fitted to the named bones, or else to all."""
    picture = Picture.of(node)
    show_only(scan, [node, *(picture.nodes if picture else ())], fit=look)
    if picture and look:
        named = [name for name in picture.names if not is_unnamed(parse_name(name).region)]
        picture.look_at(named or picture.names)
