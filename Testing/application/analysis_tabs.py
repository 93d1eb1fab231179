"""Every tab of Bone Texture Analysis, on simulated data."""

import csv
from pathlib import Path

import numpy as np
import slicer

from application import scenes
from application.driving import (
    choose,
    click,
    click_cell,
    collapse,
    expand,
    finish,
    in_view,
    listed,
    look,
    open_module,
    open_tab,
    press,
    settle,
    use_style,
    wait_until,
)
from bonequant_slicer.samples import load_sample
from bonequant_slicer.tables import show_table
from bonequant_slicer.tasks import run
from bonequant_slicer.worker import call


def erase_a_slice(segmentation, scan):
    id = segmentation.GetSegmentation().GetNthSegmentID(0)
    mask = slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, id, scan)
    mask[mask.sum(axis=(1, 2)).argmax()] = 0
    slicer.util.updateSegmentBinaryLabelmapFromArray(mask, segmentation, id, scan)
    settle(0.7)


def check_every_section_fits_when_open():
    for name in ("measure", "maps", "classify", "train", "batch"):
        tab = open_tab(name)
        expand(tab.widget)
        look(f"open-{name}")
        for box in tab.widget.findChildren("QCheckBox"):
            click(box)
            click(box)
        for browse in tab.widget.findChildren("QToolButton"):
            if browse.text in ("…", "..."):
                click(browse, False)
        collapse(tab.widget)


def check_a_result_is_shown_over_its_own_scan_and_survives_saving():
    foot, bones = load_sample("foot")
    knee, cartilage = load_sample("knee")
    slicer.util.setSliceViewerLayers(background=knee)
    for number in (0, 1):  # namesakes become "bone_1 #1" and "bone_1 #2"
        bones.GetSegmentation().GetNthSegment(7 + number).SetName("bone_1")
    tab = open_tab("measure")
    tab.inputs.scan.setCurrentNode(foot)
    tab.protocol.value = "foot-ct"
    tab.case.editors["name"].value = '#7 "Müller"\t骨'
    press(tab.job)
    assert scenes.layers() == (foot, None) and not cartilage.GetDisplayVisibility()
    table = tab.summary.listing.widget
    click_cell(table, [row[0] for row in listed(table)].index("Cuboid"))
    assert scenes.segment_at(scenes.crossing(), bones, foot) == ["cuboid_right"]
    choose(tab.summary.feature, "GLCM contrast")
    assert scenes.legends("3D") == ["GLCM contrast"]
    press(tab.job, tab.save, "features.xlsx")
    press(tab.job, tab.report, "report.html")
    assert Path("features.xlsx").is_file() and Path("report.html").is_file()
    expand(tab.widget, "Advanced", "Density calibration")
    choose(tab.calibration.method, "From a known line")
    tab.calibration.numbers.setText("0.8, -2")
    assert "0.8" in press(tab.calibration.job)
    collapse(tab.widget)
    press(tab.job)

    before = scenes.every_table()
    assert "bone_1 #1" in before[tab.table.GetName()].columns["region"]
    scenes.reopen_scene()
    assert scenes.every_table() == before
    assert tab.results.visible and scenes.triangles_in_3d() > 10_000
    choose(tab.summary.feature, "Volume")
    assert scenes.legends("3D") == ["Volume (mm³)"]
    click(tab.whole)
    look("full-table")
    assert slicer.app.layoutManager().tableWidget(0).tableView().mrmlTableNode() is tab.table

    erase_a_slice(*reversed(tab.inputs.nodes))
    assert not tab.results.visible and scenes.triangles_in_3d() == 0


def check_cartilage_leads_with_its_thickness():
    tab = open_tab("measure")
    load_sample("knee")
    settle(1)
    tab.protocol.value = "cartilage-mri"
    press(tab.job)
    assert listed(tab.summary.listing.widget)[0][0].startswith("Mean thickness (mm)")
    look("measure-knee")


def check_a_map_shows_through_its_segments_with_its_own_legend():
    scan, bones = load_sample("foot")
    tab = open_tab("maps")
    for title, legend in (("Local mean", "Local mean (HU)"), ("GLCM contrast", "GLCM contrast")):
        choose(tab.feature, title)
        press(tab.job)
        assert scenes.layers()[0] is scan and scenes.legends("Red") == [legend]
    assert not bones.GetDisplayNode().GetVisibility2DFill()
    scenes.reopen_scene()
    assert scenes.legends("Red") == ["GLCM contrast"]
    slicer.util.setSliceViewerLayers(foreground=None)
    assert scenes.legends("Red") == []


def check_a_verdict_goes_when_its_inputs_change():
    from bonequant_slicer.process import stop_workers

    scan, bones = load_sample("foot", severity=0.6)
    stop_workers()
    tab = open_tab("classify")
    tab.model.value = "serum-nhanes"
    tab.model.value = "foot-thresholds"
    assert tab.describing.running and tab.job.button.enabled
    click(tab.job.button)
    press(tab.job, tab.job.cancel_button)
    for change in (
        lambda: erase_a_slice(bones, scan),
        lambda: tab.case.editors["exclude"].widget.setText("talus"),
        lambda: tab.inputs.regions.setCurrentNodeID(""),
    ):
        press(tab.job)
        assert in_view(tab.summary.headline)
        change()
        settle()
        assert not tab.results.visible and scenes.legends("3D") == []
    tab.inputs.regions.setCurrentNode(bones)
    press(tab.job)
    press(tab.job, tab.save, "predictions.csv")
    press(tab.job, tab.report, "report.html")
    click(tab.whole)


def write_people():
    random = np.random.default_rng(0)
    age, talus, calcaneus = random.normal((70, 300, 170), (8, 50, 40), (120, 3)).round().T
    risk = (age - 70) / 10 - (calcaneus - 170) / 30 + random.normal(0, 1.3, 120)
    with Path("simulated.csv").open("w", newline="") as file:
        rows = zip(
            range(120), age, talus, calcaneus, np.where(risk > 0.7, "yes", "no"), strict=True
        )
        rows = [(*row, int((row[-1] == "yes") != (row[0] % 40 == 0))) for row in rows]
        names = ("person", "age", "talus", "calcaneus", "fracture", "plaster")
        csv.writer(file).writerows([names, *rows])


def check_a_model_is_trained_and_applied():
    write_people()
    tab = open_tab("train")
    click(tab.table.browse, "simulated.csv")
    assert tab.table.table == str(Path("simulated.csv").resolve())
    tab.table.file.clear()
    people = slicer.util.loadTable(str(Path("simulated.csv").resolve()))
    tab.table.selector.setCurrentNode(people)
    show_table(people)
    slicer.app.layoutManager().addMaximizedViewNode(
        slicer.util.getNodesByClass("vtkMRMLTableViewNode")[0]
    )
    tab.outcome.value, tab.positive.value = "fracture", "yes"
    tab.settings.editors["repeats"].value = "2"
    settle(1)
    assert "'plaster' nearly reproduces" in finish(tab.preview, may_fail=True)
    assert listed(tab.columns.listing.widget)[0] == ["Plaster", "To decide"]
    click_cell(tab.columns.listing.widget, 0)
    look("train-columns", focus=tab.columns.editor)
    choose(tab.columns.role, "Ignored")
    settle(1)
    assert "Features: 3" in finish(tab.preview)
    press(tab.job, tab.save_plan, "columns.toml")
    click(tab.reset_plan)
    click(tab.open_plan, "columns.toml")
    assert tab.columns.choices["plaster"].role == "ignored"
    collapse(tab.widget)
    settle(1)
    finish(tab.preview)
    press(tab.job, None, "fracture.bqmodel")
    assert in_view(tab.summary.headline)
    look("train", focus=tab.results)
    press(tab.job, tab.report, "model.html")
    expand(tab.widget)
    press(tab.statistics, None, ".")
    look("train-open")
    collapse(tab.widget)

    click(tab.use)
    classify = open_tab("classify")
    finish(classify.describing)
    for name, editor in classify.clinical_values.editors.items():
        editor.setText({"age": "81", "talus": "250", "calcaneus": "120"}[name])
    press(classify.job)
    assert "the threshold of" in classify.summary.headline.text
    assert in_view(classify.summary.headline)
    look("classify-probability")
    classify.clinical_values.editors["age"].setText("55")
    assert not classify.results.visible
    classify.table.file.setText(str(Path("simulated.csv").resolve()))
    press(classify.job)
    look("classify-table")
    classify.table.file.clear()
    classify.model.value = "foot-thresholds"
    tab.table.file.clear()


def check_a_batch_is_run_and_reviewed():
    run(call("api.simulating.simulate_cohort", "foot", "scans", cases=4))
    Path("scans/manifest.csv").unlink()
    for mask in Path("scans").glob("*.seg.nrrd"):
        mask.unlink()
    run(call("api.simulating.simulate_cohort", "hip", "hips", cases=1))
    Path("hips/simulated_hip_001.nrrd").rename("scans/simulated_hip_001.nrrd")
    tab = open_tab("batch")
    tab.source.currentPath, tab.output.currentPath = "scans", "results"
    tab.protocol.value = "foot-ct"
    press(tab.job)
    look("batch-plan")
    assert press(tab.job).startswith("4 measured (0 of them earlier), 1 failed.")
    queue = tab.queue
    assert listed(queue.listing.widget)[0] == [
        "simulated_hip_001\nNo bone of the foot or ankle was found. Check that the scan shows one.",
        "Failed",
    ]
    press(queue.job, queue.next)
    press(queue.job, queue.reject)
    press(queue.job, queue.accept)
    assert in_view(queue.accept) and len(slicer.util.getNodesByClass("vtkMRMLVolumeNode")) == 1
    look("batch", focus=queue.widget)
    use_style("Dark Slicer")
    look("batch-dark")
    press(queue.job, queue.reject)
    press(queue.job, queue.previous)
    click_cell(queue.listing.widget, 4)
    finish(queue.job)

    click(queue.edit)
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    erase_a_slice(editor.segmentationNode(), editor.sourceVolumeNode())
    open_module("BoneTextureAnalysis")
    assert "Save the correction" in press(queue.job, queue.accept, may_fail=True)
    press(queue.job, queue.save)
    assert press(tab.job).startswith("4 measured (3 of them earlier)")
    with Path("results/cases.csv").open(encoding="utf-8") as file:
        decisions = [row["decision"] for row in csv.DictReader(file)]
    assert sorted(decisions) == ["", "", "accepted", "rejected", "rejected"]
    press(queue.job, queue.report)
    press(queue.job, queue.train)
    train = open_tab("train")
    assert train.table.table == str(Path("results/features.csv").resolve())
    wait_until(lambda: not train.preview.running)
    train.table.file.clear()
    tab.source.currentPath = tab.output.currentPath = ""
