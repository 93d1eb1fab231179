"""Measuring from the console: geometry, regions and bad input."""

import numpy as np
import pytest
import vtk

from bonequant.settings.errors import InputError
from bonequant_slicer.tables import read_table
from host import building
from host.building import box

SHAPE = (20, 30, 40)
LOW, HIGH = box(SHAPE, (4, 10), (5, 15), (5, 15)), box(SHAPE, (8, 16), (10, 20), (20, 30))
VALUES = (LOW * 100 + HIGH * 300).astype(np.int16)
TURN = [[0, -1, 0, 45], [0.6, 0, -0.8, 26], [0.8, 0, 0.6, 7], [0, 0, 0, 1]]


def bend(r, a, s):
    return 3 * np.sin(s / 6), 0, 0


@pytest.fixture
def scan(scene):
    return building.volume(VALUES)


@pytest.fixture
def bones(scan):
    return building.segmentation(scan, [("low", LOW), ("high", HIGH)])


def column(table, name):
    return read_table(table).columns[name]


def test_segments_that_share_a_layer_keep_their_own_values_and_units(logic, scan, bones):
    assert bones.GetSegmentation().GetNumberOfLayers() == 1
    table = logic.measure(scan, bones, units="hu")
    assert (column(table, "mean"), column(table, "voxels")) == ([100, 300], [600, 800])
    assert [table.GetColumnUnitLabel(name) for name in ("mean", "volume_mm3")] == ["HU", "mm³"]


def test_nested_same_named_and_empty_segments_each_get_their_row(logic, scan):
    inner = box(SHAPE, (5, 7), (6, 8), (6, 8))
    masks = [("a", LOW), ("a", inner), ("=1+1", HIGH), ("<b>", np.zeros(SHAPE, bool))]
    table = logic.measure(scan, building.segmentation(scan, masks))
    assert column(table, "region") == ["a #1", "a #2", "=1+1", "<b>"]
    assert column(table, "voxels") == [600, 8, 800, 0]
    assert column(table, "mean") == [100, 100, 300, None]
    assert column(table, "note")[3]


def test_a_transform_on_both_changes_nothing(logic, scan, bones):
    building.linear_transform(TURN, scan, bones)
    table = logic.measure(scan, bones)
    assert column(table, "mean") == [100, 300]
    assert column(table, "volume_mm3") == pytest.approx([600, 800])


@pytest.mark.parametrize("moved", ["scan", "bones"])
@pytest.mark.parametrize("kind", ["linear", "grid"])
def test_a_shift_of_one_of_them_is_honoured(logic, scene, moved, kind):
    scan = building.volume(VALUES, origin=(-20, -15, 30))
    bones = building.segmentation(scan, [("low", LOW), ("high", HIGH)])
    node = scan if moved == "scan" else bones
    if kind == "linear":
        building.translation((2, 0, 0), node)
    else:
        building.grid_transform(lambda r, a, s: (2, 0, 0), node)
    assert column(logic.measure(scan, bones), "mean") == pytest.approx([80, 240])


def test_a_tilted_gantry_keeps_the_scans_own_voxels(logic, scan, bones):
    building.grid_transform(lambda r, a, s: (0, 0.3 * s, 0), scan, bones)
    table = logic.measure(scan, bones)
    assert (column(table, "mean"), column(table, "voxels")) == ([100, 300], [600, 800])
    assert not any("resampled" in (note or "") for note in column(table, "note"))


def test_a_bent_scan_and_its_bent_segments_stay_together(logic, scan, bones):
    building.grid_transform(bend, scan, bones)
    table = logic.measure(scan, bones)
    assert column(table, "mean") == [100, 300]
    assert column(table, "volume_mm3") == pytest.approx([600, 800], rel=0.02)
    assert "resampled" in column(table, "note")[0]


@pytest.mark.parametrize("moved", ["scan", "bones"])
def test_a_bend_of_one_of_them_is_honoured(logic, scan, bones, moved):
    building.grid_transform(bend, scan if moved == "scan" else bones)
    overlap = [1 - np.abs(3 * np.sin(np.arange(*s) / 6)).mean() / 10 for s in ((4, 10), (8, 16))]
    expected = [100 * overlap[0], 300 * overlap[1]]
    assert column(logic.measure(scan, bones), "mean") == pytest.approx(expected, rel=0.04)


def test_a_gap_between_slices_counts_towards_the_volume(logic, scan, bones):
    building.grid_transform(lambda r, a, s: (0, 0, 2.0 * (s > 12)), scan, bones)
    table = logic.measure(scan, bones)
    assert column(table, "mean") == [100, 300]
    assert column(table, "volume_mm3") == pytest.approx([600, 1000])


def test_a_label_map_is_named_by_its_own_colour_table_only(logic, scene, scan):
    labels = building.volume((LOW + HIGH * 3).astype(np.uint8), kind="vtkMRMLLabelMapVolumeNode")
    assert column(logic.measure(scan, labels), "region") == ["label_1", "label_3"]
    colours = scene.AddNewNodeByClass("vtkMRMLColorTableNode")
    colours.SetTypeToUser()
    colours.SetNumberOfColors(4)
    colours.SetColor(3, "Left Talus", 1, 0, 0)
    labels.GetDisplayNode().SetAndObserveColorNodeID(colours.GetID())
    table = logic.measure(scan, labels)
    assert (column(table, "region"), column(table, "mean")) == (["label_1", "talus"], [100, 300])


@pytest.mark.parametrize("kind", ["model", "segmentation"])
def test_a_surface_is_a_region_and_is_left_as_it_was(logic, scene, scan, kind):
    cube = vtk.vtkCubeSource()
    cube.SetBounds(-0.5, 9.5, 9.5, 19.5, 7.5, 15.5)
    cube.Update()
    if kind == "model":
        node = scene.AddNewNodeByClass("vtkMRMLModelNode", "femur_left")
        node.SetAndObservePolyData(cube.GetOutput())
    else:
        node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
        node.SetSourceRepresentationToClosedSurface()
        node.AddSegmentFromClosedSurfaceRepresentation(cube.GetOutput(), "femur_left")
    building.translation((20, 0, 0), node)
    (row,) = read_table(logic.measure(scan, node)).rows()
    assert (row["region"], row["side"], row["mean"], row["voxels"]) == ("femur", "left", 300, 800)
    assert kind == "model" or not node.GetSegmentation().ContainsRepresentation("Binary labelmap")


def test_an_roi_is_a_region_and_update_follows_it(logic, scene, scan):
    roi = scene.AddNewNodeByClass("vtkMRMLMarkupsROINode", "probe")
    roi.SetCenter(9.5, 9.5, 6.5)
    roi.SetSize(4, 4, 4)
    table = logic.measure(scan, roi)
    assert [column(table, name) for name in ("region", "mean", "voxels")] == [
        ["probe"],
        [100],
        [64],
    ]
    roi.SetCenter(24.5, 14.5, 11.5)
    assert logic.update(table) is table
    assert column(table, "mean") == [300]
    scene.RemoveNode(roi)
    with pytest.raises(InputError, match="have been removed"):
        logic.update(table)


def test_bad_input_raises_and_leaves_the_scene_as_it_was(logic, scan, bones):
    before = building.node_ids()
    for arguments, keywords, message in [
        ((None, bones), {}, "Choose a scan"),
        ((bones, scan), {}, "Give a scan"),
        ((scan, None), {}, "Choose the regions"),
        ((scan, bones), {"protocol": "foot"}, "no protocol 'foot'"),
        ((scan, bones), {"protocol": "foot-ct", "units": "arbitrary"}, "HU"),
    ]:
        with pytest.raises(InputError, match=message):
            logic.measure(*arguments, **keywords)
    assert building.node_ids() == before


def test_a_saved_table_has_every_digit(logic, scan, tmp_path):
    both = building.segmentation(scan, [("both", LOW | HIGH)])
    text = logic.save_table(logic.measure(scan, both), tmp_path / "Müller 骨.csv").read_text(
        "utf-8"
    )
    assert str(300_000 / 1400)[:14] in text
