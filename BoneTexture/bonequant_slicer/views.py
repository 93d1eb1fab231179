"""What Slicer's slice and 3D views show, and where they look. Points are in RAS millimetres."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import slicer
from numpy.typing import ArrayLike

from bonequant_slicer.volumes import UNITS

# A node that BoneQuant adds refers to the scan that it belongs to.
SCAN = "BoneQuantScan"

_ROOM = 1.25  # the field of view, as a multiple of the size of what is looked at
_MAP_OPACITY = 0.85
_BONE_WINDOW = (1500, 300)  # width and level, in HU
_CLINICAL_MM = 0.2  # in finer scans, single trabeculae are brighter than that window
# From the front, a little to the patient's left and from above.
_VIEWPOINT = np.array([-0.35, 0.8, 0.5])


def show_only(scan: Any, nodes: Sequence[Any] = (), *, map: Any = None, fit: bool = False) -> None:
    """Show a scan with `nodes` and a map over it. Other segmentations and results are hidden."""
    label = next((node for node in nodes if node and node.IsA("vtkMRMLLabelMapVolumeNode")), None)
    _use_bone_window(scan)
    slicer.util.setSliceViewerLayers(
        background=scan, foreground=map, label=label, foregroundOpacity=_MAP_OPACITY, fit=fit
    )
    for node in slicer.util.getNodesByClass("vtkMRMLDisplayableNode"):
        if node.IsA("vtkMRMLVolumeNode") or not node.GetDisplayNode():
            continue
        if node in nodes or node.IsA("vtkMRMLSegmentationNode") or node.GetNodeReference(SCAN):
            node.GetDisplayNode().SetVisibility(node in nodes)
    for node in nodes:
        fill_segments(node, map is None)


def _use_bone_window(scan: Any) -> None:
    """Slicer's automatic window shows a CT's bones white. One that the user has set stays."""
    display, units = scan.GetDisplayNode(), scan.GetVoxelValueUnits()
    in_hu = scan.GetAttribute(UNITS) == "hu" or (units and units.GetCodeValue() == "[hnsf'U]")
    if in_hu and display and display.GetAutoWindowLevel() and max(scan.GetSpacing()) > _CLINICAL_MM:
        display.AutoWindowLevelOff()
        display.SetWindowLevel(*_BONE_WINDOW)


def fill_segments(node: Any, filled: bool) -> None:
    """Outlines alone leave a map, or the parts inside, in sight."""
    if node and node.IsA("vtkMRMLSegmentationNode") and node.GetDisplayNode():
        node.GetDisplayNode().SetVisibility2DFill(filled)


def look_at(through: ArrayLike, low: ArrayLike, high: ArrayLike) -> None:
    """Fit every view to the box from `low` to `high`, with the slices through one point."""
    corners = np.array(list(product(*zip(np.asarray(low), np.asarray(high), strict=True))))
    middle = corners.mean(axis=0)
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        axes = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())[:3, :3]
        across, down, _deep = np.ptp(corners @ axes, axis=0) * _ROOM
        width, height, thickness = view.GetFieldOfView()
        zoom = max(across / width, down / height)
        with slicer.util.NodeModify(view):
            view.SetXYZOrigin(0, 0, 0)
            view.SetFieldOfView(width * zoom, height * zoom, thickness)
            view.JumpSliceByCentering(*middle)
            view.JumpSliceByOffsetting(*np.asarray(through))
    _aim_cameras(middle, float(np.linalg.norm(np.ptp(corners, axis=0))) / 2)


def go_to(point: ArrayLike) -> None:
    """Centre the slices on a point, at their present zoom."""
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.SetXYZOrigin(0, 0, 0)
        view.JumpSliceByCentering(*np.asarray(point))


def _aim_cameras(centre: Any, radius: float) -> None:
    for node in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        camera = node.GetCamera()
        distance = radius / np.tan(np.radians(camera.GetViewAngle() / 2))
        camera.SetFocalPoint(*centre)
        camera.SetPosition(*(centre + distance * _VIEWPOINT / np.linalg.norm(_VIEWPOINT)))
        camera.SetViewUp(0, 0, 1)
        camera.OrthogonalizeViewUp()
        camera.SetParallelScale(radius)
        camera.SetClippingRange(distance / 10, distance * 10)
    for view in slicer.util.getNodesByClass("vtkMRMLViewNode"):
        # Slicer's box keeps the size of whatever was shown first, and would cut across the bones.
        view.SetBoxVisible(False)
        view.SetAxisLabelsVisible(False)
        view.SetOrientationMarkerType(view.OrientationMarkerTypeCube)
        view.SetOrientationMarkerSize(view.OrientationMarkerSizeSmall)


def open_segment_editor(segmentation: Any, scan: Any) -> None:
    fill_segments(segmentation, True)
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(scan)
