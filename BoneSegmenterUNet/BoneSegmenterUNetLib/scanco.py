"""Scanco's AIM and ISQ files in the scene."""

from pathlib import Path
from typing import Any

import numpy as np
import vtk
from slicer.i18n import tr as _

from bonequant.image import Grid
from bonequant.settings.errors import BoneQuantError, InputError
from bonequant.settings.scanco import ScancoCalibration
from bonequant.settings.units import Calibration
from bonequant_slicer.segments import LABELMAP, add_segmentation, read_segments
from bonequant_slicer.staging import staged_image, staged_regions
from bonequant_slicer.tasks import Task
from bonequant_slicer.views import show_only
from bonequant_slicer.volumes import add_volume, read_volume, require, set_calibration
from bonequant_slicer.watching import watching
from bonequant_slicer.widgets.waiting import run_in_dialog
from bonequant_slicer.worker import call

# Scanco stores masks as bytes. A file of bytes with more values than this is a picture.
MOST_MASK_VALUES = 16


def load(path: str | Path, *, name: str | None = None) -> Task[Any]:
    """Open an AIM or ISQ file: a scan as a volume node, a mask as a segmentation node."""
    file = Path(path).resolve()
    image = yield from call("api.files.read_image", file)
    if image.array.dtype == np.int8 and image.array.min() >= 0:
        regions = yield from call("api.files.read_regions", file)
        if len(regions.segments) <= MOST_MASK_VALUES:
            return add_segmentation((yield from staged_regions(regions)), name or image.name)
    return add_volume((yield from staged_image(image)), name)


def load_for_slicer(reader: Any, properties: dict[str, Any]) -> bool:
    """Slicer's file readers report through `reader`, and raise nothing."""
    try:
        task = load(properties["fileName"], name=properties.get("name"))
        node = run_in_dialog(task, _("Opening a Scanco file"))
    except BoneQuantError as error:
        reader.userMessages().AddMessage(vtk.vtkCommand.ErrorEvent, str(error))
        return False
    if node.IsA("vtkMRMLVolumeNode") and properties.get("show", True):
        show_only(node, fit=True)
    reader.loadedNodes = [node.GetID()]
    return True


def calibrate(volume: Any, calibration: ScancoCalibration | Calibration) -> Task[Any]:
    """Give a scan the calibration that its file lost, and return the calibrated node.

    That is the same node, unless it holds Scanco's native numbers: these go to a new node, in HU.
    """

    def calibrating() -> Task[tuple[Any, Any]]:
        image = yield from read_volume(volume)
        return image, (yield from call("api.files.read_image", image, calibration=calibration))

    before, after = yield from watching(calibrating(), volume)
    if after.units != before.units:
        return add_volume(after, f"{volume.GetName()}_HU")
    set_calibration(volume, after.calibration)
    return volume


def write_masks(segmentation: Any, path: str | Path) -> Task[list[Path]]:
    """Write each segment as an AIM mask, in its place on the scan, and list the files."""
    require(segmentation, ("vtkMRMLSegmentationNode",), _("a segmentation"))
    file = Path(path).resolve()
    if file.suffix.lower() != ".aim":
        raise InputError(
            _("The file's name must end in .aim, unlike {name}.").format(name=file.name)
        )
    parent = segmentation.GetParentTransformNode()
    if segmentation.GetSegmentation().GetSourceRepresentationName() != LABELMAP or (
        parent and not parent.IsTransformToWorldLinear()
    ):
        raise InputError(_("AIM holds voxels on the scanner's grid, not surfaces or warped masks."))

    def writing() -> Task[list[Path]]:
        regions = yield from read_segments(segmentation, Grid.aligned((1, 1, 1)))  # grid unused
        return (yield from call("api.files.write_regions", regions, file))

    return (yield from watching(writing(), segmentation))
