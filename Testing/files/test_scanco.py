import json

import numpy as np
import py_aimio
import pytest

from bonequant import Grid, InputError, Regions, Units
from bonequant.api.files import read_image, read_regions, write_image, write_regions
from bonequant.io.volume_files import read_volume
from bonequant.settings.scanco import ScancoCalibration
from filecases.aim import INTERCEPT, LOG, MU_WATER, SLOPE, write_aim_020

NATIVE = np.random.default_rng(0).integers(0, 9000, (6, 8, 10)).astype(np.int16)
HU = 1000 * (NATIVE / 8192 - MU_WATER) / MU_WATER
DENSITY = NATIVE / 8192 * SLOPE + INTERCEPT
TYPED = ScancoCalibration(mu_water=MU_WATER, slope=SLOPE, intercept=INTERCEPT)


def test_every_sample_file_has_the_expected_voxels_size_and_place(data):
    folder = data / "scanco-format"
    listed = json.loads((folder / "expected_by_aimio-py.json").read_text())
    assert len(listed) == 7
    # aimio-py leaves this ISQ's last voxels unset. The scanner's own AIM of it has the true ones.
    listed["ormir/test_isq.ISQ"] |= {"max": 1, "sum": 81, "nonzero": 81}
    twins = (
        read_volume(folder / "ormir" / name).array for name in ("test_isq.ISQ", "test_aim.AIM")
    )
    assert np.array_equal(*twins)
    for name, expected in listed.items():
        stored, image = read_volume(folder / name).array, read_image(folder / name)
        assert (list(stored.shape), stored.dtype) == (expected["shape_zyx"], expected["dtype"])
        found = [stored.min(), stored.max(), stored.sum(), np.count_nonzero(stored)]
        assert found == [expected[key] for key in ("min", "max", "sum", "nonzero")]
        mm = np.divide(expected["spacing"], 1000 if name.endswith("ISQ") else 1)
        assert image.grid.matches(Grid.aligned(stored.shape, mm[::-1], expected["origin"]))
        calibrated = "calibrated" in name
        assert image.units is (Units.HU if calibrated else Units.ARBITRARY)
        assert np.array_equal(image.array, stored - 1000 if calibrated else stored)
    assert read_image(folder / "ormir/test_mha.mha").array.shape == (25, 25, 25)


def test_compressed_masks_of_different_size_land_on_each_other(data):
    names = ("1x1x1_cube.aim", "1X1X1CUBE_DILATE1.AIM", "1X1X1CUBE_DILATE5.AIM")
    for regions in (read_regions(data / "scanco-format/bonelab" / name) for name in names):
        centre = regions.layers[0].grid.to_world(
            np.argwhere(regions.mask("label_127")).mean(axis=0)
        )
        assert centre == pytest.approx(np.multiply((259, 304, -103), 0.082), abs=1e-4)


@pytest.mark.parametrize("version", ["020", "030"])
def test_native_hu_and_density_are_never_confused_or_scaled_twice(tmp_path, version):
    path = tmp_path / "C0001234.AIM;1"
    if version == "020":
        write_aim_020(path, NATIVE, position=(700, 400, -3), offset=(2, 2, 0))
    else:
        meta = {"element_size": [0.0607] * 3, "position": (700, 400, -3), "processing_log": LOG}
        py_aimio.write_aim(str(path), NATIVE, meta)
    image = read_image(path)
    assert (image.name, image.units, image.kvp) == ("C0001234", Units.HU, 68)
    assert image.grid.affine[:3, 3] == pytest.approx([42.49, 24.28, -0.1821], abs=1e-3)
    for units in ("hu", "mgha"):
        write_image(read_image(path, units=units, calibration=TYPED), tmp_path / "copy.nii")
        for source in (path, tmp_path / "copy.nii"):
            np.testing.assert_allclose(read_image(source, units="hu").array, HU, atol=0.01)
            np.testing.assert_allclose(read_image(source, units="mgha").array, DENSITY, atol=0.01)


def test_a_lost_calibration_is_asked_for_and_can_be_typed_in(tmp_path, cli):
    path = write_aim_020(tmp_path / "lost.aim", NATIVE, log="Mu_Scaling          8192\n")
    assert np.array_equal(read_image(path).array, NATIVE)
    with pytest.raises(InputError, match="native numbers with no calibration"):
        read_image(path, units="hu")
    bare = tmp_path / "bare.nii"
    write_image(type(read_image(path))(NATIVE, read_image(path).grid), bare)
    typed = ("--scanco-calibration", MU_WATER, SLOPE, INTERCEPT, "--units", "mgha")
    for source, flags in ((path, ()), (bare, ("--native",))):
        assert cli("convert", source, *typed, *flags, "-o", tmp_path / "out.nrrd").code == 0
        np.testing.assert_allclose(read_image(tmp_path / "out.nrrd").array, DENSITY, atol=0.01)
    again = cli("convert", tmp_path / "out.nrrd", *typed, "--native", "-o", bare)
    assert again.code == 2 and "already in mg HA" in again.err


def test_a_processed_aim_is_not_scaled_by_the_log_of_its_source(tmp_path):
    log = LOG + "Parameter name                Distance Transformation\n"
    image = read_image(write_aim_020(tmp_path / "th.aim", NATIVE, log=log))
    assert image.units is Units.ARBITRARY and np.array_equal(image.array, NATIVE)


@pytest.mark.parametrize("name", ["Müller 骨/C0000007.AIM", "Erika_radius.AIM"])
def test_a_latin_1_patient_name_is_read_past_and_kept_out(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    image = read_image(write_aim_020(tmp_path / name, NATIVE, patient="Müller  Erika"))
    np.testing.assert_allclose(image.array, HU, atol=0.01)
    assert image.name == "C0000007" if "C0" in name else image.name.startswith("case-")


def test_masks_are_written_back_where_the_scanner_expects_them(tmp_path, cli):
    grid = read_image(write_aim_020(tmp_path / "s.aim", NATIVE, position=(1700, 400, -3))).grid
    labels = np.zeros(NATIVE.shape, np.uint8)
    labels[0, 0, :3], labels[2:5, 2:6] = 1, 2
    bones = Regions.from_labels(labels, grid, {1: "bone_1_cortical", 2: "bone_1_trabecular"})
    write_regions(bones, tmp_path / "s.seg.nrrd")
    assert cli("convert", tmp_path / "s.seg.nrrd", "-o", tmp_path / "C7.AIM").code == 0
    for name in bones.names:
        array, meta = py_aimio.read_aim(str(tmp_path / f"C7_{name}.AIM"))
        assert np.array_equal(array, 127 * bones.mask(name)) and meta["position"] == (1700, 400, -3)
        assert read_regions(tmp_path / f"C7_{name}.AIM").layers[0].grid.matches(grid)
    flipped = Regions.from_labels(labels, grid.crop(np.s_[::-1, :, :]), {1: "bone"})
    with pytest.raises(InputError, match="scanner's own voxel grid"):
        write_regions(flipped, tmp_path / "flipped.aim")


@pytest.mark.parametrize("length", [0, 1, 253, 254, 255, 508, 509, 1000])
def test_runs_of_any_length_survive_aim_compression(tmp_path, length):
    mask = (np.arange(1000) < length).reshape(10, 10, 10)
    write_regions(Regions.from_labels(mask, Grid.aligned(mask.shape), {1: "a"}), tmp_path / "a.aim")
    assert np.array_equal(read_regions(tmp_path / "a.aim").layers[0].labels, 127 * mask)


@pytest.mark.parametrize("name", ["ormir/test_aim.AIM", "ormir/test_isq.ISQ"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.05, 0.9])
def test_a_truncated_scanco_file_is_refused(data, tmp_path, name, kept):
    whole, path = (data / "scanco-format" / name).read_bytes(), tmp_path / f"cut{name[-4:]}"
    path.write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(InputError, match="damaged or incomplete"):
        read_image(path)


def test_convert_does_not_take_a_scan_for_a_mask(tmp_path, cli):
    scan = write_aim_020(tmp_path / "scan.aim", NATIVE)
    run = cli("convert", scan, "-o", tmp_path / "out.aim")
    assert run.code == 2 and list(tmp_path.iterdir()) == [scan]


def test_the_scanner_s_compartment_masks_are_named_as_ours(tmp_path):
    grid = Grid.aligned(NATIVE.shape, 0.0607)
    for name, mask in {"CORT": NATIVE > 6000, "TRAB": NATIVE <= 6000}.items():
        write_regions(Regions.from_labels(mask, grid, {1: "a"}), tmp_path / f"C7_{name}_MASK.AIM;1")
    regions = read_regions(tmp_path)
    assert regions.names == ["bone_1_cortical", "bone_1_trabecular"]
    assert np.array_equal(regions.mask("bone_1_cortical"), NATIVE > 6000)
