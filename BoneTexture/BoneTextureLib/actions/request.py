"""What a table was measured on, and how."""

import json
from dataclasses import dataclass, replace
from typing import Any

import slicer
from slicer.i18n import tr as _

from bonequant.image import Image
from bonequant.regions import Regions
from bonequant.settings.case import Case
from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain, to_plain
from bonequant.settings.presets import check_version
from bonequant.settings.protocol import Protocol
from bonequant.settings.units import Units
from bonequant_slicer.freshness import made_from
from bonequant_slicer.markups import read_markup
from bonequant_slicer.segments import read_segments
from bonequant_slicer.tasks import Task
from bonequant_slicer.views import SCAN
from bonequant_slicer.volumes import read_volume, require
from bonequant_slicer.watching import watching
from BoneTextureLib.actions.derived import REGIONS, Derived, link, place_of, stays

REQUEST = "BoneQuant.Request"
_REQUEST_VERSION = 1
_PLACES = "BoneQuant.MarkupPlaces"
_MARKUPS = "BoneQuantMarkup"


@dataclass(frozen=True)
class Request:
    """What to measure and how. It is kept with the table, so that it can be done again."""

    scan: Any
    regions: Any
    protocol: Protocol
    units: Units | str | None
    case: Case
    markups: tuple[Any, ...]
    show_parts: bool

    def __post_init__(self) -> None:
        require(self.scan, ("vtkMRMLScalarVolumeNode",), _("a scan"))
        if isinstance(self.regions, slicer.vtkMRMLMarkupsROINode):
            object.__setattr__(self, "markups", (self.regions, *self.markups))
            object.__setattr__(self, "regions", None)
        object.__setattr__(self, "markups", tuple(dict.fromkeys(self.markups)))
        for node in self.markups:
            require(node, ("vtkMRMLMarkupsNode",), _("a markup"))

    @property
    def derived(self) -> Derived:
        return Derived(self.scan, self.regions, self.protocol.name)

    def markup_places(self) -> list[float]:
        return place_of(*self.markups, *self.derived.markups())

    def watched(self, task: Task[Any]) -> Task[Any]:
        return watching(task, self.scan, self.regions, *self.markups, *self.derived.markups())

    def read(self) -> Task[tuple[Image, Regions | None, dict[str, Any]]]:
        """The scan, the regions, and the keywords that the engine takes with them."""
        image = yield from read_volume(self.scan, self.units)
        nodes = dict.fromkeys((*self.markups, *self.derived.moved_markups()))
        markups = (*self.case.markups, *(m for node in nodes for m in read_markup(node)))
        regions = None
        if self.regions is not None:
            regions = yield from read_segments(self.regions, image.grid)
        case = replace(self.case, markups=markups)
        return image, regions, {"protocol": self.protocol, "units": self.units, "case": case}

    def store(self, table: Any) -> None:
        stored: dict[str, Any] = {
            "format_version": _REQUEST_VERSION,
            "protocol": self.protocol.to_json(),
        }
        stored |= to_plain({"units": self.units, "case": self.case, "show_parts": self.show_parts})
        stored["nodes"] = _count(self.scan, self.regions, *self.markups)
        table.SetAttribute(REQUEST, json.dumps(stored))
        table.SetAttribute(_PLACES, json.dumps(self.markup_places()))
        link(table, self.scan, self.regions)
        made_from(table, self.scan, self.regions)
        table.RemoveNodeReferenceIDs(_MARKUPS)
        for node in self.markups:
            table.AddNodeReferenceID(_MARKUPS, node.GetID())

    @classmethod
    def of(cls, table: Any) -> "Request":
        require(table, ("vtkMRMLTableNode",), _("a table of measurements"))
        if not table.GetAttribute(REQUEST):
            message = _("'{name}' was not measured in this scene.")
            raise InputError(message.format(name=table.GetName()))
        stored = json.loads(table.GetAttribute(REQUEST))
        check_version(stored["format_version"], _REQUEST_VERSION, table.GetName())
        scan, regions = table.GetNodeReference(SCAN), table.GetNodeReference(REGIONS)
        count = table.GetNumberOfNodeReferences(_MARKUPS)
        markups = tuple(table.GetNthNodeReference(_MARKUPS, n) for n in range(count))
        if _count(scan, regions, *markups) != stored["nodes"]:
            message = _("The scan or regions that '{name}' was measured on have been removed.")
            raise InputError(message.format(name=table.GetName()))
        protocol, case = Protocol.from_json(stored["protocol"]), from_plain(Case, stored["case"])
        return cls(scan, regions, protocol, stored["units"], case, markups, stored["show_parts"])


def _count(*nodes: Any) -> int:
    return sum(node is not None for node in nodes)


def has_markups(table: Any) -> bool:
    return table.GetAttribute(_PLACES) != "[]"


def markups_moved(table: Any) -> bool:
    return not stays(table.GetAttribute(_PLACES), Request.of(table).markup_places())
