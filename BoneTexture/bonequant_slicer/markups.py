"""Markup nodes to and from the engine's landmarks and boxes."""

from typing import Any

import numpy as np
import slicer

from bonequant.settings.markups import Landmark, Markup, OrientedBox
from bonequant_slicer.geometry import FLIP

# The name that a protocol knows a markup by, whatever the node is called.
ROLE = "BoneQuant.Markup"
_BOX_COLOUR, _LANDMARK_COLOUR = (1.0, 0.85, 0.1), (0.9, 0.35, 0.1)


def read_markup(node: Any) -> tuple[Markup, ...]:
    """An ROI is a box and a line is a landmark. So is each point of a list, by its label."""
    name = node.GetAttribute(ROLE) or node.GetName()
    count = node.GetNumberOfControlPoints()
    placed = [
        n for n in range(count) if node.GetNthControlPointPositionStatus(n) == node.PositionDefined
    ]
    if node.IsA("vtkMRMLMarkupsROINode"):
        return (_box(node, name),) if all(node.GetSize()) else ()
    points = [_point(np.array(node.GetNthControlPointPositionWorld(n)) * FLIP) for n in placed]
    if node.IsA("vtkMRMLMarkupsFiducialNode") and not node.GetAttribute(ROLE):
        return tuple(
            Landmark(name=node.GetNthControlPointLabel(n), points=(point,))
            for n, point in zip(placed, points, strict=True)
        )
    whole = points and len(points) >= node.GetRequiredNumberOfControlPoints()
    return (Landmark(name=name, points=tuple(points)),) if whole else ()


def write_markup(markup: Markup, node: Any = None) -> Any:
    """Show a markup in a new node, or move `node` to it."""
    if node is None:
        node = slicer.mrmlScene.AddNewNodeByClass(_node_class(markup), markup.name)
        node.SetAttribute(ROLE, markup.name)
        node.CreateDefaultDisplayNodes()
        _style(node, markup)
    with slicer.util.NodeModify(node):
        node.SetAndObserveTransformNodeID(None)
        if isinstance(markup, OrientedBox):
            matrix = np.eye(4)
            matrix[:3] = (np.array([*markup.axes, markup.centre]) * FLIP).T
            matrix[:3, 0] *= np.sign(np.linalg.det(matrix))  # Slicer's boxes are right-handed
            node.SetAndObserveObjectToNodeMatrix(slicer.util.vtkMatrixFromArray(matrix))
            node.SetSize(markup.size)
        else:
            points = np.array(markup.points) * FLIP
            slicer.util.updateMarkupsControlPointsFromArray(node, points)
            if len(points) == 1:
                node.SetNthControlPointLabel(0, markup.name)
    return node


def _node_class(markup: Markup) -> str:
    if isinstance(markup, OrientedBox):
        return "vtkMRMLMarkupsROINode"
    return "vtkMRMLMarkupsLineNode" if len(markup.points) == 2 else "vtkMRMLMarkupsFiducialNode"


def show_handles(node: Any, shown: bool) -> None:
    """A box's handles hide what is in it, so only the box that the user asks for has them."""
    node.GetDisplayNode().SetHandlesInteractive(shown)


def _style(node: Any, markup: Markup) -> None:
    display = node.GetDisplayNode()
    display.SetPropertiesLabelVisibility(False)
    display.SetPointLabelsVisibility(False)
    display.SetGlyphScale(1.5)
    if isinstance(markup, OrientedBox):
        display.SetSelectedColor(_BOX_COLOUR)
        display.SetFillVisibility(False)
        display.SetRotationHandleVisibility(True)
        display.SetScaleHandleVisibility(False)  # the protocol sets the size
        show_handles(node, False)
    else:
        display.SetSelectedColor(_LANDMARK_COLOUR)
        display.SetOccludedVisibility(True)  # an axis runs inside its bone


def _box(node: Any, name: str) -> OrientedBox:
    matrix = slicer.util.arrayFromVTKMatrix(node.GetObjectToWorldMatrix())
    *edges, centre = matrix[:3].T * FLIP
    lengths = np.linalg.norm(edges, axis=1)
    first, second, third = (_point(edge) for edge in edges / lengths[:, None])
    size = _point(lengths * node.GetSize())
    return OrientedBox(name=name, centre=_point(centre), size=size, axes=(first, second, third))


def _point(vector: Any) -> tuple[float, float, float]:
    x, y, z = vector.tolist()
    return x, y, z
