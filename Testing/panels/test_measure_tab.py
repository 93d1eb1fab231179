import numpy as np
import pytest
import slicer

from bonequant_slicer.samples import load_sample
from bonequant_slicer.tables import read_table
from host import building
from host.driving import finish, listed, press, reopen_scene, wait_until
from host.modules import load_module

SHAPE = (10, 20, 20)
MASK = building.box(SHAPE, (2, 8), (5, 15), (5, 15))


def patient(name, value):
    scan = building.volume((MASK * value).astype(np.int16), name=name)
    return scan, building.segmentation(scan, [("talus_left", MASK)], f"{name} bones")


def row(table, name):
    rows = read_table(table).rows()
    return next(r for r in rows if f"{r['region']}_{r['side']}_{r['part']}" == name)


def test_one_press_gives_what_the_console_gives(scene, open_module, logic, dialogs, tmp_path):
    scan, bones = patient("anna", 100)
    tab = open_module("BoneTextureAnalysis").panel.measure
    press(tab.job)
    assert listed(tab.summary.listing.widget) == [["Mean, whole"], ["Talus", "100"]]
    assert read_table(tab.table) == read_table(logic.measure(scan, bones))

    press(tab.job, tab.save)
    assert "anna,talus,left,whole,600," in (tmp_path / "features.csv").read_text("utf-8")
    press(tab.job, tab.report)
    assert dialogs == [str(tmp_path / "report.html")]
    assert "talus" in (tmp_path / "report.html").read_text("utf-8")


def test_nothing_of_one_patient_carries_over_to_the_next(panel):
    tab = panel.measure
    (first, _), (second, its_bones) = patient("anna", 100), patient("bert", 300)
    tab.enter()
    tab.case.editors["exclude"].value = "talus"
    first.SetName("anna 1")
    press(tab.job)
    assert row(tab.table, "talus_left_whole")["note"] == "Left out on request"

    tab.inputs.scan.setCurrentNode(second)
    assert tab.inputs.regions.currentNode() is its_bones and not tab.results.visible
    press(tab.job)
    assert row(tab.table, "talus_left_whole")["mean"] == 300
    tab.inputs.scan.setCurrentNode(first)
    assert tab.table.GetName() == "anna 1 features"


def test_choices_and_results_survive_saving_and_reopening(panel, open_module, tmp_path):
    tab = panel.measure
    patient("anna", 100)
    tab.inputs.scan.setCurrentNode(patient("bert", 300)[0])
    tab.settings.editors["texture"].form.editors["levels"].value = "8"
    tab.case.editors["name"].value = "007; <b>"
    panel.batch.protocol.value = "hip-ct"
    panel.train.table.file.text = str(tmp_path / "Müller 骨.csv")
    press(tab.job)
    measured = read_table(tab.table).columns["settings_id"]
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))

    slicer.mrmlScene.Clear()
    tab.settings.value = {}
    panel.batch.protocol.value = panel.train.table.file.text = ""
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), False)
    for shown in (panel, open_module("BoneTextureAnalysis").panel):
        assert [node.GetName() for node in shown.measure.inputs.nodes] == ["bert", "bert bones"]
        assert listed(shown.measure.summary.listing.widget)[1] == ["Talus", "300"]
        assert shown.batch.protocol.value == "hip-ct"
        assert shown.train.table.table == str(tmp_path / "Müller 骨.csv")
        press(shown.measure.job)
        columns = read_table(shown.measure.table).columns
        assert (columns["case"], columns["settings_id"]) == (["007; <b>"], measured)


def test_a_bad_setting_is_named_and_nothing_is_added(panel):
    patient("anna", 100)
    panel.measure.enter()
    before = building.node_ids()
    panel.measure.settings.editors["texture"].form.editors["levels"].value = "1"
    assert "'levels' must be a whole number from 2" in press(panel.measure.job, may_fail=True)
    assert building.node_ids() == before


def test_a_calibration_from_rods_adds_densities(panel):
    values = np.full(SHAPE, -1000, np.int16)
    rods = [
        (f"rod_{d}", building.box(SHAPE, (0, 10), (10, 16), (x, x + 6)))
        for x, d in ((0, 0), (7, 100), (14, 200))
    ]
    for hu, (_, rod) in zip((10, 135, 260), rods, strict=True):
        values[rod] = hu
    values[:, :8] = 510
    scan = building.volume(values)
    tab = panel.measure
    tab.calibration.references.setCurrentNode(building.segmentation(scan, rods))
    tab.inputs.units_box.setCurrentText("HU")
    assert "0.8" in press(tab.calibration.job)
    tab.inputs.regions.setCurrentNode(building.segmentation(scan, [("talus_left", values == 510)]))
    press(tab.job)
    assert row(tab.table, "talus_left_whole")["density_mg_cm3"] == pytest.approx(400)


def test_parts_are_updated_in_place_unless_the_user_has_edited_them(logic):
    scan, bones = load_sample("foot")
    table = logic.measure(scan, bones, protocol="foot-ct", show_parts=True)
    parts = slicer.util.getNode("simulated_foot parts")
    id = parts.GetSegmentation().GetSegmentIdBySegmentName("calcaneus_right_trabecular")
    inside = slicer.util.arrayFromSegmentBinaryLabelmap(parts, id, scan) > 0
    mean = slicer.util.arrayFromVolume(scan)[inside].mean(dtype=float)
    assert row(table, "calcaneus_right_trabecular")["mean"] == pytest.approx(mean)

    before = building.node_ids()
    logic.update(table)
    assert building.node_ids() == before
    parts.GetSegmentation().GetNthSegment(0).SetName("mine")
    logic.update(table)
    assert parts.GetSegmentation().GetNthSegment(0).GetName() == "mine"


def test_moving_a_markup_updates_the_values_and_it_stays_moved(panel, tmp_path):
    load_sample("hip")
    tab = panel.measure
    tab.enter()
    tab.protocol.value = "hip-ct"
    press(tab.job)
    side = next(r["side"] for r in read_table(tab.table).rows() if r["region"] == "femur")
    angle = row(tab.table, f"femur_{side}_whole")["neck_shaft_angle_deg"]

    def turn_shaft(degrees):
        """Turn the shaft's axis about its first point, in the plane that it spans with the neck."""
        nodes = [slicer.util.getNode(f"femur_{axis}_axis_{side}") for axis in ("shaft", "neck")]
        shaft, neck = (slicer.util.arrayFromMarkupsControlPoints(node) for node in nodes)
        along = shaft[1] - shaft[0]
        across = np.cross(np.cross(along, neck[1] - neck[0]), along)
        across *= np.linalg.norm(along) / np.linalg.norm(across)
        turn = np.radians(degrees)
        nodes[0].SetNthControlPointPosition(
            1, shaft[0] + along * np.cos(turn) + across * np.sin(turn)
        )
        wait_until(lambda: tab.job.running)
        finish(tab.job)
        return row(tab.table, f"femur_{side}_whole")["neck_shaft_angle_deg"]

    before = len(building.node_ids())
    assert abs(turn_shaft(5) - angle) == pytest.approx(5, abs=0.05)
    assert len(building.node_ids()) == before
    reopen_scene(tmp_path / "hip.mrb")
    assert abs(turn_shaft(3) - angle) == pytest.approx(8, abs=0.05)


@pytest.mark.slow
def test_a_femurs_surface_gives_its_geometry_without_a_scan(logic, scene):
    scan, bones = load_sample("hip")
    table = logic.measure(scan, bones, protocol="hip-ct")
    femur = next(r for r in read_table(table).rows() if r["region"] == "femur")
    name = f"femur_{femur['side']}"
    bones.CreateClosedSurfaceRepresentation()
    id = bones.GetSegmentation().GetSegmentIdBySegmentName(name)
    model = scene.AddNewNodeByClass("vtkMRMLModelNode", name)
    model.SetAndObservePolyData(bones.GetClosedSurfaceInternalRepresentation(id))
    (found,) = read_table(logic.femur_geometry(model)).rows()
    assert found["neck_shaft_angle_deg"] == pytest.approx(femur["neck_shaft_angle_deg"], abs=1.5)


def test_the_self_test_passes_and_leaves_the_scene_as_it_was(scene):
    patient("anna", 100)
    before = building.node_ids()
    load_module("BoneTextureAnalysis").BoneTextureAnalysisTest().runTest()
    assert building.node_ids() == before


def test_a_sweep_is_switched_on_in_the_form_and_every_visible_roi_gets_rows(panel, scene):
    patient("anna", 100)
    for name, visible in (("shown", True), ("hidden", False)):
        roi = scene.AddNewNodeByClass("vtkMRMLMarkupsROINode", name)
        roi.CreateDefaultDisplayNodes()
        roi.SetCenter(9.5, 9.5, 4.5)
        roi.SetSize(4, 4, 4)
        roi.SetDisplayVisibility(visible)
    tab = panel.measure
    tab.enter()
    tab.all_boxes.click()
    tab.settings.editors["sweep"].used.widget.click()
    press(tab.job)
    assert read_table(tab.table).columns["region"].count("shown") == 1 + 168
    assert listed(tab.summary.listing.widget)[1:] == [["Talus", "100", ""], ["Shown", "", "100"]]


def test_thickness_maps_arrive_as_volumes_that_agree_with_the_table(logic):
    table = logic.measure(*load_sample("knee"), protocol="cartilage-mri", show_parts=True)
    femoral = next(
        r
        for r in read_table(table).rows()
        if r["region"] == "femoral_cartilage" and r["part"] == "whole"
    )
    node = slicer.util.getNode("*femoral_cartilage*_thickness")
    assert np.nanmean(slicer.util.arrayFromVolume(node)) == pytest.approx(
        femoral["thickness_mm"], rel=0.15
    )
    before = building.node_ids()
    logic.update(table)
    assert building.node_ids() == before
