"""The samples and the Segment Statistics plugin."""

import os
import subprocess
import sys
from math import isnan
from pathlib import Path

import numpy as np
import pytest
import slicer

import bonequant
from bonequant.api.simulating import simulate
from bonequant_slicer.samples import load_sample
from host import building
from host.segments import masks, newest
from host.standins.other_modules import plugins, samples


def statistics(volume, segmentation, name):
    parameters = slicer.vtkMRMLScriptedModuleNode()
    parameters.SetParameter("ScalarVolume", volume.GetID() if volume else "")
    parameters.SetParameter("Segmentation", segmentation.GetID())
    plugin = plugins["BoneQuant"]()
    plugin.setParameterNode(parameters)
    assert parameters.GetParameter("BoneQuantSegmentStatisticsPlugin.enabled") == "False"
    assert all(plugin.getMeasurementInfo(key)["title"] for key in plugin.keys)
    return plugin.computeStatistics(segmentation.GetSegmentation().GetSegmentIdBySegmentName(name))


def test_starting_slicer_registers_everything_without_loading_the_engine():
    script = """if True:
        import sys, host
        host.start()
        import slicer, host.modules
        from host.standins import other_modules, segment_editor
        host.modules.load_module("BoneSegmenterUNet")
        slicer.modules.BoneSegmenterUNetInstance.setup()
        print(*segment_editor.registered, *other_modules.plugins, len(other_modules.samples))
        print([name for name in sys.modules if name.startswith("bonequant")])
    """
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.splitlines() == ["Bone U-Net BoneQuant 4", "[]"]


def test_every_sample_says_that_it_is_simulated_and_has_a_picture(module):
    assert len(samples) == 4
    for name, sample in samples.items():
        assert name.startswith("Simulated")
        assert Path(sample.thumbnailFileName).is_file()


def test_a_samples_button_shows_the_scan_with_its_true_segments(module):
    sample = samples["Simulated foot CT"]
    view = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSliceCompositeNode")
    sample.customDownloader(sample)
    volume = newest("vtkMRMLScalarVolumeNode")
    image, regions = simulate("foot")
    assert volume.GetName() == "simulated_foot"
    assert np.array_equal(slicer.util.arrayFromVolume(volume), image.array)
    assert np.array_equal(masks(newest(), volume)["talus_right"], regions.mask("talus_right"))
    assert view.GetBackgroundVolumeID() == volume.GetID()


def test_segment_statistics_agree_with_the_feature_table(module):
    values = statistics(*load_sample("foot"), "calcaneus_right")
    plain, foot = (
        bonequant.measure(*simulate("foot"), protocol=protocol).set_index(["region", "part"])
        for protocol in (None, "foot-ct")
    )
    assert values.pop("trabecular_mean") == pytest.approx(foot["mean"]["calcaneus", "trabecular"])
    del values["note"]
    assert len(values) == 5
    assert values == pytest.approx({key: plain[key]["calcaneus", "whole"] for key in values})


def test_a_scan_that_is_not_ct_gets_texture_and_the_reason_for_the_empty_mean(module):
    stripes = np.indices((8, 8, 8))[0] % 2 / 2
    volume = building.volume(stripes.astype(np.float32))
    node = building.segmentation(volume, [("Segment_1", np.ones((8, 8, 8), bool))])
    values = statistics(volume, node, "Segment_1")
    assert values["glcm_contrast"] == pytest.approx(31**2 * 9 / 13)  # 9 directions cross slices
    assert isnan(values["trabecular_mean"])
    assert "HU" in values["note"]
    assert statistics(None, node, "Segment_1") == {}
