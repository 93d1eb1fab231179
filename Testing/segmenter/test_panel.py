import numpy as np
import pytest
import slicer

import bonequant
from bonequant import InputError
from bonequant.api.simulating import simulate
from bonequant_slicer.samples import load_sample
from bonequant_slicer.tables import read_table
from BoneSegmenterUNetLib.cases import scene_cases
from host import building
from host.driving import finish, listed, press, wait_until
from host.segments import dice, masks, newest
from host.standins import dialogs


def add_case(panel, seed, patient=""):
    """A bright block in noise."""
    random = np.random.default_rng(seed)
    start = int(random.integers(4, 14))
    block = building.box((4, 32, 32), (0, 4), (start, start + 12), (8, 24))
    volume = building.volume((800 * block + random.normal(0, 30, block.shape)).astype(np.int16))
    volume.SetName(f"scan{seed}")
    cases = panel.training.cases
    cases.scan.setCurrentNode(volume)
    cases.segmentation.setCurrentNode(building.segmentation(volume, [("block", block)]))
    cases.patient.setText(patient)
    cases.add_button.click()
    return volume, block


def test_mistakes_are_named_and_leave_the_scene_alone(panel, logic, tmp_path):
    assert press(panel.job, may_fail=True) == "Choose a scan first."
    assert "Add cases" in press(panel.training.job, may_fail=True)
    volume = building.volume(np.zeros((4, 4, 4), np.int16))
    (tmp_path / "bad.safetensors").write_text("not a model")
    before = building.node_ids()
    panel.model.value = str(tmp_path / "bad.safetensors")
    assert "not a BoneQuant segmenter" in panel.model.description.text
    assert "not a BoneQuant segmenter" in press(panel.job, may_fail=True)
    with pytest.raises(InputError, match="no segmenter 'feet'"):
        logic.segment(volume, model="feet")
    assert building.node_ids() == before


def test_choices_and_training_cases_survive_saving_the_scene(panel, tmp_path):
    for seed, patient in enumerate(["007", "", "dropped"]):
        add_case(panel, seed, patient)
    panel.training.cases.list.setCurrentRow(2)
    panel.training.cases.remove_button.click()
    panel.scan.setCurrentNode(slicer.util.getNode("scan1"))
    panel.model.value = "cortex"
    panel.training.settings.editors["epochs"].value = "7"
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "saved.mrb"))
    panel.model.value = "foot"
    slicer.mrmlScene.Clear()
    assert panel.training.cases.list.count == 0
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "saved.mrb"), False)
    assert (panel.scan.currentNode().GetName(), panel.model.value) == ("scan1", "cortex")
    assert panel.training.settings.settings().epochs == 7
    cases = [(case.patient, case.volume.GetName()) for case in scene_cases()]
    assert cases == [("007", "scan0"), ("scan1", "scan1")]
    assert panel.training.cases.list.count == 2


def test_two_scans_of_one_dicom_patient_share_a_code_that_hides_the_name(panel, scene):
    volumes = [add_case(panel, seed)[0] for seed in (0, 1)]
    tree = slicer.vtkMRMLSubjectHierarchyNode.GetSubjectHierarchyNode(scene)
    patient = tree.CreateSubjectItem(tree.GetSceneItemID(), "Doe^Jane")
    cases = panel.training.cases
    for volume, case in zip(volumes, scene_cases(), strict=True):
        tree.CreateItem(tree.CreateStudyItem(patient, "study"), volume)
        cases.scan.setCurrentNode(volume)
        cases.segmentation.setCurrentNode(case.segmentation)
        cases.add_button.click()
    [code] = {case.patient for case in scene_cases()}
    assert "Doe" not in code


@pytest.mark.torch
def test_the_button_gives_the_engines_segments_and_notes(panel, logic):
    volume, _truth = load_sample("hrpqct")
    panel.model.value = "cortex"
    press(panel.job)
    expected = bonequant.segment(simulate("hrpqct")[0], model="cortex")
    found = masks(newest(), volume)
    assert list(found) == expected.names
    assert all(np.array_equal(mask, expected.mask(name)) for name, mask in found.items())
    assert logic.notes(newest()) == list(expected.notes)
    assert all(note in panel.bones.notes.text for note in expected.notes)
    assert listed(panel.bones.listing.widget)[0] == ["Bone 1, cortical", ""]


@pytest.mark.torch
def test_the_self_test_passes_and_leaves_no_node(module):
    before = building.node_ids()
    module.BoneSegmenterUNetTest().runTest()
    assert building.node_ids() == before


@pytest.mark.torch
def test_nothing_lands_after_air_a_removed_scan_or_a_closed_scene(panel, scene):
    panel.model.value = "cortex"
    air = building.volume(np.full((16, 64, 64), -1000, np.int16), (0.06,) * 3)
    assert "No bone found" in press(panel.job, may_fail=True)
    for disturb, word in ((lambda: scene.RemoveNode(air), "removed"), (scene.Clear, "Cancelled")):
        panel.job.button.click()
        slicer.app.processEvents()
        disturb()
        assert word in finish(panel.job, may_fail=True)
        assert slicer.util.getNodesByClass("vtkMRMLSegmentationNode") == []
        building.volume(np.full((16, 64, 64), -1000, np.int16), (0.06,) * 3)


@pytest.mark.torch
def test_training_draws_its_curve_resumes_and_hands_the_model_to_the_panel(panel, tmp_path):
    training = panel.training
    for seed in range(4):
        volume, block = add_case(panel, seed)
    for name, text in {"epochs": "8", "steps_per_epoch": "6", "learning_rate": "0.01"}.items():
        training.settings.editors[name].value = text
    training.output.currentPath = str(tmp_path / "blocks")
    training.job.button.click()
    wait_until(lambda: len(training.curve.epochs) >= 2 or not training.job.running)
    training.job.cancel_button.click()
    first = training.curve.epochs[0]
    assert not (tmp_path / "blocks.safetensors").exists()
    assert list(tmp_path.glob("blocks*.checkpoint"))

    message = press(training.job)
    assert training.curve.epochs[0] == first
    assert [epoch.epoch for epoch in training.curve.epochs] == list(range(1, 9))
    [row] = read_table(slicer.util.getNode("blocks_scores")).rows()
    assert row["dice"] > 0.9
    assert f"Block: mean Dice {row['dice']:.3f}" in message

    panel.scan.setCurrentNode(volume)
    press(panel.job)
    assert dice(masks(newest(), volume)["block"], block) > 0.9
    dialogs.answers.append(False)
    assert press(training.job) == "Cancelled."
