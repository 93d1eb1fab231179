import numpy as np
import pytest
import slicer
import vtk

from bonequant import Regions
from bonequant_slicer.samples import load_sample
from bonequant_slicer.segments import read_segments
from bonequant_slicer.tasks import run
from bonequant_slicer.volumes import read_volume
from BoneSegmenterUNetLib.editing import set_segments
from host import building
from host.driving import finish, press
from host.segments import dice, masks
from host.standins.segment_editor import Editor

SHAPE = (12, 20, 30)
LEFT, RIGHT = (building.box(SHAPE, (2, 9), (3, 12), span) for span in ((4, 10), (15, 27)))


def open_editor(volume, segments=()):
    node = building.segmentation(volume, segments)
    return Editor("Bone U-Net", volume, node), node


def two_bones(volume):
    labels = (LEFT + 2 * RIGHT).astype(np.uint8)
    grid = run(read_volume(volume)).grid
    return Regions.from_labels(labels, grid, {1: "talus_left", 2: "calcaneus_left"}, "foot")


def deepest_point(mask, volume):
    from scipy.ndimage import distance_transform_edt

    index = np.unravel_index(
        distance_transform_edt(np.pad(mask, 1)).argmax(), np.add(mask.shape, 2)
    )
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return matrix.MultiplyPoint([*(np.array(index[::-1]) - 1.0), 1])[:3]


@pytest.fixture
def scan(module):
    return building.volume(np.zeros(SHAPE, np.int16), (0.5, 0.8, 2), (10, -20, 30))


@pytest.mark.parametrize("moved", ["neither", "scan", "segmentation", "both"])
def test_regions_land_in_their_place_under_transforms(scan, moved):
    node = building.segmentation(scan, [])
    nodes = {"neither": [], "scan": [scan], "segmentation": [node], "both": [scan, node]}[moved]
    building.translation((1, -1.6, 2), *nodes)
    editor = Editor("Bone U-Net", scan, node)
    set_segments(editor.effect.scriptedEffect, two_bones(scan), [None, None])
    found = masks(node, scan)
    assert np.array_equal(found["talus_left"], LEFT)
    assert np.array_equal(found["calcaneus_left"], RIGHT)


def test_one_undo_takes_the_whole_result_back_with_its_provenance(scan):
    drawn = building.box(SHAPE, (0, 5), (0, 5), (0, 6))
    editor, node = open_editor(scan, [("talus_left", drawn)])
    ids = [node.GetSegmentation().GetNthSegmentID(0), None]
    set_segments(editor.effect.scriptedEffect, two_bones(scan), ids)
    grid = two_bones(scan).layers[0].grid
    assert np.array_equal(masks(node, scan)["talus_left"], LEFT)
    assert run(read_segments(node, grid)).segmenter == "foot"
    editor.logic.Undo()
    assert list(masks(node, scan)) == ["talus_left"]
    assert np.array_equal(masks(node, scan)["talus_left"], drawn)
    assert run(read_segments(node, grid)).segmenter == ""


def test_each_new_bone_gets_a_name_of_its_own(scan):
    editor, node = open_editor(scan, [("bone_2", building.box(SHAPE, (10, 12)))])
    for mask in (LEFT, RIGHT):
        bone = Regions.from_labels(mask.view(np.uint8), run(read_volume(scan)).grid, {1: "bone_1"})
        set_segments(editor.effect.scriptedEffect, bone, [None], add=True)
    assert list(masks(node, scan)) == ["bone_2", "bone_1", "bone_3"]


def test_the_editors_masking_applies(scan):
    slicer.util.arrayFromVolume(scan)[:5] = 500
    editor, node = open_editor(scan)
    editor.node.SetSourceVolumeIntensityMaskRange(400, 600)
    editor.node.SetSourceVolumeIntensityMask(True)
    set_segments(editor.effect.scriptedEffect, two_bones(scan), [None, None])
    assert np.array_equal(masks(node, scan)["calcaneus_left"], RIGHT & building.box(SHAPE, (0, 5)))


def test_seeds_are_grouped_by_bone_and_leave_with_the_effect(scan):
    editor, _node = open_editor(scan, [("pair", LEFT | RIGHT)])
    options, before = editor.effect.options, building.node_ids()
    assert not editor.click((1, 2, 3))
    options.modes["split"].click()
    editor.click((1, 2, 3))
    assert "at least two bones" in press(options.job, may_fail=True)
    editor.click((4, 5, 6), control=True)
    editor.click((7, 8, 9))
    assert options.seeds.groups() == [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9]]]
    editor.effect.deactivate()
    assert building.node_ids() == before


@pytest.mark.torch
def test_apply_segments_the_scan_and_undo_empties_it_again(module):
    volume, truth = load_sample("hrpqct")
    editor, node = open_editor(volume)
    editor.effect.options.model.value = "cortex"
    press(editor.effect.options.job)
    name = "bone_1_trabecular"
    assert dice(masks(node, volume)[name], masks(truth, volume)[name]) > 0.95
    editor.logic.Undo()
    assert masks(node, volume) == {}


@pytest.mark.torch
def test_a_click_selects_a_bone_and_seeds_split_a_merged_pair(module):
    volume, truth = load_sample("foot")
    talus, calcaneus = (masks(truth, volume)[f"{name}_right"] for name in ("talus", "calcaneus"))
    editor, node = open_editor(volume, [("pair", talus)])
    options = editor.effect.options

    options.modes["select"].click()
    assert editor.click(deepest_point(calcaneus, volume))
    finish(options.job)
    merged = masks(node, volume)["pair"]
    assert dice(merged, talus | calcaneus) > 0.9

    options.modes["split"].click()
    editor.click(deepest_point(talus, volume))
    editor.click(deepest_point(calcaneus, volume))
    press(options.job)
    first, second = masks(node, volume).values()
    assert dice(first, talus) > 0.95
    assert dice(second, calcaneus) > 0.85
    assert np.array_equal(first ^ second, merged)
    editor.logic.Undo()
    assert np.array_equal(masks(node, volume)["pair"], merged)
