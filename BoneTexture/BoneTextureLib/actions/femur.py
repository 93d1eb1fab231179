"""Femur geometry where there is a surface or a segment, but no scan."""

from typing import Any

from bonequant.image import Grid
from bonequant_slicer.markups import read_markup
from bonequant_slicer.segments import read_segments
from bonequant_slicer.tables import add_table, column_units
from bonequant_slicer.tasks import Task
from bonequant_slicer.watching import watching
from bonequant_slicer.worker import call
from BoneTextureLib.actions.derived import Derived

_SURFACE_VOXELS = Grid.aligned((1, 1, 1), 0.8)


def femur_geometry(regions: Any) -> Task[Any]:
    """Give a table node of each femur's angle and lengths, and show its axes as markups.

    `regions` is a segmentation, label map or model. A further call follows the moved markups.
    """
    derived = Derived(None, regions, "femur geometry")
    moved = [markup for node in derived.moved_markups() for markup in read_markup(node)]

    def finding() -> Task[Any]:
        femora = yield from read_segments(regions, _SURFACE_VOXELS)
        return (yield from call("api.geometry.femur_geometry", femora, markups=moved))

    found = yield from watching(finding(), regions, *derived.markups())
    derived.show_markups(found.markups, {markup.name for markup in moved})
    return add_table(found.table, f"{regions.GetName()} geometry", units=column_units(found.table))
