import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bonequant
from bonequant import Grid, Image, Landmark, OrientedBox, Regions, Units
from bonequant.io.markups import read_markups, write_markups

GRID = Grid.aligned((16, 16, 16))
TILTED = OrientedBox(
    name="box",
    centre=(8.0, 7.0, 6.0),
    size=(3.0, 5.0, 7.0),
    axes=((0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (1.0, 0.0, 0.0)),
)


@pytest.fixture
def files(tmp_path):
    values = np.random.default_rng(0).integers(-100, 500, GRID.shape).astype(np.int16)
    labels = np.pad(np.ones((10, 10, 10), np.uint8), 3)
    paths = tmp_path / "scan.nii.gz", tmp_path / "bones.seg.nrrd"
    bonequant.write_image(Image(values, GRID, Units.HU), paths[0])
    bonequant.write_regions(Regions.from_labels(labels, GRID, {1: "Left Talus"}), paths[1])
    return paths


def test_the_real_foot_goes_from_dicom_to_the_published_cut_offs(cli, data, unpacked, tmp_path):
    folder, table, verdicts = data / "ct-foot-vhf", tmp_path / "f.csv", tmp_path / "p.csv"
    scan = unpacked("ct-foot-vhf/VHFCT1mm-Ankle_dicom.tar.xz")
    regions = folder / "right_foot_labels.nii.gz"
    names = folder / "labels.csv"
    assert (
        cli("measure", scan, regions, "--labels", names, "--protocol", "foot-ct", "-o", table).code
        == 0
    )
    assert cli("predict", "foot-thresholds", table, "-o", verdicts).code == 0

    expected = pd.read_csv(names).set_index("bone")
    whole = pd.read_csv(table).query("part == 'whole'").set_index("region").loc[expected.index]
    np.testing.assert_allclose(whole["mean"], expected["mean_hu"], atol=0.01)
    assert list(whole["voxels"]) == list(expected["voxels"])
    assert list(whole["cut_by_edge"]) == list(expected["cut_by_top_of_scan"])
    rules = pd.read_csv(verdicts).query("outcome == 'osteoporosis'").set_index("region")
    assert pd.isna(rules.at["talus", "prediction"])
    assert rules.at["cuboid", "prediction"] == "negative"


def test_options_change_the_texture_as_the_same_settings_do_in_python(cli, files, tmp_path):
    options = "--levels", 8, "--range", -100, 300, "--distance", 2
    assert cli("measure", *files, *options, "-o", tmp_path / "f.csv").code == 0
    texture = bonequant.TextureSettings(levels=8, range=(-100, 300), distance=2)
    expected = bonequant.measure(*files, protocol=bonequant.Protocol(texture=texture)).iloc[0]
    row = bonequant.read_table(tmp_path / "f.csv").iloc[0]
    assert row["glcm_contrast"] == pytest.approx(expected["glcm_contrast"])
    assert row["settings_id"] == expected["settings_id"]


def test_a_slicer_roi_file_is_measured_as_a_region(cli, files, tmp_path):
    write_markups([TILTED], tmp_path)
    run = cli("measure", files[0], "--markups", tmp_path / "box.mrk.json", "-o", tmp_path / "f.csv")
    assert run.code == 0, run.err
    inside = bonequant.read_image(files[0]).array[4:9, 6:9, 5:12]
    assert pd.read_csv(tmp_path / "f.csv")["mean"][0] == pytest.approx(inside.mean())


def test_markups_survive_their_files_and_slicer_reads_them_alike(tmp_path):
    line = Landmark(name="axis", points=((1.0, 2.0, 3.0), (4.0, 5.0, 6.0)))
    point = Landmark(name="asis_left", points=((1.0, -2.0, 3.0),))
    write_markups([TILTED, line, point], tmp_path)
    for markup in (TILTED, line, point):
        assert read_markups(tmp_path / f"{markup.name}.mrk.json") == [markup]

    import slicer

    scene = slicer.vtkMRMLScene()
    node, storage = slicer.vtkMRMLMarkupsROINode(), slicer.vtkMRMLMarkupsROIJsonStorageNode()
    scene.AddNode(node)
    scene.AddNode(storage)
    storage.SetFileName(str(tmp_path / "box.mrk.json"))
    assert storage.ReadData(node)
    assert node.GetSize() == TILTED.size
    assert tuple(node.GetCenterWorld()) == pytest.approx((-8, -7, 6))
    axis = [0.0] * 3
    node.GetZAxisWorld(axis)
    assert np.abs(axis) == pytest.approx(TILTED.axes[2])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--protocol", "wrist"), "no protocol 'wrist'"),
        (("--levels", "1"), "'levels'"),
        (("--range", "5", "1"), "'range'"),
        (("--index-side", "up"), "index_side"),
        (("--length", "tibia"), "BONE=MM"),
        (("--markups", "absent.json"), "absent.json"),
    ],
)
def test_a_mistake_gives_one_message_and_keeps_the_old_table(cli, files, tmp_path, options, cause):
    (tmp_path / "f.csv").write_text("kept")
    run = cli("measure", *files, *options, "-o", tmp_path / "f.csv")
    assert (run.code, len(run.err.splitlines())) == (2, 1)
    assert cause in run.err
    assert (tmp_path / "f.csv").read_text() == "kept"


def test_help_loads_nothing_heavy():
    code = "import sys, bonequant.cli.main; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_output_that_a_code_page_cannot_spell_is_no_error():
    command = [sys.executable, "-m", "bonequant", "describe", "serum-nhanes"]
    shown = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"T-score ? ?2.5" in shown
