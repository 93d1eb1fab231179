"""Scans and masks as other programs write them give the right value, or name the true cause."""

import json
import struct
import sys

import nibabel
import numpy as np
import PIL.Image
import pytest
import SimpleITK as sitk
from pydicom import Dataset
from pydicom.uid import generate_uid

import bonequant
from bonequant import Grid, Image, InputError, Regions, read_image, read_regions
from bonequant.io.itk import from_sitk, to_sitk
from bonequant.io.layers import masks_on_one_grid
from filecases.cohorts import BONES, GRID, LABELS, hounsfield, talus_mean
from filecases.dicom import SYNTAXES, compress, dataset, group, write_series

HU, TALUS = hounsfield(0), LABELS == 1
RAS = np.diag([-0.75, -0.5, 2, 1])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mean(scan, regions=BONES, **reading):
    return bonequant.measure(read_image(scan, around=regions, **reading), regions)["mean"][0]


def save_nifti(array, path, affine=RAS):
    image = nibabel.Nifti1Image(array.T, affine, dtype=array.dtype)
    image.to_filename(path)
    return image


# A header that can be read two ways


@pytest.mark.parametrize("codes", [(1, 2), (1, 1), (0, 2), (2, 0), (0, 0)])
@pytest.mark.parametrize("unit", ["mm", "micron"])
def test_a_nifti_lies_where_itk_puts_it(codes, unit):
    image = save_nifti(HU, "scan.nii")
    moved, other = RAS.copy(), RAS.copy()
    moved[:3, 3], other[:3, 3] = (6, 0, 1), (-3, 4, 0)
    image.set_qform(moved, codes[0])
    image.set_sform(other, codes[1])
    image.header.set_xyzt_units(unit)
    image.to_filename("scan.nii")
    assert read_image("scan.nii").grid.matches(from_sitk(sitk.ReadImage("scan.nii"))[1])


def test_a_nifti_whose_two_geometries_differ_in_shape_is_refused():
    image, sheared = save_nifti(HU, "scan.nii"), RAS.copy()
    sheared[1, 2] = 0.5
    image.set_qform(RAS, 1)
    image.set_sform(sheared, 1)
    image.to_filename("scan.nii")
    with pytest.raises(InputError, match="two different geometries"):
        read_image("scan.nii")


@pytest.mark.parametrize(
    ("name", "before", "line", "mm"),
    [
        ("scan.nrrd", b"encoding:", b'space units: "microns" "microns" "microns"\n', 1e-3),
        ("scan.nrrd", b"encoding:", b'space units: "cm" "cm" "cm"\n', 10),
        ("scan.mha", b"DimSize", b"DistanceUnits = um\n", 1e-3),
    ],
)
def test_a_stated_unit_holds_also_for_the_mask_that_itk_wrote(tmp_path, name, before, line, mm):
    sitk.WriteImage(to_sitk(HU, GRID), name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(before, line + before, 1))
    row = bonequant.measure(name, BONES).iloc[0]
    assert (row["mean"], row["volume_mm3"]) == pytest.approx((talus_mean(0), 300 * mm**3))


def test_a_mask_without_geometry_is_refused():
    save_nifti(LABELS, "mask.nii", np.eye(4))
    scan = Image(HU, Grid.aligned(HU.shape, 0.8, (-4, -4, 2)))
    with pytest.raises(InputError, match="no voxel size or position"):
        bonequant.measure(scan, "mask.nii")


# What the values mean


def test_the_conventional_series_is_taken_and_the_others_get_no_verdict(tmp_path):
    vmi = group(MultienergyCTCharacteristicsSequence={"MonoenergeticEnergyEquivalent": 40})
    kinds = {
        1: {
            "ImageType": ["DERIVED", "PRIMARY", "AXIAL", "VMI"],
            **{t.keyword: t.value for t in vmi},
        },
        2: {"SeriesDescription": "Foot VNC"},
        3: {"ContrastBolusAgent": "Iomeprol"},
        4: {"ImageType": ["DERIVED", "PRIMARY", "AXIAL", "MAT_SPECIFIC"], "RescaleType": "MGML"},
        5: {"ConvolutionKernel": "B70", "ContrastBolusAgent": "none"},
    }
    for number, tags in kinds.items():
        write_series(tmp_path, HU, number=number, **tags)
    assert read_image(tmp_path, series="thinnest").header["kernel"] == "B70"
    assert read_image(tmp_path, series=4).units is bonequant.Units.ARBITRARY
    for number, why in {1: "40 keV", 2: "virtual non-contrast", 3: "contrast"}.items():
        table = bonequant.measure(read_image(tmp_path, series=number), BONES)
        result = bonequant.predict("foot-thresholds", table.assign(part="trabecular"))
        assert not result["prediction"].any() and result["note"].str.contains(why).any()


def test_a_ct_that_lost_its_offset_is_not_in_hu(tmp_path):
    write_series(tmp_path, HU, each=lambda _, data: delattr(data, "RescaleIntercept"))
    assert read_image(tmp_path).units is None


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize("rule", ["monochrome1", "table", "padding"])
def test_the_pixel_rules_hold_in_every_encoding(tmp_path, syntax, rule):
    hu, expected = HU.copy(), HU.copy()

    def each(_, data):
        if rule == "monochrome1":
            data.PhotometricInterpretation = "MONOCHROME1"
        elif rule == "table":
            table = Dataset()
            table.add_new("LUTDescriptor", "US", [4096, 0, 16])
            table.add_new("LUTData", "OW", (2 * np.arange(4096, dtype="<u2")).tobytes())
            data.ModalityLUTSequence = [table]
        else:
            data.add_new("PixelPaddingValue", "SS", 4000)
        compress(data, syntax)

    if rule == "table":
        expected = 2 * (HU + 1024)
    elif rule == "padding":
        hu[:, :2], expected[:, :2] = 4000 - 1024, -3024
        hu[3, 8, 8] = expected[3, 8, 8] = 4000 - 1024  # metal, which only happens to be as bright
    write_series(tmp_path, hu, each=each)
    assert np.array_equal(read_image(tmp_path).array, expected)


def test_a_calibration_holds_only_at_its_own_kvp():
    line = bonequant.Calibration(slope=0.8, intercept=0, kvp=120)
    assert bonequant.measure(Image(HU, GRID, kvp=120), BONES, calibration=line)["mean"].any()
    with pytest.raises(InputError, match="made at 120 kVp, and this scan at 80"):
        bonequant.measure(Image(HU, GRID, kvp=80), BONES, calibration=line)


# Which files form a volume


def jitter(index, data):
    data.ImageOrientationPatient = [1, 0.0005 + 1e-7 * (-1) ** index, 0, -0.0005, 1, 0]


def own_uid(_, data):
    data.SeriesInstanceUID = generate_uid()


def wider_at_the_end(index, data):
    data.ImagePositionPatient = [0, 0, 2 * index + 5 * (index == 11)]


@pytest.mark.parametrize("each", [jitter, own_uid, wider_at_the_end])
def test_the_slices_of_one_volume_stay_together(tmp_path, each):
    write_series(tmp_path, HU, each=each)
    write_series(tmp_path, HU[:3], number=401, ImageType=["DERIVED", "SECONDARY", "DOSE_INFO"])
    assert mean(tmp_path) == pytest.approx(talus_mean(0))


def test_a_region_across_uneven_slices_is_refused(tmp_path):
    write_series(tmp_path, HU)[3].unlink()
    with pytest.raises(InputError, match="unevenly spaced"):
        mean(tmp_path)


def test_all_slices_in_one_file_and_two_echoes_in_one_file(tmp_path):
    data = dataset(HU + 1024, ImagePositionPatient=[0, 0, 0], SpacingBetweenSlices=2)
    data.save_as("cone.dcm", enforce_file_format=True)
    assert mean("cone.dcm") == pytest.approx(talus_mean(0))
    data = dataset(np.r_[HU + 1024, HU + 1000], number=2, Modality="MR", RescaleIntercept=0)
    data.PerFrameFunctionalGroupsSequence = [
        group(
            PlanePositionSequence={"ImagePositionPatient": [0, 0, 2 * z]},
            MREchoSequence={"EffectiveEchoTime": echo},
        )
        for echo in (5, 15)
        for z in range(12)
    ]
    data.save_as("echoes.dcm", enforce_file_format=True)
    assert mean(tmp_path, series="2b") == pytest.approx(talus_mean(0) + 1000)


@pytest.mark.parametrize("cause", ["do not state their position", "could not be unpacked"])
def test_a_series_that_cannot_be_read_gets_its_true_cause(tmp_path, cause):
    def each(_, data):
        if "position" in cause:
            del data.ImagePositionPatient
        else:
            compress(data, "jpeg2000")
            data.file_meta.TransferSyntaxUID = "1.2.840.10008.1.2.4.100"  # MPEG-2

    write_series(tmp_path, HU, each=each)
    with pytest.raises(InputError, match=cause):
        read_image(tmp_path)


# Other formats


@pytest.mark.parametrize("suffix", [".tif", ".bmp"])
def test_a_stack_of_pictures_takes_its_voxel_size_from_the_user_or_its_log(tmp_path, suffix):
    grey = (HU.clip(0) // 3).astype(np.uint8)
    for number, plane in enumerate(grey):
        PIL.Image.fromarray(plane).save(f"femur_rec{number + 5}{suffix}")
    with pytest.raises(InputError, match="--voxel-mm"):
        read_image(tmp_path)
    if sys.platform == "win32" and suffix == ".tif" and not str(tmp_path).isascii():
        with pytest.raises(InputError, match="plain English letters"):
            read_image(tmp_path, voxel_mm=0.02)
        return
    assert np.array_equal(read_image(tmp_path, voxel_mm=0.02).array, grey)
    (tmp_path / "femur_rec.log").write_text("[Reconstruction]\nPixel Size (um)=20.0\n")
    assert read_image(tmp_path).grid.spacing == pytest.approx(0.02)
    (tmp_path / f"femur_rec9{suffix}").unlink()
    with pytest.raises(InputError, match="lacks slice 9"):
        read_image(tmp_path)


@pytest.mark.parametrize("name", ["scan.hdr", "scan.img", "scan.mgz", "scan.gipl", "scan.vtk"])
def test_the_other_volume_files_that_slicer_opens(name):
    if name.endswith("mgz"):
        nibabel.MGHImage(HU.T, RAS).to_filename(name)
    else:
        sitk.WriteImage(to_sitk(HU, GRID), name)
    assert mean(name) == pytest.approx(talus_mean(0))


def test_grey_saved_as_colour():
    grey = (HU.clip(0) // 3).astype(np.uint8)
    sitk.WriteImage(to_sitk(np.stack([grey] * 3, axis=-1), GRID), "scan.nrrd")
    assert np.array_equal(read_image("scan.nrrd").array, grey)


def test_an_aim_of_floats(tmp_path):
    voxels, log = (HU / 3).astype("<f4").tobytes(), b"! Processing Log\n\0"
    header = struct.pack("<4i", 24, 0, 0, 0x1A0004)
    header += struct.pack("<24q", 0, 0, 0, *HU.shape[::-1], *[0] * 15, *[60_700] * 3) + bytes(16)
    blocks = struct.pack("<5q", 40, len(header), len(log), len(voxels), 0)
    (tmp_path / "a.aim").write_bytes(b"AIMDATA_V030   \0" + blocks + header + log + voxels)
    np.testing.assert_allclose(read_image("a.aim").array, HU / 3, rtol=1e-6)


# Masks from other tools


@pytest.mark.parametrize(
    "mask",
    [
        LABELS * np.float32(1.00002),
        TALUS / np.float32(255),
        np.stack([label == LABELS for label in range(3)]).astype(np.uint8),
        TALUS.view(np.uint8)[None, None],
    ],
    ids=["nearly whole", "scaled", "one-hot", "five axes"],
)
def test_a_network_s_output_is_a_label_map(mask):
    save_nifti(mask, "mask.nii")
    assert mean(Image(HU, GRID), "mask.nii") == pytest.approx(talus_mean(0))


def test_other_tools_names_come_with_their_masks(tmp_path):
    image = save_nifti(LABELS, "CT_Bones_mask.nii")
    xml = b'<LabelTable><Label Key="1" Red="1"><![CDATA[femur_left]]></Label></LabelTable>'
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, xml))
    image.to_filename("total.nii")
    assert read_regions("total.nii").names == ["femur_left", "label_2"]
    files = {
        "snap.label": '# IDX -R- -G- -B- -A-- VIS MSH LABEL\n  1  255 0 0  1 1 1  "talus_left"\n',
        "sides.csv": "label,name,side\n1,talus,links\n",
        "dataset.json": json.dumps({"labels": {"background": 0, "talus_left": 1}}),
        "CT_Bones_organ_indices.json": json.dumps({"organ_indices": {"1": {"name": "talus_left"}}}),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        labels = None if name.endswith("json") else name
        assert read_regions("CT_Bones_mask.nii", labels=labels).names[0] == "talus_left"
        (tmp_path / name).unlink()
    (tmp_path / "sides.csv").write_text(
        "label,name,side\n1,talus,vänster\n2,talus,höger\n", "utf-8"
    )
    with pytest.raises(InputError, match="not understood"):
        read_regions("CT_Bones_mask.nii", labels="sides.csv")


def test_one_label_over_both_limbs_is_parted():
    grid = Grid.aligned((10, 10, 60), 2)
    labels, hu = np.zeros(grid.shape, np.uint8), np.full(grid.shape, -1000, np.int16)
    for columns, value in ((np.s_[5:15], 330), (np.s_[45:55], 190)):
        labels[2:8, 2:8, columns], hu[2:8, 2:8, columns] = 1, value
    table = bonequant.measure(Image(hu, grid), Regions.from_labels(labels, grid, {1: "talus"}))
    assert table[["side", "mean"]].to_numpy().tolist() == [["right", 330], ["left", 190]]


def test_a_mask_that_mimics_exported_as_dicom(tmp_path):
    write_series(tmp_path, np.where(TALUS, HU, -1024))
    assert mean(Image(HU, GRID), tmp_path) == pytest.approx(talus_mean(0))


def test_swapped_scan_and_regions_are_refused():
    with pytest.raises(InputError, match="swapped"):
        bonequant.measure(to_sitk(LABELS, GRID), to_sitk(HU.clip(0), GRID))


def voxels(regions):
    """Each segment's voxel centres, in order."""
    points = (grid.to_world(np.argwhere(mask)) for _, mask, grid in masks_on_one_grid(regions))
    return sorted(sorted(map(tuple, own.round(2))) for own in points)


@pytest.mark.parametrize(
    ("name", "references"), [("liver", "liver_seg"), ("partial_overlaps", "partial_overlaps-?")]
)
def test_a_dicom_seg_equals_its_references(data, name, references):
    folder = data / "dicom-regions"
    files = folder.glob(f"{references}.nrrd")
    expected = sorted(mask for file in files for mask in voxels(read_regions(file)))
    for ours, theirs in zip(voxels(read_regions(folder / f"{name}.dcm")), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.02)


def test_an_rtstruct_gives_ibsi_s_mask(data, unpacked):
    scan, folder = (
        read_image(unpacked("ct-hip-sts/STS_011_CT_dicom.tar.xz")),
        data / "dicom-regions",
    )
    ours = read_regions(folder / "STS_011_rtstruct.dcm", like=scan.grid).layers[0].labels
    shared = bonequant.measure(Image(ours, scan.grid), folder / "STS_011_mask.nii.gz").iloc[0]
    assert 2 * shared["mean"] * shared["voxels"] / (ours.sum() + shared["voxels"]) > 0.99


def test_a_batch_finds_stacks_and_passes_over_surfaces(tmp_path):
    for folder in ("mouse_1", "mouse_1_mask"):
        (tmp_path / folder).mkdir()
        for number, plane in enumerate(LABELS):
            PIL.Image.fromarray(plane).save(f"{folder}/slice{number}.tif")
    (tmp_path / "femur.vtk").touch()
    plan = bonequant.plan_batch(tmp_path)
    assert plan[["case", "pairing", "problem"]].to_numpy().tolist() == [
        ["mouse_1", "folder of masks", ""]
    ]
