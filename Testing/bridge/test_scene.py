"""Nodes to the engine's types and back."""

from types import SimpleNamespace

import numpy as np
import pytest
import slicer
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bonequant.image import Grid, Image
from bonequant.regions import Layer, Regions, Segment
from bonequant.settings.errors import InputError
from bonequant.settings.markups import Landmark, OrientedBox
from bonequant.settings.units import Calibration, Units
from bonequant.worker.wire import Table
from bonequant_slicer.markups import read_markup, write_markup
from bonequant_slicer.segments import add_segmentation, read_segments
from bonequant_slicer.tables import add_table, read_table
from bonequant_slicer.tasks import run
from bonequant_slicer.volumes import WARPED, add_volume, read_volume
from filecases.dicom import dataset, write_enhanced
from host import building
from host.driving import reopen_scene

pytestmark = pytest.mark.usefixtures("scene")

SHAPE = (6, 8, 10)
RAMP = np.arange(480, dtype=np.int16).reshape(SHAPE)
PLACE = {"ImagePositionPatient": [0, 0, 0], "preamble": bytes(128)}
TURN = [[0, -1, 0, 5], [0.6, 0, -0.8, 6], [0.8, 0, 0.6, 7], [0, 0, 0, 1]]


def test_a_voxel_lies_where_slicer_shows_it():
    node = building.volume(RAMP, (0.5, 1, 2), (10, 20, 30))
    building.linear_transform(TURN, node)
    image = run(read_volume(node))
    r, a, s, _ = np.dot(TURN, (10 + 3 * 0.5, 20 + 2, 30 + 2, 1))
    assert image.array[1, 2, 3] == RAMP[1, 2, 3]
    assert image.grid.to_world((1, 2, 3)) == pytest.approx((-r, -a, s))


def test_a_volume_keeps_its_place_units_and_calibration_through_a_saved_scene(tmp_path):
    grid = Grid(SHAPE, np.dot(TURN, np.diag([-2, 1, 0.5, 1])))
    line = Calibration(slope=0.7, intercept=-4.0, method="phantom", error=1.5)
    add_volume(Image(RAMP, grid, Units.HU, 120.0, line, "ankle", {"modality": "CT"}))
    reopen_scene(tmp_path / "scene.mrb")
    image = run(read_volume(slicer.util.getNode("ankle")))
    assert np.array_equal(image.array, RAMP) and image.grid.matches(grid)
    assert (image.units, image.kvp, image.calibration) == (Units.HU, 120, line)
    assert image.header == {"modality": "CT"}


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda path: dataset(RAMP[0], KVP=140, **PLACE).save_as(path), (Units.HU, 140)),
        (
            lambda path: dataset(RAMP[0], RescaleType="Z_EFF", **PLACE).save_as(path),
            (Units.ARBITRARY, 120),
        ),
        (
            lambda path: dataset(RAMP[0], Modality="MR", KVP="", **PLACE).save_as(path),
            (Units.ARBITRARY, None),
        ),
        (lambda path: write_enhanced(path, RAMP, kvp=100), (Units.HU, 100)),
    ],
)
def test_units_and_kvp_come_from_the_dicom_files_and_stay(monkeypatch, tmp_path, write, expected):
    write(tmp_path / "1.2.3")
    database = SimpleNamespace(isOpen=True, fileForInstance=lambda uid: str(tmp_path / uid))
    monkeypatch.setattr(slicer, "dicomDatabase", database, raising=False)
    node = building.volume(RAMP)
    node.SetAttribute("DICOM.instanceUIDs", "1.2.3 1.2.4")
    for _ in ("with the database", "without"):
        image = run(read_volume(node))
        assert (image.units, image.kvp) == expected
        database.isOpen = False


def test_slices_at_rounded_positions_are_not_resampled():
    node = building.volume(np.zeros((60, 4, 4), np.int16), (1, 1, 0.625))
    steps = np.arange(60) * 0.625
    off = np.round(steps + 0.003, 2) - steps
    building.grid_transform(lambda r, a, s: (0, 0, 3 * np.interp(s, steps, off)), node)
    image = run(read_volume(node))
    assert image.array.shape == (60, 4, 4) and WARPED not in image.header
    assert image.grid.spacing[0] == pytest.approx(0.625, abs=0.001)


def test_what_is_no_scan_is_refused(scene):
    for node, message in [
        (None, "Choose a scan"),
        ("scan.nrrd", "not a str"),
        (scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode"), "holds no voxels"),
        (
            building.volume(np.zeros((*SHAPE, 3), np.uint8), kind="vtkMRMLVectorVolumeNode"),
            "colour",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            run(read_volume(node))


def test_written_segments_are_what_slicers_own_helper_reads(tmp_path):
    scan = building.volume(RAMP, (0.5, 1, 2), (10, 20, 30))
    grid = run(read_volume(scan)).grid
    labels = (building.box(SHAPE, (0, 2)) * 3 + building.box(SHAPE, (4, 6)) * 7).astype(np.uint8)
    crop = (slice(1, 5), slice(2, 4), slice(3, 9))
    layers = Layer(labels, grid), Layer(np.ones((4, 2, 6), bool), grid.crop(crop))
    segments = Segment("calcaneus_left", 0, 3), Segment("talus", 0, 7), Segment("talus", 1, 1)
    add_segmentation(Regions(layers, segments, "foot"), "bones", scan)
    reopen_scene(tmp_path / "scene.mrb")

    node, scan = slicer.util.getNode("bones"), slicer.util.getNode("scan")
    ids = node.GetSegmentation().GetSegmentIDs()
    masks = [slicer.util.arrayFromSegmentBinaryLabelmap(node, id, scan) > 0 for id in ids]
    assert np.array_equal(
        masks, [labels == 3, labels == 7, building.box(SHAPE, (1, 5), (2, 4), (3, 9))]
    )
    regions = run(read_segments(node, grid))
    assert (regions.names, regions.segmenter) == (["calcaneus_left", "talus", "talus"], "foot")
    assert (
        "SCT^80144004^Calcaneus~SCT^7771000^Left"
        in node.GetSegmentation().GetNthSegment(0).GetTerminology()
    )


def test_a_table_survives_a_saved_scene_with_its_text_gaps_and_units(tmp_path):
    table = Table(
        {
            "case": ["007", "=1+1"],
            "voxels": [3, 0],
            "mean": [123.456789012345, None],
            "metal": [True, False],
            "note": [None, 'Cut, and "thin" (骨).'],
            "settings": ['{"a":[1,2],"b":"c"}'] * 2,
        }
    )
    assert read_table(add_table(table, "features", units={"mean": "HU"})) == table
    reopen_scene(tmp_path / "scene.mrb")
    node = slicer.util.getNode("features")
    assert read_table(node) == table
    assert node.GetColumnUnitLabel("mean") == "HU"


AWKWARD = st.text(' #"\t\r\n,;\\a骨＃＂␊\u2060', max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(AWKWARD, AWKWARD, st.floats(allow_nan=False)), min_size=1), AWKWARD)
def test_any_text_and_every_digit_survive_a_saved_scene(tmp_path, rows, title):
    first, second, numbers = map(list, zip(*rows, strict=True))
    texts = {f"{title}1": ["x", *first], f"2{title}": ["y", *second]}
    texts = {name: [cell or None for cell in cells] for name, cells in texts.items()}
    table = Table(texts | {"#": [0.5, *numbers]})
    slicer.mrmlScene.Clear()
    add_table(table, "features")
    reopen_scene(tmp_path / "scene.mrb")
    assert read_table(slicer.util.getNode("features")) == table


def test_a_number_edited_after_measuring_is_not_put_back(tmp_path):
    add_table(Table({"mean": [1.23456789, 2.3456789]}), "features").SetCellText(0, 0, "7.5")
    reopen_scene(tmp_path / "scene.mrb")
    assert read_table(slicer.util.getNode("features")).columns["mean"] == [7.5, 2.3456789]


def test_markups_come_back_as_written_and_follow_their_transform():
    axes = ((0.6, 0.8, 0.0), (-0.8, 0.6, 0.0), (0.0, 0.0, 1.0))
    node = write_markup(OrientedBox(name="ar", centre=(1, 2, 3), size=(16, 16, 24), axes=axes))
    assert tuple(node.GetCenter()) == pytest.approx((-1, -2, 3))
    building.translation((10, 0, 0), node)
    (box,) = read_markup(node)
    assert (box.name, box.centre) == ("ar", pytest.approx((-9, 2, 3)))
    assert np.allclose(box.axes, axes) and box.size == pytest.approx((16, 16, 24))

    line = Landmark(name="femur_neck_axis", points=((1.0, 2.0, 3.0), (4.0, 5.0, 6.0)))
    assert read_markup(write_markup(line)) == (line,)


def test_each_point_of_a_users_list_is_a_landmark(scene):
    node = scene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode")
    node.AddControlPoint((1, 2, 3), "asis_left")
    assert read_markup(node) == (Landmark(name="asis_left", points=((-1, -2, 3),)),)


@pytest.mark.parametrize("period", [6, 600], ids=["rippled", "smooth"])
def test_each_voxel_of_a_warped_scan_comes_from_where_the_transform_says(period):
    def shift(a, s):
        return 2 * np.sin(a / period) + np.sin(s / 3)

    node = building.volume(np.broadcast_to(np.arange(40, dtype=np.int16), (12, 30, 40)))
    building.grid_transform(lambda r, a, s: (shift(a, s), 0, 0), node)
    image = run(read_volume(node))
    indices = np.argwhere(~np.isnan(image.array))
    r, a, s = (image.grid.to_world(indices) * (-1, -1, 1)).T
    assert len(indices) == pytest.approx(12 * 30 * 40, rel=0.03)
    assert np.abs(image.array[tuple(indices.T)] - (r - shift(a, s))).max() < 0.56
