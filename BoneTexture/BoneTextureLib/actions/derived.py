"""The nodes that measuring adds beside its table: parts, markups and thickness maps.

They belong to a scan, its regions and a protocol, and measuring those again updates them.
What the user has moved or edited is never overwritten.
"""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer

from bonequant.image import Image
from bonequant.regions import Regions
from bonequant.settings.markups import Landmark, Markup
from bonequant_slicer.legends import MAP
from bonequant_slicer.markups import ROLE, read_markup, write_markup
from bonequant_slicer.segments import add_segmentation, write_segments
from bonequant_slicer.views import SCAN
from bonequant_slicer.watching import stamp
from BoneTextureLib.actions.colouring import add_map

REGIONS = "BoneQuantRegions"
PROTOCOL = "BoneQuant.DerivedBy"
_AS_WRITTEN = "BoneQuant.AsWritten"
_MOVED_MM = 0.01  # more than a saved scene's rounding


@dataclass(frozen=True)
class Derived:
    scan: Any
    regions: Any
    protocol: str

    def nodes(self, kind: str) -> list[Any]:
        return [
            node
            for node in slicer.util.getNodesByClass(kind)
            if node.GetAttribute(PROTOCOL) == self.protocol
            and node.GetNodeReference(SCAN) is self.scan
            and node.GetNodeReference(REGIONS) is self.regions
        ]

    def markups(self) -> list[Any]:
        return self.nodes("vtkMRMLMarkupsNode")

    def parts(self) -> Any:
        """The newest segmentation of parts, or None."""
        return next(reversed(self.nodes("vtkMRMLSegmentationNode")), None)

    def maps(self) -> list[Any]:
        """The newest map of each title."""
        volumes = self.nodes("vtkMRMLScalarVolumeNode")
        return list({n.GetAttribute(MAP): n for n in volumes if n.GetAttribute(MAP)}.values())

    def moved_markups(self) -> list[Any]:
        return [n for n in self.markups() if not stays(n.GetAttribute(_AS_WRITTEN), place_of(n))]

    def show_markups(self, markups: list[Markup], given: set[str]) -> None:
        """Show the protocol's markups, except those `given` by the user."""
        moved = self.moved_markups()
        free = {node.GetAttribute(ROLE): node for node in self.markups() if node not in moved}
        for markup in markups:
            if markup.name not in given:
                node = write_markup(markup, free.pop(markup.name, None))
                node.SetAttribute(_AS_WRITTEN, json.dumps(place_of(node)))
                self._adopt(node)
        for node in free.values():
            slicer.mrmlScene.RemoveNode(node)

    def show_parts(self, parts: Regions) -> None:
        node = self._unedited("vtkMRMLSegmentationNode", "parts")
        if node is not None:
            write_segments(parts, node)
        elif parts.segments:
            node = add_segmentation(parts, f"{self.scan.GetName()} parts", self.scan)
        else:
            return
        self._sign(node, "parts")

    def show_volumes(self, volumes: list[Image]) -> None:
        for image in volumes:
            node = self._unedited("vtkMRMLScalarVolumeNode", image.name)
            node = add_map(image, f"{self.scan.GetName()} {image.name}", node)
            self._sign(node, image.name)

    def _unedited(self, kind: str, role: str) -> Any:
        nodes = self.nodes(kind)
        return next((n for n in nodes if n.GetAttribute(_AS_WRITTEN) == _signature(n, role)), None)

    def _sign(self, node: Any, role: str) -> None:
        self._adopt(node)
        node.SetAttribute(_AS_WRITTEN, _signature(node, role))

    def _adopt(self, node: Any) -> None:
        node.SetAttribute(PROTOCOL, self.protocol)
        link(node, self.scan, self.regions)


def link(node: Any, scan: Any, regions: Any) -> None:
    node.SetNodeReferenceID(SCAN, scan and scan.GetID())
    node.SetNodeReferenceID(REGIONS, regions and regions.GetID())


def stays(stored: str | None, now: list[float]) -> bool:
    """Whether markups are where they were when their `place_of` was stored as JSON."""
    before = json.loads(stored or "[]")
    return len(before) == len(now) and np.allclose(before, now, rtol=0, atol=_MOVED_MM)


def place_of(*nodes: Any) -> list[float]:
    """Every number that places some markup nodes."""
    markups = (markup for node in nodes for markup in read_markup(node))
    groups = (m.points if isinstance(m, Landmark) else (m.centre, m.size, *m.axes) for m in markups)
    return [number for group in groups for point in group for number in point]


def _signature(node: Any, role: str) -> str:
    return f"{role} {zlib.crc32(repr(stamp(node)).encode())}"
