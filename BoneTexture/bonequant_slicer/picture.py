"""A result's bones in the 3D view, in their own colours or coloured by a value.

They are two model nodes: the bones that have a value, with a legend, and the others. A hidden
third keeps every surface, to paint them anew. A segment's own closed surface would freeze the
window while Slicer makes it, and again after every edit.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer

from bonequant.image import Array
from bonequant.shapes import Shape
from bonequant_slicer.freshness import is_outdated, made_from
from bonequant_slicer.geometry import FLIP
from bonequant_slicer.legends import COLOUR_TABLES, add_legend
from bonequant_slicer.segments import FOR_VIEWING
from bonequant_slicer.surfaces import Surface, add_point_values, joined, parted
from bonequant_slicer.views import SCAN, look_at

_PLACES = "BoneQuant.Places"  # on the plain model: each shape's name, centre and bounds
_KIND = "BoneQuant.Picture"
_PICTURE, _VALUED, _STORE = "BoneQuantPicture", "BoneQuantValued", "BoneQuantSurfaces"
BONE_COLOUR = (0.89, 0.86, 0.79)
_SEE_THROUGH = 0.3


@dataclass(frozen=True)
class Scale:
    title: str
    low: float
    high: float
    colours: str = "viridis"


class Picture:
    def __init__(self, plain: Any) -> None:
        self._plain = plain
        places = json.loads(plain.GetAttribute(_PLACES))
        self.names: list[str] = [place["name"] for place in places]  # one for each surface
        self._places = dict(zip(self.names, places, strict=True))

    @classmethod
    def of(cls, result: Any) -> "Picture | None":
        """The picture of a table or segmentation, unless it has been replaced or removed."""
        plain = result and result.GetNodeReference(_PICTURE)
        whole = plain and plain.GetNodeReference(_VALUED) and plain.GetNodeReference(_STORE)
        return cls(plain) if whole else None

    @classmethod
    def add(
        cls,
        result: Any,
        kind: str,
        inputs: Sequence[Any],
        shapes: Sequence[Shape],
        surfaces: Sequence[Surface],
    ) -> "Picture":
        """Give a result its picture, in place of the scan's last one of this `kind`.

        `inputs` are the scan, and then the other nodes that the picture must follow.
        """
        scan = inputs[0]
        for node in slicer.util.getNodesByClass("vtkMRMLModelNode"):
            if node.GetAttribute(_KIND) == kind and node.GetNodeReference(SCAN) is scan:
                remove_picture(node)
        plain = _add_model(scan, "bones in 3D")
        plain.SetAttribute(_KIND, kind)
        plain.SetNodeReferenceID(_VALUED, _add_model(scan, "values in 3D").GetID())
        store = _add_model(scan, "surfaces", listed=False)
        store.SetAndObservePolyData(joined(dict(enumerate(surfaces)))[0])
        plain.SetNodeReferenceID(_STORE, store.GetID())
        plain.SetAttribute(_PLACES, json.dumps(list(map(_place, shapes, surfaces))))
        made_from(plain, *inputs)
        result.SetNodeReferenceID(_PICTURE, plain.GetID())
        return cls(plain)

    @property
    def nodes(self) -> list[Any]:
        return [self._plain, self._plain.GetNodeReference(_VALUED)]

    def paint(
        self,
        colours: Mapping[str, Sequence[float]],
        values: Mapping[str, float] | None = None,
        scale: Scale | None = None,
        *,
        see_through: bool = False,
    ) -> None:
        """Show the shapes that have a value on `scale` or else a colour, and no others."""
        values = values or {}
        surfaces = parted(self._plain.GetNodeReference(_STORE).GetPolyData())
        plain, valued = self.nodes

        others = colours.keys() - values.keys()
        mesh, owners = joined({n: s for n, s in surfaces.items() if self.names[n] in others})
        rgb = np.array([colours.get(name, BONE_COLOUR) for name in self.names]).reshape(-1, 3)
        add_point_values(mesh, "colour", np.rint(255 * rgb).astype(np.uint8)[owners])
        plain.SetAndObservePolyData(mesh)
        _show_colours(plain, _SEE_THROUGH if see_through else 1.0)

        mesh, owners = joined({n: s for n, s in surfaces.items() if self.names[n] in values})
        numbers = np.array([values.get(name, 0) for name in self.names], np.float32)
        add_point_values(mesh, "value", numbers[owners])
        valued.SetAndObservePolyData(mesh)
        _show_values(valued, scale if values else None)

    def look_at(self, names: Iterable[str], *, margin_mm: float = 0) -> None:
        """Fit the views to some shapes, with the slices through the largest of them."""
        if places := [self._places[name] for name in names if name in self._places]:
            corners = np.array([place["bounds"] for place in places]).reshape(-1, 3)
            largest = max(places, key=lambda place: place["size"])
            look_at(largest["centre"], corners.min(0) - margin_mm, corners.max(0) + margin_mm)

    def centre(self, candidates: Collection[str]) -> Array | None:
        """A point in the first of these shapes that the picture has."""
        known = (name for name in candidates if name in self._places)
        return next((np.array(self._places[name]["centre"]) for name in known), None)


def shown_models(scan: Any) -> list[Any]:
    """The models of a scan's pictures that are in the 3D view now."""
    models = slicer.util.getNodesByClass("vtkMRMLModelNode")
    own = [model for model in models if model.GetNodeReference(SCAN) is scan]
    # A model's `GetDisplayVisibility` also counts its legend, which stays on when it is hidden.
    return [m for m in own if m.GetDisplayNode() and m.GetDisplayNode().GetVisibility()]


def remove_picture(plain: Any) -> None:
    for node in (plain.GetNodeReference(_VALUED), plain.GetNodeReference(_STORE), plain):
        if node:
            displays = [node.GetNthDisplayNode(n) for n in range(node.GetNumberOfDisplayNodes())]
            for each in filter(None, (*reversed(displays), node)):
                slicer.mrmlScene.RemoveNode(each)


def remove_outdated_pictures() -> None:
    """A picture goes once its scan or segments are edited, as it would show what is no more."""
    for node in slicer.util.getNodesByClass("vtkMRMLModelNode"):
        if node.GetAttribute(_KIND) and is_outdated(node):
            remove_picture(node)


def _place(shape: Shape, surface: Surface) -> dict[str, Any]:
    return {
        "name": shape.name,
        "centre": (shape.centre * FLIP).tolist(),
        "bounds": [surface.points.min(axis=0).tolist(), surface.points.max(axis=0).tolist()],
        "size": float(shape.fill.sum(dtype=float)) * shape.grid.voxel_volume,
    }


def _add_model(scan: Any, what: str, *, listed: bool = True) -> Any:
    node = slicer.vtkMRMLModelNode()
    node.SetName(slicer.mrmlScene.GenerateUniqueName(f"{scan.GetName()} {what}"))
    node.SetHideFromEditors(not listed)
    slicer.mrmlScene.AddNode(node)
    node.SetNodeReferenceID(SCAN, scan.GetID())
    node.SetAttribute(FOR_VIEWING, "yes")
    if listed:
        node.CreateDefaultDisplayNodes()
        display = node.GetDisplayNode()
        display.SetAmbient(0.15)
        display.SetDiffuse(0.85)
        display.SetSpecular(0.1)
        display.SetPower(20)
    return node


def _show_colours(model: Any, opacity: float) -> None:
    with slicer.util.NodeModify(display := model.GetDisplayNode()):
        display.SetActiveScalarName("colour")
        display.SetScalarRangeFlag(display.UseDirectMapping)
        display.SetScalarVisibility(True)
        display.SetOpacity(opacity)


def _show_values(model: Any, scale: Scale | None) -> None:
    if scale:
        with slicer.util.NodeModify(display := model.GetDisplayNode()):
            display.SetActiveScalarName("value")
            display.SetAndObserveColorNodeID(COLOUR_TABLES[scale.colours])
            display.SetScalarRangeFlag(display.UseManualScalarRange)
            display.SetScalarRange(scale.low, scale.high)
            display.SetScalarVisibility(True)
        legend = add_legend(model, scale.title)
        legend.SetVisibility2D(False)
        for text in (legend.GetTitleTextProperty(), legend.GetLabelTextProperty()):
            text.SetColor(0, 0, 0)  # the 3D view is pale, in the dark style too
            text.ShadowOff()
    if legend := slicer.modules.colors.logic().GetColorLegendDisplayNode(model):
        legend.SetVisibility(scale is not None)
