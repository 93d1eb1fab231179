"""A number is about the bone that it names."""

from dataclasses import replace

import numpy as np
import pytest

import bonequant
from bonequant import Case, Grid, Image, InputError, Regions, Units
from bonequant.io.layers import outline_stamp
from bonequant.regions import Layer
from bonequant.reports.methods import facts_of, measuring_methods


@pytest.fixture(scope="module")
def real_foot(data, unpacked):
    scan = bonequant.read_image(unpacked("ct-foot-vhf/VHFCT1mm-Ankle_dicom.tar.xz"))
    folder = data / "ct-foot-vhf"
    bones = bonequant.read_regions(
        folder / "right_foot_labels.nii.gz", labels=folder / "labels.csv"
    )
    return scan, bones


@pytest.fixture(scope="module")
def foot():
    return bonequant.simulate("foot")


def changed(regions, change):
    return replace(
        regions, layers=tuple(Layer(change(at.labels), at.grid) for at in regions.layers)
    )


def verdicts(table):
    result = bonequant.predict("foot-thresholds", table)
    return result[result["prediction"] != ""]


def test_the_real_foot_s_good_masks_lose_no_verdict(real_foot):
    table = bonequant.measure(*real_foot, protocol="foot-ct")
    assert not table["misplaced"].any() and verdicts(table)["region"].nunique() == 6


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("how", ["flipped", "shifted by 1 cm"])
def test_misplaced_masks_get_no_verdict(real_foot, how, axis):
    scan, bones = real_foot
    moved = changed(
        bones, lambda a: np.flip(a, axis) if how == "flipped" else np.roll(a, -10, axis)
    )
    assert verdicts(bonequant.measure(scan, moved, protocol="foot-ct")).empty


@pytest.mark.parametrize("fill", [-1024, 0])
def test_padding_does_not_hide_a_cut(foot, fill):
    scan, bones = foot
    level = int(np.argwhere(bones.mask("talus_right"))[:, 0].mean())
    below = np.arange(len(scan.array))[:, None, None] < level
    padded = replace(scan, array=np.where(below, scan.array, fill))
    table = bonequant.measure(padded, changed(bones, lambda labels: labels * below))
    cut = table.set_index("region")["cut_by_edge"]
    assert cut["talus"] and not cut["cuboid"]


def test_cropping_air_changes_no_value(foot):
    scan, bones = foot
    scan = replace(scan, grid=Grid(scan.grid.shape, scan.grid.affine * [0.9, 0.9, 0.9, 1]))
    bones = replace(bones, layers=tuple(Layer(at.labels, scan.grid) for at in bones.layers))
    whole, cropped = (
        bonequant.measure(each, bones, protocol="foot-ct")["glcm_contrast"]
        for each in (scan, scan.crop(np.s_[:, 1:, :]))
    )
    np.testing.assert_allclose(cropped, whole, rtol=1e-4)


def test_rules_take_only_their_own_settings_and_leave_close_calls_open(foot):
    usual = bonequant.load_protocol("foot-ct")
    thin = replace(usual, trabecular=replace(usual.trabecular, margin_mm=0.5))
    assert verdicts(bonequant.measure(*foot, protocol=thin)).empty
    table = bonequant.measure(*foot, protocol=usual.adjusted(levels=8)).assign(mean=313.1)
    judged = verdicts(table)
    assert "failed" not in set(judged["status"])
    close = judged.query("outcome == 'neck_osteopenia_or_worse' and region == 'navicular'")
    assert close["prediction"].item() == "too close" and "too close" in close["summary"].item()


def test_a_knee_is_no_foot(foot):
    scan, bones = foot
    tibia = bones.mask("tibia_right").view(np.uint8) + 2 * bones.mask("talus_right").view(np.uint8)
    knee = Regions.from_labels(tibia, scan.grid, {1: "tibia_right", 2: "femur_right"})
    with pytest.raises(InputError, match="No bone of the foot"):
        bonequant.measure(scan, knee, protocol="foot-ct")


def forearm(**names):
    """A large and a small tube. Odd labels are cortex, and even ones trabecular bone."""
    rows, columns = np.ogrid[:70, :120]
    labels = np.zeros((6, 70, 120), np.uint8)
    for first, (centre, radius) in {1: (35, 28), 3: (95, 18)}.items():
        distance = np.hypot(rows - 35, columns - centre)
        labels[:, distance < radius], labels[:, distance < radius - 6] = first, first + 1
    grid = Grid.aligned(labels.shape, 0.0607)
    scan = Image(np.array([0, 900, 200, 900, 200], np.int16)[labels], grid, Units.MGHA)
    parts = {"large": (1, 2), "small": (3, 4)}
    named = {
        label: f"{name}_{part}"
        for size, name in names.items()
        for label, part in zip(parts[size], ("cortical", "trabecular"), strict=True)
    }
    return scan, Regions.from_labels(labels, grid, named)


@pytest.mark.parametrize(
    ("names", "exclude"),
    [
        ({"small": "ulna"}, ()),
        ({"large": "radius", "small": "ulna"}, ("radius",)),
        ({"large": "bone_1", "small": "bone_2"}, ("bone_1",)),
    ],
)
def test_the_ulna_is_never_the_distal_radius(names, exclude):
    case = Case(site="distal_radius", exclude=exclude)
    table = bonequant.measure(*forearm(**names), protocol="hrpqct-cortex", case=case)
    assert not table.query("region == 'distal_radius'")["voxels"].any()


def test_erased_cortex_becomes_trabecular_and_the_methods_say_so():
    scan, bones = forearm(large="radius")
    bones = replace(bones, segmenter="cortex 1", as_made=outline_stamp(bones))
    labels = bones.layers[0].labels.copy()
    labels[:, 32:38, 57:60] = 0
    labels[0][labels[0] == 1] = 2  # a slice without cortex
    labels[0, 32:38, 57:60] = 2
    before, after = (
        bonequant.measure(scan, each, protocol="hrpqct-cortex")
        for each in (bones, changed(bones, lambda _: labels))
    )
    assert after["tt_vbmd"].max() == pytest.approx(before["tt_vbmd"].max())
    areas = after[["ct_ar_mm2", "tb_ar_mm2", "tt_ar_mm2"]].max()
    assert areas.iloc[0] + areas.iloc[1] == pytest.approx(areas.iloc[2])
    said = ["corrected by hand" in measuring_methods(facts_of(table)) for table in (before, after)]
    assert said == [False, True]


def test_the_cartilage_sweep_suits_any_scale():
    scan, cartilage = bonequant.simulate("knee")
    protocol = bonequant.load_protocol("cartilage-mri").adjusted(sweep=True)
    protocol = replace(protocol, sweep=replace(protocol.sweep, levels=(8,), distances=(1,)))
    usual, bright = (
        bonequant.measure(replace(scan, array=scan.array * gain), cartilage, protocol=protocol)
        for gain in (1.0, 16.0)
    )
    assert usual.query("setting != ''")["glcm_contrast"].median() > 0.05
    np.testing.assert_allclose(bright["glcm_contrast"], usual["glcm_contrast"], rtol=1e-6)


def test_a_region_drawn_inside_its_bone_is_in_place_and_a_shifted_one_is_not(real_foot):
    scan, bones = real_foot
    inner = bonequant.analyse(scan, bones, protocol="foot-ct").parts
    named = (replace(one, name=one.name.removesuffix("_trabecular")) for one in inner.segments)
    inner = replace(inner, segments=tuple(one for one in named if "cuboid" in one.name))
    assert not bonequant.measure(scan, inner)["misplaced"].any()
    for axis in range(3):
        moved = changed(bones, lambda labels, axis=axis: np.roll(labels, -10, axis))
        assert bonequant.measure(scan, moved)["misplaced"][:7].all()
