import re
import shutil

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import dcmread
from pydicom.uid import EnhancedCTImageStorage

from bonequant import Grid, InputError, Regions, Units
from bonequant.api.files import read_image, read_regions, read_table, write_image
from bonequant.io.itk import from_sitk
from bonequant.io.privacy import without_identity
from filecases.dicom import PATIENT, SYNTAXES, compress, dataset, group, write_series

HU = np.random.default_rng(0).integers(-1000, 2000, (8, 6, 10)).astype(np.int16)


def test_slices_are_ordered_and_spaced_by_position_not_by_name_or_thickness(tmp_path):
    paths = write_series(tmp_path / "Füße 骨", HU)
    for source in (tmp_path, paths[3]):
        image = read_image(source)
        assert image.array.dtype == np.int16 and np.array_equal(image.array, HU)
        assert image.grid.matches(Grid.aligned(HU.shape, (2, 0.5, 0.75)))
        assert (image.units, image.kvp) == (Units.HU, 120)
    assert image.name.startswith("case-")


def test_a_tilted_gantry_gives_every_voxel_its_true_place(tmp_path):
    cos, sin = round(np.cos(0.35), 6), round(np.sin(0.35), 6)
    write_series(tmp_path / "ct", HU, ImageOrientationPatient=[1, 0, 0, 0, cos, -sin])
    write_image(read_image(tmp_path / "ct"), tmp_path / "tilted.nii.gz")
    for grid in (read_image(tmp_path / name).grid for name in ("ct", "tilted.nii.gz")):
        assert grid.to_world([7, 4, 2]) == pytest.approx([1.5, 2 * cos, 14 - 2 * sin], abs=1e-5)
        assert grid.voxel_volume == pytest.approx(0.5 * 0.75 * 2 * cos, rel=1e-5)


@pytest.mark.parametrize("missing", [1, 4, 6])
def test_a_missing_slice_is_named(tmp_path, missing):
    write_series(tmp_path, HU)[missing].unlink()
    with pytest.raises(InputError, match=f"slices {missing} and {missing + 1} are 4 mm apart"):
        read_image(tmp_path)


def test_positions_rounded_by_the_scanner_are_no_gap(tmp_path):
    def rounded(index, data):
        data.ImagePositionPatient = [0, 0, round(index * 0.625, 1)]

    write_series(tmp_path, HU, each=rounded)
    assert read_image(tmp_path).grid.spacing[0] == pytest.approx(0.625, abs=0.01)


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_each_slice_is_rescaled_by_its_own_line(tmp_path, syntax):
    slopes, intercepts = [1, 1, 0.25, 2, 1, 30, 1, 1], [-1024, 0, -1000.5, 7, -0.5, 0, -3024, 32000]

    def own_line(index, data):
        data.RescaleSlope, data.RescaleIntercept = slopes[index], intercepts[index]
        compress(data, syntax)

    write_series(tmp_path, HU, each=own_line)
    expected = (HU + 1024.0).T * slopes + intercepts
    assert np.array_equal(read_image(tmp_path).array, expected.T)


def test_a_scout_a_text_file_and_copies_do_not_hide_the_one_volume(tmp_path):
    paths = write_series(tmp_path / "ct", HU, number=2)
    write_series(tmp_path, HU[:2], number=1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    write_series(tmp_path, HU[:1], number=99)
    (tmp_path / "readme.txt").write_text("Exported from the archive")
    (tmp_path / "ct" / "._first.dcm").write_bytes(b"macOS")
    shutil.copy(paths[2], tmp_path / "ct" / "copy")
    assert np.array_equal(read_image(tmp_path).array, HU)


def test_several_series_are_listed_and_chosen_by_a_rule(tmp_path):
    write_series(tmp_path, HU, number=2, step=(0, 0, 3), ConvolutionKernel="B30f")
    bone = {"ConvolutionKernel": ["Br60", "3"], "SeriesDescription": "Foot bone"}
    write_series(tmp_path, HU + 1, number=3, step=(0, 0, 1), **bone)
    sagittal = {"ImageOrientationPatient": [0, 1, 0, 0, 0, -1], "SeriesDescription": "Mueller sag"}
    paths = write_series(tmp_path, HU + 2, number=10, step=(-0.5, 0, 0), **sagittal)
    with pytest.raises(
        InputError, match=r"(?s)several series.*2: CT, B30f.*Foot bone.*10"
    ) as error:
        read_image(tmp_path)
    assert "Mueller" not in str(error.value)
    for rule, added in {"thinnest": 1, 2: 0, "10": 2, "kernel:b30": 0, "BONE": 1}.items():
        assert np.array_equal(read_image(tmp_path, series=rule).array, HU + added)
    assert np.array_equal(read_image(paths[0]).array, HU + 2)
    for rule in ("kernel:bone", "30"):
        with pytest.raises(InputError, match=f"No series fits '{rule}'"):
            read_image(tmp_path, series=rule)


def test_two_patients_in_a_folder_are_never_chosen_between(tmp_path):
    write_series(tmp_path, HU, study="a")
    write_series(tmp_path, HU, study="b")
    with pytest.raises(InputError, match="2 studies"):
        read_image(tmp_path, series="thinnest")


@pytest.mark.parametrize("tag", ["EchoNumbers", "AcquisitionNumber"])
def test_two_passes_in_one_series_are_told_apart(tmp_path, tag):
    write_series(tmp_path / "2", HU + 1, **{tag: 1})
    write_series(tmp_path / "1", HU + 2, **{tag: 2})
    assert np.array_equal(read_image(tmp_path, series="1a").array, HU + 1)
    assert np.array_equal(read_image(tmp_path, series="1b").array, HU + 2)


def test_an_enhanced_multi_frame_file_is_read(tmp_path):
    data = dataset(HU[::-1], SOPClassUID=EnhancedCTImageStorage)
    del data.PixelSpacing, data.RescaleIntercept
    data.SharedFunctionalGroupsSequence = [group(PixelMeasuresSequence={"PixelSpacing": [1, 1]})]
    data.PerFrameFunctionalGroupsSequence = [
        group(
            PlanePositionSequence={"ImagePositionPatient": [0, 0, 3 * z]},
            PixelValueTransformationSequence={"RescaleSlope": 1, "RescaleIntercept": z},
        )
        for z in range(7, -1, -1)
    ]
    data.save_as(tmp_path / "one.dcm", enforce_file_format=True)
    image = read_image(tmp_path / "one.dcm")
    assert np.array_equal(image.array, HU + np.arange(8)[:, None, None])
    assert image.grid.matches(Grid.aligned(HU.shape, (3, 1, 1)))


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_a_last_slice_cut_anywhere_is_never_dropped_or_filled(tmp_path, syntax):
    last = write_series(tmp_path, HU[:3], each=lambda _, data: compress(data, syntax))[2]
    whole = last.read_bytes()
    for kept in (0, 100, *range(132, len(whole) - 8, 23)):
        last.write_bytes(whole[:kept])
        with pytest.raises(InputError, match="damaged"):
            read_image(tmp_path)


def test_mri_is_refused_as_hounsfield_units(tmp_path):
    write_series(tmp_path, HU, Modality="MR")
    assert read_image(tmp_path).units is Units.ARBITRARY
    with pytest.raises(InputError, match=r"arbitrary units \(MR\), not HU"):
        read_image(tmp_path, units="hu")


@pytest.mark.parametrize("folder", ["Müller", "MUELLER_E", "erikamuller", "p4711", "1948-02-29"])
def test_nothing_of_the_patient_reaches_the_image_or_its_file(tmp_path, folder):
    write_series(tmp_path / folder, HU, SeriesDescription="Erika's foot")
    image = read_image(tmp_path / folder)
    write_image(image, tmp_path / "out.nrrd")
    assert image.name.startswith("case-")
    written = (tmp_path / "out.nrrd").read_bytes().partition(b"\n\n")[0].decode()
    assert not [text for text in PATIENT.values() if text in written + repr(image.header)]


def test_a_segment_keeps_only_the_words_that_are_anatomy():
    given = [
        "Left Talus",
        "bone_12_cortical",
        "lesion A",
        "Yamada_heel",
        "山田",
        "29.02.48",
        "mine",
    ]
    labels = np.arange(8, dtype=np.uint8).reshape(2, 2, 2)
    regions = Regions.from_labels(labels, Grid.aligned((2, 2, 2)), dict(enumerate(given, 1)))
    safe = without_identity(regions, typed=["mine"])
    assert safe.names[:3] == given[:3] and safe.names[6] == "mine"
    shapes = [re.sub("x[0-9a-f]{3}", "?", name) for name in safe.names[3:6]]
    assert shapes == ["?_heel", "?", "?.?.?"]
    assert without_identity(safe, typed=["mine"]).names == safe.names


def test_jpeg_2000_slices_read_as_itk_reads_them(data, tmp_path):
    for path in sorted((data / "ct-totalseg/example_ct_dicom").iterdir())[:3]:
        shutil.copyfile(path, tmp_path / path.name)
    assert dcmread(path).SliceThickness == 3
    image = read_image(tmp_path)
    array, grid = from_sitk(sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(tmp_path)))
    assert np.array_equal(image.array, array) and image.grid.matches(grid)
    assert image.grid.spacing[0] == pytest.approx(2) and image.kvp == 120


def test_the_real_foot_gives_the_listed_mean_of_each_bone(data, unpacked):
    image = read_image(unpacked("ct-foot-vhf/VHFCT1mm-Ankle_dicom.tar.xz"))
    labels = data / "ct-foot-vhf/labels.csv"
    regions = read_regions(data / "ct-foot-vhf/right_foot_labels.nii.gz", labels=labels)
    assert regions.layers[0].grid.matches(image.grid) and image.kvp is None
    for row in read_table(labels).head(2).itertuples():
        mean = image.array[regions.mask(f"{row.bone}_right")].mean()
        assert mean == pytest.approx(row.mean_hu, abs=0.01)
