"""The main job on real scans: one press from a scan to its result."""

import shutil
from pathlib import Path

import numpy as np
import slicer

from application import scenes
from application.driving import (
    choose,
    click_cell,
    finish,
    in_view,
    listed,
    look,
    mouse_click,
    open_module,
    open_tab,
    press,
    real_data,
    use_style,
    wait_until,
)
from bonequant_slicer.tables import read_table
from bonequant_slicer.volumes import set_calibration


def load_archive(name, title):
    shutil.unpack_archive(real_data(name), "scan", filter="data")
    scan = scenes.load_dicom(Path("scan").resolve())
    scan.SetName(title)
    return scan


def load_real_foot():
    return load_archive("ct-foot-vhf/VHFCT1mm-Ankle_dicom.tar.xz", "Foot CT")


def check_one_press_classifies_both_real_feet():
    scan = load_real_foot()
    tab = open_tab("classify")
    tab.model.value = "foot-thresholds"
    press(tab.job)
    right, left = tab.summary.headline.text.splitlines()
    assert right.startswith("Right: ") and left.startswith("Left: ")
    assert all("bones below their cut-off for osteoporosis" in line for line in (right, left))
    assert in_view(tab.summary.headline) and in_view(tab.summary.chart.widget)
    assert scenes.layers() == (scan, None) and scenes.triangles_in_3d() > 10_000
    assert scenes.legends("3D") == ["HU below the cut-off for osteoporosis"]
    look("classify")

    bones, chart = tab.inputs.regions.currentNode(), tab.summary.chart
    navicular = [group.label for group in chart.groups].index("Navicular")
    mouse_click(chart.widget, 200, (navicular + 0.7) * chart.widget.height / len(chart.groups))
    assert scenes.segment_at(scenes.crossing(), bones, scan) == ["navicular_left"]
    choose(tab.summary.outcome, "Femoral neck osteopenia or worse")
    use_style("Dark Slicer")
    look("classify-dark")
    use_style("Light Slicer")

    slicer.util.saveNode(bones, str(Path("bones.seg.nrrd").resolve()))
    measure = open_tab("measure")
    measure.protocol.value = "foot-ct"
    press(measure.job)
    look("measure")
    arguments = ("measure", "scan", "bones.seg.nrrd", "--protocol", "foot-ct")
    scenes.expect_same_table(measure.table, scenes.by_command_line(*arguments))

    maps = open_tab("maps")
    choose(maps.feature, "Local mean")
    if "large map" in press(maps.job):
        press(maps.job)
    assert scenes.legends("3D") == ["Mean attenuation (HU)"]  # not the hidden verdict's too
    look("maps")


def check_the_real_foot_is_segmented_and_listed():
    scan = load_real_foot()
    panel = open_module("BoneSegmenterUNet")
    panel.model.value = "foot"
    press(panel.job)
    rows = listed(panel.bones.listing.widget)
    assert rows[0][1] == "Cut by the scan's edge" and ["Right calcaneus", ""] in rows
    assert scenes.layers() == (scan, None) and scenes.triangles_in_3d() > 10_000
    look("segmenter")


def check_the_real_hrpqct_joint_is_measured():
    from bonequant.settings.units import Calibration

    path = real_data("hrpqct-ormir/GRAY_JOINT.nii.gz")
    scan = slicer.util.loadVolume(str(path), {"name": "Finger joint"})
    line = Calibration.from_scanco(mu_water=0.2409, slope=1603.51904, intercept=-391.209015)
    set_calibration(scan, line)
    tab = open_tab("measure")
    tab.protocol.value = "hrpqct-cortex"
    press(tab.job)
    shown = {row[0]: row[-1].strip("()") for row in listed(tab.summary.listing.widget)}
    # The scanner's own software gives the joint's two bones 204 and 224 mg HA/cm³.
    assert 190 < float(shown["Total density (mg HA/cm³)"]) < 240
    assert 0.1 < float(shown["Cortical thickness (mm)"]) < 1.5
    assert scenes.legends("3D") == ["Cortical thickness (mm)"]
    look("measure-hrpqct")
    choose(tab.summary.map, "Trabecular separation (mm)")
    assert scenes.legends("Red") == ["Trabecular separation (mm)"]
    look("measure-hrpqct-map")
    choose(tab.summary.map, "None")
    assert scenes.legends("Red") == []


def check_a_real_hip_is_measured_and_its_boxes_can_be_moved():
    load_archive("ct-hip-sts/STS_044_CT_dicom.tar.xz", "Hip CT")
    tab = open_tab("measure")
    tab.protocol.value = "hip-ct"
    press(tab.job)
    table = tab.summary.listing.widget
    labels = [row[0] for row in listed(table)]
    assert labels[:2] == ["Femur", "Neck-shaft angle (°)"]
    boxes = slicer.util.getNodesByClass("vtkMRMLMarkupsROINode")
    assert boxes and not any(box.GetDisplayNode().GetHandlesInteractive() for box in boxes)
    look("measure-hip")

    click_cell(table, labels.index("Femoral head, towards the joint"))
    (box,) = [box for box in boxes if box.GetDisplayNode().GetHandlesInteractive()]
    assert np.linalg.norm(scenes.crossing() - box.GetCenterWorld()) < 3
    look("measure-hip-box")
    before = read_table(tab.table).columns["mean"]
    box.SetCenterWorld(np.add(box.GetCenterWorld(), (0, 0, -4)))
    wait_until(lambda: tab.job.running, 10)
    finish(tab.job)
    assert read_table(tab.table).columns["mean"] != before
