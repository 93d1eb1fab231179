import gzip
import struct
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from bonequant import Calibration, Grid, Image, InputError, Units
from bonequant.api.files import read_image, write_image
from bonequant.io.itk import from_sitk, to_sitk

ENDINGS = ["nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd"]
TYPES = ["u1", "i1", "i2", "u2", "i4", "f4", "f8"]
LINE = Calibration(slope=0.8, intercept=-5.0)


def scan(seed=0, dtype="i2", shape=(9, 20, 30), shear=0.0, **facts):
    random = np.random.default_rng(seed)
    affine = np.eye(4)
    affine[:3, :3] = Rotation.random(random_state=seed).as_matrix() * random.uniform(0.05, 3, 3)
    affine[:3, 0] = random.choice([-1, 1]) * affine[:3, 0] + shear * affine[:3, 1]
    affine[:3, 3] = random.uniform(-200, 200, 3)
    return Image(random.uniform(0, 120, shape).astype(dtype), Grid(shape, affine), **facts)


def patched(path, offset, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, offset, *values)
    path.write_bytes(content)
    return path


@given(
    seed=st.integers(0, 999),
    ending=st.sampled_from(ENDINGS),
    dtype=st.sampled_from(TYPES),
    shape=st.tuples(*[st.integers(1, 7)] * 3),
    shear=st.sampled_from([0, 0.001, 0.4]),
)
def test_scans_survive_a_round_trip(tmp_path_factory, seed, ending, dtype, shape, shear):
    facts = {"units": Units.HU, "kvp": 120.0, "calibration": LINE, "header": {"kernel": 'B"70 骨'}}
    image = scan(seed, dtype, shape, shear, **facts)
    path = tmp_path_factory.mktemp("trip") / "Müller 骨" / f"fuß 1.{ending}"
    write_image(image, path)
    back = read_image(path)
    assert back.array.dtype == dtype and back.array.flags.writeable
    assert np.array_equal(back.array, image.array) and back.grid.matches(image.grid)
    assert {name: getattr(back, name) for name in facts} == facts
    assert back.name == "fuß 1"


@pytest.mark.parametrize("seed", range(4))
def test_nifti_agrees_with_itk_in_both_directions(tmp_path, seed):
    image, path = scan(seed), tmp_path / "a.nii"
    write_image(image, path)
    array, grid = from_sitk(sitk.ReadImage(path))
    assert np.array_equal(array, image.array) and grid.matches(image.grid)
    sitk.WriteImage(to_sitk(image.array, image.grid), path)
    assert read_image(path).grid.matches(image.grid)
    assert read_image(patched(path, 254, "<h", 0)).grid.matches(image.grid)  # the quaternion alone
    unplaced = patched(path, 252, "<h", 0)
    assert read_image(unplaced).grid.matches(from_sitk(sitk.ReadImage(unplaced))[1])


def test_nifti_keeps_nan_and_applies_its_scaling_and_length_unit(tmp_path):
    image, path = scan(dtype="f4"), tmp_path / "a.nii"
    image.array[0, 0, 0] = np.nan
    write_image(image, path)
    back = read_image(patched(patched(path, 112, "<2f", 0.5, -1024), 123, "B", 3))
    np.testing.assert_allclose(back.array, image.array * 0.5 - 1024)
    np.testing.assert_allclose(back.grid.spacing, image.grid.spacing / 1000, rtol=1e-6)


def test_a_big_endian_nifti_2_file_is_read(tmp_path):
    path = tmp_path / "a.nii"
    path.write_bytes(bytes(544) + np.arange(24, dtype=">i2").tobytes())
    patched(path, 0, ">i8s2h8q", 540, b"n+2\0\r\n\x1a\n", 4, 16, 4, 4, 3, 2, 1, 1, 1, 1)
    patched(path, 104, ">8dq", 1, 0.5, 0.6, 2, 0, 0, 0, 0, 544)
    image = read_image(path)
    assert image.array.dtype == np.int16 and image.array[1, 2, 3] == 23
    assert image.grid.spacing.tolist() == [2, 0.6, 0.5]


@pytest.mark.parametrize("ending", ["nii", "nii.gz", "nrrd", "mha"])
@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("kept", [0, 0.01, 0.7, 0.995])
def test_a_truncated_scan_is_refused(tmp_path, ending, compress, kept):
    image, path = scan(), tmp_path / f"cut.{ending}"
    sitk.WriteImage(to_sitk(image.array, image.grid), path, compress)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"cut.{ending} is damaged or incomplete"):
        read_image(path)


@pytest.mark.parametrize("ending", ["nii.gz", "nrrd", "mha"])
def test_a_changed_byte_in_compressed_voxels_is_noticed(tmp_path, ending):
    image, path = scan(), tmp_path / f"a.{ending}"
    sitk.WriteImage(to_sitk(image.array, image.grid), path, True)
    whole = path.read_bytes()
    assert np.array_equal(read_image(path).array, image.array)
    for place in range(len(whole) // 2, len(whole) - 20, 211):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with pytest.raises(InputError, match="damaged"):
            read_image(path)


def nrrd(path, sizes, voxels=b"", more=""):
    header = f"NRRD0004\ntype: short\ndimension: 3\nsizes: {sizes}\nendian: big\nencoding: gzip\n"
    path.write_bytes(f"{header}{more}\n".encode() + gzip.compress(voxels))
    return path


def test_a_big_endian_nrrd_in_microns_is_read(tmp_path):
    space = (
        'space: LPS\nspace directions: (20,0,0) (0,20,0) (0,0,20)\nspace units: "um" "um" "um"\n'
    )
    image = read_image(
        nrrd(tmp_path / "a.nrrd", "4 3 2", np.arange(24, dtype=">i2").tobytes(), space)
    )
    assert image.array[1, 2, 3] == 23 and image.grid.spacing == pytest.approx([0.02] * 3)


def test_a_header_past_the_limit_is_refused_before_any_voxel_is_read(tmp_path):
    write_image(scan(), tmp_path / "a.nii")
    huge = patched(tmp_path / "a.nii", 42, "<3h", 30000, 30000, 30000)
    for path in (huge, nrrd(tmp_path / "a.nrrd", "30000 30000 30000")):
        with pytest.raises(InputError, match=r"30000 × 30000 × 30000.* more than the limit"):
            read_image(path)
    with pytest.raises(InputError, match="far too small"):
        read_image(nrrd(tmp_path / "b.nrrd", "1500 1500 1500"))


def test_what_is_no_single_grey_volume_is_refused_by_name(tmp_path):
    varied = np.arange(81, dtype=np.uint8).reshape(3, 3, 3, 3)
    sitk.WriteImage(sitk.GetImageFromArray(varied, isVector=False), tmp_path / "time.nii")
    sitk.WriteImage(sitk.GetImageFromArray(varied, isVector=True), tmp_path / "colour.nrrd")
    write_image(scan(), tmp_path / "lonely.mhd")
    (tmp_path / "lonely.raw").unlink()
    (tmp_path / "notes.txt").write_text("no scan")
    causes = {
        "time.nii": "3 values in each voxel",
        "colour.nrrd": "3 values in each voxel",
        "lonely.mhd": "needs its data file lonely.raw",
        "notes.txt": "is not a scan",
        "absent.nii": "does not exist",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_image(tmp_path / name)
    with pytest.raises(InputError, match="no voxel size"):
        read_image(np.zeros((3, 3, 3)))


def test_units_are_named_or_converted_but_never_relabelled():
    assert read_image(scan(), units="HU").units is Units.HU
    calibrated = scan(units=Units.HU, calibration=LINE)
    density = read_image(read_image(calibrated, units="mgha"), units="mgha")
    np.testing.assert_allclose(density.array, 0.8 * calibrated.array - 5, atol=1e-4)
    np.testing.assert_allclose(read_image(density, units="hu").array, calibrated.array, atol=1e-4)
    with pytest.raises(InputError, match="in HU by its header, not mg HA"):
        read_image(scan(units=Units.HU), units="mgha")
    with pytest.raises(InputError, match="If it is in HU, give the units hu"):
        read_image(scan(), units="mgha", calibration=LINE)


@pytest.mark.parametrize("ending", ["nii", "nrrd", "mha"])
def test_a_write_that_runs_out_of_room_keeps_the_old_file(tmp_path, ending):
    resource = pytest.importorskip("resource")
    path, limits = tmp_path / f"a.{ending}", resource.getrlimit(resource.RLIMIT_FSIZE)
    write_image(scan(1), path)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, limits[1]))
    try:
        with pytest.raises(InputError, match="Could not write"):
            write_image(scan(2, shape=(100, 200, 200)), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert np.array_equal(read_image(path).array, scan(1).array)
    assert list(tmp_path.iterdir()) == [path]


def test_reading_nifti_loads_no_heavy_package(tmp_path):
    write_image(scan(), tmp_path / "a.nii.gz")
    code = "import sys, bonequant; bonequant.read_image(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.nii.gz"], text=True)
    assert not {"SimpleITK", "pandas", "scipy.ndimage", "numba"} & set(loaded.split())


@pytest.mark.parametrize(
    "name", ["ct-totalseg/example_ct.nii.gz", "qct-parosol/femur_left_mini_density.nii.gz"]
)
def test_real_nifti_files_read_as_itk_reads_them(data, name):
    image, (array, grid) = read_image(data / name), from_sitk(sitk.ReadImage(data / name))
    assert np.array_equal(image.array, array) and image.grid.matches(grid)
