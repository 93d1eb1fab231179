"""A series that Slicer's DICOM module loads gives the table that the command line gives."""

from pathlib import Path

import numpy as np
import slicer

from application import scenes
from application.driving import open_tab, press
from bonequant_slicer.tables import read_table
from filecases.dicom import write_enhanced, write_series


def bone_in_air(slices):
    hu = np.full((slices, 24, 24), -1000)
    hu[:, 4:20, 4:20] = np.random.default_rng(0).integers(100, 500, (slices, 16, 16))
    return hu


def measured_both_ways():
    """The whole length of the bone is drawn in Slicer, on the scan as it was loaded."""
    scan = scenes.load_dicom(Path("scan").resolve())
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    node.SetReferenceImageGeometryParameterFromVolumeNode(scan)
    mask = slicer.util.addVolumeFromArray(
        (slicer.util.arrayFromVolume(scan) > 0).astype(np.uint8),
        nodeClassName="vtkMRMLLabelMapVolumeNode",
    )
    mask.CopyOrientation(scan)
    slicer.modules.segmentations.logic().ImportLabelmapToSegmentationNode(mask, node)
    node.GetSegmentation().GetNthSegment(0).SetName("tibia_left")
    slicer.util.saveNode(node, str(Path("bone.seg.nrrd").resolve()))
    tab = open_tab("measure")
    tab.protocol.value = "foot-ct"
    tab.inputs.regions.setCurrentNode(node)
    press(tab.job)
    rows = scenes.by_command_line("measure", "scan", "bone.seg.nrrd", "--protocol", "foot-ct")
    scenes.expect_same_table(tab.table, rows)
    return scan, read_table(tab.table).rows()[0]


def check_slice_positions_rounded_to_two_decimals():
    def rounded(index, data):
        data.ImagePositionPatient = [0, 0, round(-100.3 + 0.625 * index, 2)]

    write_series(Path("scan"), bone_in_air(300), each=rounded)
    scan, row = measured_both_ways()
    assert scan.GetParentTransformNode(), "Slicer no longer adds the transform that this is about."
    assert row["voxels"] == 300 * 16 * 16 and row["kvp"] == 120


def check_the_kvp_of_enhanced_ct():
    write_enhanced(Path("scan", "frames.dcm"), bone_in_air(20), kvp=100)
    _scan, row = measured_both_ways()
    assert (row["kvp"], row["units"]) == (100, "hu")
