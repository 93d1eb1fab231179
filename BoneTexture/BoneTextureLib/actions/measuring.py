"""Measuring a scan in the scene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from bonequant.regions import Regions
from bonequant.settings.case import Case
from bonequant.settings.errors import InputError
from bonequant.settings.protocol import Protocol, load_protocol
from bonequant.settings.units import Units
from bonequant.worker.wire import Table
from bonequant_slicer.picture import Picture
from bonequant_slicer.segments import add_segmentation
from bonequant_slicer.staging import staged_image, staged_regions
from bonequant_slicer.surfaces import Surface, make_surfaces
from bonequant_slicer.tables import add_table, column_units
from bonequant_slicer.tasks import Task
from bonequant_slicer.volumes import WARPED, require
from bonequant_slicer.watching import watching
from bonequant_slicer.worker import call
from BoneTextureLib.actions.request import Request
from BoneTextureLib.actions.showing import show_measurement


@dataclass(frozen=True)
class Measured:
    """A result that is not yet in the scene."""

    request: Request
    table: Table
    result: Any
    segmented: Regions | None
    own_markups: set[str]
    surfaces: list[Surface]  # of `result.shapes`

    def land(self, output: Any = None, picture: str = "measured") -> Any:
        """Add it all to the scene. A scan keeps its newest `picture` of each kind."""
        request, name = self.request, self.request.scan.GetName()
        if self.segmented:
            bones = add_segmentation(self.segmented, f"{name} bones", request.scan)
            request = replace(request, regions=bones)
        request.derived.show_markups(self.result.markups, self.own_markups)
        if request.show_parts:
            request.derived.show_parts(self.result.parts)
            request.derived.show_volumes(self.result.volumes)
        node = add_table(self.table, f"{name} features", output, column_units(self.table))
        request.store(node)
        if self.surfaces:
            Picture.add(
                node, picture, (request.scan, request.regions), self.result.shapes, self.surfaces
            )
        return node


def measure(
    scan: Any,
    regions: Any = None,
    *,
    protocol: str | Path | Protocol | None = None,
    units: Units | str | None = None,
    case: Case | None = None,
    markups: Sequence[Any] = (),
    show_parts: bool = False,
    output: Any = None,
    show: bool = False,
) -> Task[Any]:
    """Measure a volume node, and give a table node with a row for each region and part.

    `regions` is a segmentation, label map, model or ROI node. Without it, the protocol's U-Net
    segments the scan. `markups` are further ROIs to measure, or landmarks for the protocol.
    `show_parts` adds the derived parts and maps to the scene. `output` is a table to refill.
    `show` puts the result into the views, with the bones in 3D.
    """
    settings = load_protocol(protocol)
    request = Request(scan, regions, settings, units, case or Case(), tuple(markups), show_parts)
    if output is not None:
        require(output, ("vtkMRMLTableNode",), _("a table"))
    measured = yield from watching(request.watched(analyse(request, show)), output)
    table = measured.land(output)
    if show:
        show_measurement(table)
    return table


def update(table: Any, *, show: bool = False) -> Task[Any]:
    """Measure again as `table` was measured, with the markups and segments as they now are."""
    request = Request.of(table)
    measured = yield from watching(request.watched(analyse(request, show)), table)
    measured.land(table)
    if show:
        show_measurement(table, look=False)
    return table


def analyse(request: Request, in_3d: bool) -> Task[Measured]:
    image, regions, keywords = yield from request.read()
    boxes = any(node.IsA("vtkMRMLMarkupsROINode") for node in request.markups)
    segmented = None
    if regions is None and not boxes:
        if not request.protocol.segmenter:
            message = _("Choose the regions: the protocol '{name}' has no U-Net to find them.")
            raise InputError(message.format(name=request.protocol.name))
        model = request.protocol.segmenter
        regions = segmented = yield from call(
            "api.segmenting.segment", image, model=model, units=request.units, torch=True
        )
    result = yield from call(
        "api.measuring.analyse",
        image,
        regions,
        pictures=request.show_parts,
        shapes=in_3d,
        **keywords,
    )
    segmented = segmented and (yield from staged_regions(segmented))
    result.parts = yield from staged_regions(result.parts)
    for number, volume in enumerate(result.volumes):
        result.volumes[number] = yield from staged_image(volume)
    remarks = list(segmented.notes) if segmented else []
    if WARPED in image.header:
        remarks.append("The scan was resampled under its non-linear transform")
    notes = ["; ".join(filter(None, (note, *remarks))) for note in result.table.columns["note"]]
    table = Table(result.table.columns | {"note": notes})
    own = {markup.name for markup in keywords["case"].markups}
    surfaces = yield from make_surfaces(result.shapes)
    return Measured(request, table, result, segmented, own, surfaces)
