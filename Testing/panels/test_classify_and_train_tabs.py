import csv

import numpy as np
import pytest
import slicer

from bonequant_slicer.samples import load_sample
from bonequant_slicer.tables import read_table
from BoneTextureLib.actions.classifying import FEATURES
from host import building
from host.driving import finish, listed, press


def show(panel, tab):
    panel.show(tab)
    tab.enter()
    finish(tab.job)
    return tab


def test_a_real_foot_goes_from_dicom_to_the_published_cut_offs(panel, logic, data, unpacked):
    folder = data / "ct-foot-vhf"
    scan = logic.load_scan(unpacked("ct-foot-vhf/VHFCT1mm-Ankle_dicom.tar.xz"))
    logic.load_regions(folder / "right_foot_labels.nii.gz", scan, labels=folder / "labels.csv")
    measure = show(panel, panel.measure)
    measure.protocol.value = "foot-ct"
    press(measure.job)
    rows = read_table(measure.table).rows()
    with (folder / "labels.csv").open() as file:
        expected = {int(row["voxels"]): float(row["mean_hu"]) for row in csv.DictReader(file)}
    whole = {row["voxels"]: row["mean"] for row in rows if row["part"] == "whole"}
    assert whole == pytest.approx(expected, abs=0.01)

    panel.classify.model.value = "foot-thresholds"
    classify = show(panel, panel.classify)
    press(classify.job)
    shown = {group.label: group for group in classify.summary.chart.groups}
    mean = next(r["mean"] for r in rows if (r["region"], r["part"]) == ("cuboid", "trabecular"))
    (bar,) = shown["Cuboid"].bars
    assert (bar.side, bar.value, bar.positive) == ("right", mean, False)
    assert shown["Cuboid"].cutoff_text == "cut-off 127 HU"
    assert shown["Calcaneus"].bars[0].text == "not judged"  # its rule failed in the study
    assert shown["Talus"].bars[0].text == "not judged"  # the scan ends within it
    assert "the scan's edge cuts the bone (right talus)." in classify.summary.notes.text
    assert classify.summary.headline.text.startswith("Right: ")
    assert read_table(classify.result) == read_table(
        logic.classify(measure.table, model="foot-thresholds")
    )
    assert classify.summary.notes.text.count("research software") == 1


@pytest.mark.torch
@pytest.mark.slow
def test_one_press_goes_from_a_bare_foot_scan_to_the_screening_result(panel, scene):
    scene.RemoveNode(load_sample("foot", severity=1.0)[1])
    panel.classify.model.value = "foot-thresholds"
    tab = show(panel, panel.classify)
    press(tab.job)
    assert tab.summary.chart.groups[0].bars[0].positive
    assert tab.inputs.regions.currentNode().GetName() == "simulated_foot bones"
    assert slicer.util.getNode("simulated_foot parts")
    assert set(read_table(tab.result.GetNodeReference(FEATURES)).columns["segmenter"]) != {None}


@pytest.fixture
def people(scene):
    """Simulated people, of whom the older ones mostly have a fracture."""
    random = np.random.default_rng(0)
    age = random.uniform(50, 90, 80).round(1)
    return building.table(
        {
            "person": [f"{number:03}" for number in range(80)],
            "age": age,
            "sex": random.choice(["female", "male"], 80),
            "fracture": np.where(age + random.normal(0, 4, 80) > 70, "yes", "no"),
        }
    )


def test_a_model_is_trained_and_then_asks_for_its_clinical_values(
    panel, logic, people, dialogs, tmp_path
):
    train = show(panel, panel.train)
    train.table.selector.setCurrentNode(people)
    train.enter()
    assert finish(train.preview) == "Choose the outcome."
    train.outcome.widget.setCurrentIndex(train.outcome.widget.findText("fracture"))
    train.settings.editors["repeats"].value = "1"
    train.enter()
    positives = read_table(people).columns["fracture"].count("yes")
    assert str(positives) in finish(train.preview)

    press(train.job)
    model = logic.describe_model(tmp_path / "model.bqmodel")
    assert model["auc"] > 0.9 and model["n_positive"] == positives
    assert (
        model["auc"]
        == logic.train(people, tmp_path / "b.bqmodel", outcome="fracture", repeats=1)["auc"]
    )
    assert train.summary.headline.text.startswith(f"AUC {model['auc']:.2f} (")
    plots = train.summary.gallery.tabs
    assert plots.tabText(0) == "ROC" and plots.widget(0).sizeHint.width() > 300
    press(train.job, train.report)

    train.use.click()
    classify = show(panel, panel.classify)
    assert "what the model asks for: age, sex" in press(classify.job, may_fail=True)
    classify.clinical_values.editors["age"].setText("104,5")
    classify.clinical_values.editors["sex"].setCurrentText("female")
    press(classify.job)
    typed = logic.classify(model=tmp_path / "model.bqmodel", values={"age": 104.5, "sex": "female"})
    assert read_table(classify.result) == read_table(typed)
    assert classify.summary.headline.text.startswith("Fracture: yes. Probability")
    assert f"threshold of {model['threshold']:.2f}" in classify.summary.headline.text
    assert listed(classify.summary.listing.widget)[0][:2] == ["Age", "104.5 years"]
    assert "Outside the training range: age" in classify.summary.notes.text
    classify.clinical_values.editors["age"].setText("60")
    assert not classify.results.visible

    classify.table.selector.setCurrentNode(people)
    press(classify.job)
    assert listed(classify.summary.listing.widget)[7][0] == "007"
    assert dialogs == [str(tmp_path / "model.html")]


def test_the_statistics_compare_the_chosen_outcomes_groups(panel, people, dialogs, tmp_path):
    train = show(panel, panel.train)
    train.table.selector.setCurrentNode(people)
    train.outcome.value = "fracture"
    press(train.statistics)
    age = next(
        row
        for row in read_table(slicer.util.getNode("comparisons")).rows()
        if "age" in row.values()
    )
    assert age["p"] < 1e-6
    assert dialogs == [str(tmp_path / "statistics" / "report.html")]
