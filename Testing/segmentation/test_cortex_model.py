import sys
from dataclasses import replace

import numpy as np
import pytest

from bonequant import (
    Cancelled,
    Grid,
    Image,
    InputError,
    MissingPackage,
    Units,
    read_regions,
    segment,
)
from bonequant.api.files import read_image, write_image
from bonequant.measuring.placing import place_regions
from bonequant.segmentation.metrics import overlap
from bonequant.simulation.hrpqct import simulate_scan

pytestmark = pytest.mark.torch


def dice(found, truth):
    return overlap(found, truth)["dice"]


def labels_of(image):
    return segment(image, model="cortex").layers[0].labels


def with_array(image, array, voxel_mm=0.082, **changes):
    return replace(image, array=array, grid=Grid.aligned(array.shape, voxel_mm), **changes)


@pytest.fixture(scope="module")
def scan():
    return simulate_scan(11, voxel_mm=0.082, slices=14, size=0.6)


@pytest.fixture(scope="module")
def found(scan):
    return segment(scan[0], model="cortex")


def test_each_bone_gets_its_two_compartments(scan, found):
    assert found.names == scan[1].names
    assert min(dice(found.mask(name), scan[1].mask(name)) for name in found.names) > 0.93
    assert found.segmenter.startswith("cortex ")
    assert found.notes == ()


@pytest.mark.parametrize("site", ["radius_distal", "tibia_shaft"])
def test_a_severely_diseased_cortex_is_found(site):
    image, truth = simulate_scan(12, site=site, severity=1, slices=8, both_bones=False)
    assert dice(labels_of(image) == 1, truth.mask("bone_1_cortical")) > (
        0.98 if "shaft" in site else 0.88
    )


@pytest.mark.parametrize("units", [Units.HU, None])
def test_hu_gives_what_density_gives(scan, found, units):
    in_hu = replace(scan[0], array=(scan[0].array + 4.9) / 0.3863, units=units)
    assert np.mean(labels_of(in_hu) != found.layers[0].labels) < 1e-4


def test_flipped_and_swapped_axes_give_the_same_voxels(scan, found):
    image = scan[0]
    grid = image.grid.crop((slice(None), slice(None, None, -1), slice(None)))
    swapped = Grid(grid.shape[::-1], grid.affine[:, [2, 1, 0, 3]])
    turned = replace(image, array=image.array[:, ::-1].T, grid=swapped)
    assert np.array_equal(labels_of(turned).T[:, ::-1], found.layers[0].labels)


def test_padding_nan_and_a_hot_voxel_change_little(scan, found):
    array = np.pad(
        scan[0].array.astype(np.float32), [(0, 0), (150, 9), (0, 0)], constant_values=-3024
    )
    array[3, 152, 5], array[4, 153, 9] = np.nan, 65535
    labels = labels_of(with_array(scan[0], array))
    assert dice(labels[:, 150:-9] == 1, found.mask("bone_1_cortical")) > 0.98
    assert not labels[:, :150].any()


def test_a_large_slice_is_segmented_in_bands_without_a_seam(scan, monkeypatch):
    tall = with_array(scan[0], np.concatenate([scan[0].array] * 3, axis=1))
    whole = labels_of(tall)
    monkeypatch.setattr("bonequant.segmentation.inference.BAND_ROWS", 128)
    assert dice(labels_of(tall) % 2 == 1, whole % 2 == 1) > 0.998


def test_metal_is_noted_and_does_not_dim_the_bone(scan, found):
    array = scan[0].array.copy()
    array[:, 4:24, 4:24] = 6000
    regions = segment(replace(scan[0], array=array), model="cortex")
    assert dice(regions.mask("bone_1_cortical"), found.mask("bone_1_cortical")) > 0.97
    assert any("metal" in note for note in regions.notes)


def test_finer_voxels_are_resampled():
    image, truth = simulate_scan(13, voxel_mm=0.041, slices=13, size=0.4, both_bones=False)
    assert dice(labels_of(image) == 1, truth.mask("bone_1_cortical")) > 0.93


def test_too_few_slices_are_refused(scan):
    with pytest.raises(InputError, match="at least 6 slices, and the scan has 1"):
        labels_of(with_array(scan[0], scan[0].array[:1]))


def test_slices_that_moved_are_listed_for_review():
    image, _ = simulate_scan(11, voxel_mm=0.082, slices=40, size=0.5, both_bones=False)
    array = image.array.astype(np.float32)
    array[10:20] = sum(np.roll(array[10:20], (step, step), (1, 2)) for step in (-7, 0, 7)) / 3
    (note,) = segment(replace(image, array=array), model="cortex").notes
    numbers = [
        int(word) for word in note.replace(",", " ").replace(":", " ").split() if word.isdigit()
    ]
    assert 5 <= min(numbers) <= 12  # the network sees 4 slices to either side
    assert 17 <= max(numbers) <= 24


@pytest.mark.parametrize(
    ("mean", "noise"), [(-1000, 0), (-1000, 220), (0, 0), (20, 220), (20, 600)]
)
def test_air_or_soft_tissue_alone_is_no_bone(mean, noise):
    array = np.random.default_rng(0).normal(mean, noise, (12, 96, 96))
    with pytest.raises(InputError, match="No bone found"):
        segment(Image(array, Grid.aligned(array.shape, 0.0607)), model="cortex")


def test_a_clinical_ct_is_refused(data):
    with pytest.raises(InputError, match=r"for HR-pQCT.*bones, foot or hip"):
        segment(next(data.glob("ct-totalseg/example_ct.nii*")), model="cortex")


def test_grey_values_of_unknown_meaning_are_refused(scan):
    native = (scan[0].array + 391.0) * 5.1
    for array in (native, np.clip(native / 32, 0, 255).astype(np.uint8)):
        with pytest.raises(InputError, match="neither HU nor mg HA"):
            segment(replace(scan[0], array=array, units=None), model="cortex")


def test_progress_rises_and_can_cancel(scan):
    seen = []

    def progress(done, status):
        seen.append(done)
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        segment(scan[0], model="cortex", progress=progress)
    assert seen == sorted(seen)
    assert seen[-1] < 0.6


def test_a_torch_that_fails_to_load_is_named(scan, monkeypatch):
    for name in ("devices", "segmenter", "network"):
        monkeypatch.delitem(sys.modules, f"bonequant.segmentation.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingPackage, match="needs torch"):
        segment(scan[0], model="cortex")


def test_the_command_writes_the_same_segments(cli, scan, found, tmp_path):
    write_image(scan[0], path := tmp_path / "scan.nii")
    assert cli("segment", path, "--model", "cortex", "-o", tmp_path / "out.seg.nrrd").code == 0
    written = read_regions(tmp_path / "out.seg.nrrd")
    assert written.segmenter == found.segmenter
    assert np.array_equal(written.mask("bone_2_cortical"), found.mask("bone_2_cortical"))
    for model, output, message in (("cotex", "x.nrrd", "cortex"), ("cortex", path, "replace")):
        run = cli("segment", path, "--model", model, "-o", tmp_path / output)
        assert (run.code, message in run.err) == (2, True)


def test_the_real_joint_matches_the_scanner_and_keeps_what_the_scanner_cuts_off(data):
    image = read_image(data / "hrpqct-ormir/GRAY_JOINT.nii.gz")
    (part,) = place_regions(image, read_regions(data / "hrpqct-ormir/AUTOCONTOUR_IPL.nii.gz"))
    scanner = np.zeros(image.grid.shape, bool)
    scanner[part.box] = part.mask
    labels = labels_of(image)
    assert dice(labels[:100] > 0, scanner[:100]) > 0.95
    assert (set(np.unique(labels[:50])), set(np.unique(labels[100:]))) == ({0, 1, 2}, {0, 3, 4})
    faint = (slice(145, 160), slice(105, 150), slice(175, 220))
    assert labels[faint].all()
    assert not scanner[faint].any()
