"""Bone Segmenter (U-Net), the Segment Editor effect, and what they add to other modules."""

from pathlib import Path

import numpy as np
import SegmentStatistics
import slicer

from application import scenes
from application.driving import (
    click,
    click_cell,
    collapse,
    expand,
    finish,
    listed,
    look,
    mouse_click,
    open_module,
    press,
    settle,
    use_style,
)
from bonequant_slicer.samples import load_sample
from bonequant_slicer.widgets.sizing import reveal

MAIN = ("Segment a scan",)


def open_segmenter():
    panel = open_module("BoneSegmenterUNet")
    return panel, panel.packages.section.parentWidget()


def names(node):
    segments = node.GetSegmentation()
    return [segments.GetSegment(id).GetName() for id in segments.GetSegmentIDs()]


def click_in_view(point):
    """Click at a point in RAS, in the red view."""
    widget = slicer.app.layoutManager().sliceWidget("Red")
    widget.mrmlSliceNode().JumpSliceByCentering(*point)
    settle()
    drawn = widget.sliceView().findChild("QVTKOpenGLNativeWidget")
    mouse_click(drawn, drawn.width // 2, drawn.height // 2)


def check_every_section_of_the_segmenter_fits_when_open():
    _panel, widget = open_segmenter()
    expand(widget)
    look("open-segmenter")
    for box in widget.findChildren("QCheckBox"):
        click(box)
        click(box)
    for browse in widget.findChildren("QToolButton"):
        if browse.text in ("…", "..."):
            click(browse, False)
    for section in widget.findChildren("ctkCollapsibleButton"):
        if section.text in MAIN:
            click(section)
    collapse(widget, but=MAIN)


def check_a_sample_is_segmented_and_handed_on():
    slicer.util.selectModule("SampleData")
    samples = slicer.util.getModule("SampleData").widgetRepresentation()
    slicer.util.findChild(samples, "Simulated foot CTPushButton").click()
    scan = scenes.layers()[0]
    panel, _widget = open_segmenter()
    panel.model.value = "foot"
    press(panel.job)
    bones = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")[-1]
    table = panel.bones.listing.widget
    row = listed(table).index(["Right calcaneus", ""])
    table.scrollToItem(table.item(row, 0))
    click_cell(table, row)
    assert scenes.segment_at(scenes.crossing(), bones, scan) == ["calcaneus_right"]
    use_style("Dark Slicer")
    look("segmenter-dark")
    click(panel.bones.edit)
    assert slicer.util.getModuleWidget("SegmentEditor").editor.segmentationNode() is bones
    open_segmenter()
    click(panel.bones.measure)
    tab = slicer.util.getModuleWidget("BoneTextureAnalysis").panel.measure
    assert tab.widget.visible and (*tab.inputs.nodes, tab.protocol.value) == (
        scan,
        bones,
        "foot-ct",
    )

    statistics = SegmentStatistics.SegmentStatisticsLogic()
    for name, value in {"Segmentation": bones.GetID(), "ScalarVolume": scan.GetID()}.items():
        statistics.getParameterNode().SetParameter(name, value)
    statistics.getParameterNode().SetParameter("BoneQuantSegmentStatisticsPlugin.enabled", "True")
    id = bones.GetSegmentation().GetSegmentIdBySegmentName("calcaneus_right")
    statistics.updateStatisticsForSegment(id)
    assert (
        50
        < statistics.getStatistics()[id, "BoneQuantSegmentStatisticsPlugin.trabecular_mean"]
        < 400
    )


def check_the_effect_adds_splits_and_segments():
    scan, truth = load_sample("foot")
    centres = [
        truth.GetSegmentCenterRAS(
            truth.GetSegmentation().GetSegmentIdBySegmentName(f"{name}_right")
        )
        for name in ("talus", "calcaneus", "cuboid")
    ]
    slicer.mrmlScene.RemoveNode(truth)
    slicer.util.setSliceViewerLayers(background=scan, fit=True)
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSourceVolumeNode(scan)
    editor.setActiveEffectByName("Bone U-Net")
    options, node = editor.activeEffect().self().options, editor.segmentationNode()

    click(options.modes["select"])
    for centre in centres:
        editor.setCurrentSegmentID("")
        click_in_view(centre)
        finish(options.job)
    assert names(node) == ["bone_1", "bone_2", "bone_3"]
    editor.setCurrentSegmentID(node.GetSegmentation().GetNthSegmentID(0))
    click_in_view(centres[1])
    finish(options.job)

    click(options.modes["split"])
    click_in_view(centres[2])
    click(options.clear_button)
    for centre in centres[:2]:
        click_in_view(centre)
    assert len(options.seeds.groups()) == 2
    show_options(options)
    look("effect", options.widget)
    press(options.job)
    assert len(set(names(node))) == 4

    click(options.modes["segment"])
    click(options.model.browse, False)
    options.model.value = "foot"
    press(options.job)
    assert "calcaneus_right" in names(node)
    for module in ("Data", "SegmentEditor"):
        slicer.util.selectModule(module)
    editor.setActiveEffectByName("Bone U-Net")
    show_options(options)
    look("effect-again", options.widget)
    editor.setActiveEffect(None)


def show_options(options):
    assert options.widget.sizeHint.width() < 335
    reveal(options.widget)
    settle()


def check_a_segmenter_is_fine_tuned():
    panel, widget = open_segmenter()
    training, cases = panel.training, panel.training.cases
    expand(widget, "Train your own model")
    for seed in range(4):
        scan, truth = load_sample("hrpqct", seed=seed, severity=1.0)
        cases.scan.setCurrentNode(scan)
        cases.segmentation.setCurrentNode(truth)
        cases.patient.setText(f"P{seed + 1}")
        click(cases.add_button)
    cases.list.setCurrentRow(3)
    click(cases.remove_button)
    training.start_from.value = "cortex"
    for name, text in {"epochs": "6", "steps_per_epoch": "2"}.items():
        training.settings.editors[name].value = text
    training.output.currentPath = "our-cortex.safetensors"
    assert "mean Dice" in press(training.job)
    assert len(training.curve.epochs) == 6
    slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    press(panel.job)
    collapse(widget, but=("Train your own model",))
    settle()
    look("segmenter-training", focus=training.curve.widget)
    collapse(widget, but=MAIN)
    panel.model.value = "bones"


def check_scanco_masks_are_written_and_dropped_back():
    scan, truth = load_sample("hrpqct")
    panel, widget = open_segmenter()
    scanco = panel.scanco
    expand(widget, "Scanco files")
    press(scanco.export_job, None, "masks.aim")
    (file,) = Path().resolve().glob("masks_bone_1_cortical.aim")
    assert slicer.app.coreIOManager().fileType(str(file)) == "BoneQuantScancoFile"
    mask = slicer.util.loadNodeFromFile(str(file))
    drawn, read = (
        slicer.util.arrayFromSegmentBinaryLabelmap(
            node, node.GetSegmentation().GetNthSegmentID(0), scan
        )
        for node in (truth, mask)
    )
    assert np.array_equal(drawn, read)
    for name, text in {"mu_water": "0.24", "slope": "1600", "intercept": "-390"}.items():
        scanco.numbers[name].setText(text)
    assert "carries this calibration" in press(scanco.calibrate_job)
    collapse(widget, but=MAIN)
