"""Regions that are awkward in geometry or content still give the right value."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from bonequant import Case, Grid, Image, InputError, Regions, Units, measure
from bonequant.regions import Layer, Segment

GRID = Grid.aligned((20, 30, 40), (2.0, 0.7, 0.7), origin=(5, -7, 11))
BLOCK = np.s_[4:12, 6:20, 9:30]
FEATURES = ["voxels", "volume_mm3", "mean", "std", "glcm_contrast", "glcm_joint_entropy"]


def scan(units=Units.HU):
    values = np.random.default_rng(0).normal(200, 80, GRID.shape).astype(np.int16)
    return Image(values, GRID, units)


def block(box=BLOCK, grid=GRID):
    labels = np.zeros(grid.shape, np.uint8)
    labels[box] = 1
    return labels


def one(labels, grid=GRID, name="talus", image=None):
    return measure(image or scan(), Regions.from_labels(labels, grid, {1: name})).iloc[0]


def layered(**boxes):
    layers = tuple(Layer(block(box), GRID) for box in boxes.values())
    return Regions(layers, tuple(Segment(name, n, 1) for n, name in enumerate(boxes)))


@given(order=st.permutations([0, 1, 2]), flips=st.tuples(*[st.sampled_from([1, -1])] * 3))
def test_a_mask_stored_in_another_axis_order_gives_the_same_values(order, flips):
    turned = tuple(slice(None, None, step) for step in flips)
    grid = GRID.crop(turned)
    grid = Grid(np.take(grid.shape, order), grid.affine[:, [*order, 3]])
    stored = block()[turned].transpose(order).copy()
    assert list(one(stored, grid)[FEATURES]) == list(one(block())[FEATURES])


def test_an_origin_that_is_off_by_rounding_changes_nothing():
    nudged = Grid.aligned(GRID.shape, GRID.spacing, origin=(5.0001, -7.0001, 11.0001))
    assert list(one(block(), nudged)[FEATURES]) == list(one(block())[FEATURES])


def test_a_cropped_mask_lands_in_its_place():
    row = one(block()[BLOCK], GRID.crop(BLOCK))
    assert row["mean"] == pytest.approx(scan().array[BLOCK].mean())
    assert not row["cut_by_edge"]


def test_a_finer_mask_is_resampled_to_the_scan():
    affine = GRID.affine @ np.vstack([np.c_[np.eye(3) / 2, [-0.25] * 3], [0, 0, 0, 1]])
    fine = np.kron(block(), np.ones((2, 2, 2), np.uint8))
    assert list(one(fine, Grid(fine.shape, affine))[FEATURES]) == list(one(block())[FEATURES])


def test_an_oblique_mask_keeps_its_volume_and_place():
    affine = np.eye(4)
    affine[:3, :3] = 0.25 * Rotation.from_euler("xyz", [20, 35, 50], degrees=True).as_matrix()
    centre = GRID.to_world([10, 15, 20])
    affine[:3, 3] = centre - affine[:3, :3] @ [32, 32, 32]
    ball = (np.linalg.norm(np.indices((65,) * 3) - 32, axis=0) < 30).astype(np.uint8)
    columns = Image(np.indices(GRID.shape)[2].astype(np.float32), GRID)
    row = one(ball, Grid(ball.shape, affine), image=columns)
    assert row["volume_mm3"] == pytest.approx(4 / 3 * np.pi * 7.5**3, rel=0.03)
    assert row["mean"] == pytest.approx(20, abs=0.05)


def shifted(slices):
    return Grid.aligned(GRID.shape, GRID.spacing, GRID.to_world([slices, 0, 0]))


def test_a_region_half_outside_is_measured_and_noted():
    row = one(block(), shifted(12))
    assert row["mean"] == pytest.approx(scan().array[16:, 6:20, 9:30].mean())
    assert row["cut_by_edge"]
    assert "edge" in row["note"]


def test_a_region_wholly_outside_is_empty_with_the_reason():
    row = one(block(), shifted(40))
    assert np.isnan(row["mean"])
    assert "outside the scan" in row["note"]


def test_a_region_that_the_reconstructed_circle_cuts_is_noted():
    image = scan()
    image.array[:, :, :9] = -3024
    assert one(block(), image=image)["cut_by_edge"]


def test_an_empty_segment_keeps_its_row():
    row = one(block() * 0)
    assert row["voxels"] == 0
    assert np.isnan(row["mean"])
    assert row["note"] == "The segment is empty"


def test_a_nested_segment_and_its_host_both_count_in_full():
    table = measure(scan(), layered(outer=BLOCK, inner=np.s_[5:7, 8:10, 10:12]))
    assert list(table["voxels"]) == [8 * 14 * 21, 8]


def test_segments_that_share_a_layer_keep_their_own_values():
    labels = block() + 2 * block(np.s_[13:16, 6:20, 9:30])
    image = Image(np.choose(labels, [0, 100, 300]).astype(np.int16), GRID)
    table = measure(image, Regions.from_labels(labels, GRID, {1: "a", 2: "b"}))
    assert list(table["mean"]) == [100, 300]


def test_namesakes_can_be_told_apart():
    table = measure(scan(), layered(**{"talus_left": BLOCK, "Left Talus": np.s_[1:3, 1:3, 1:3]}))
    assert list(table["region"]) == ["talus #1", "talus #2"]


def test_an_excluded_bone_is_empty_and_a_mistyped_one_is_refused():
    regions = layered(talus_left=BLOCK, talus_right=BLOCK)
    table = measure(scan(), regions, case=Case(exclude=("Left talus", "cuboid")))
    assert list(table["mean"].isna()) == [True, False]
    with pytest.raises(InputError, match="tallus"):
        measure(scan(), regions, case=Case(exclude=("tallus",)))


def test_a_screw_that_the_outline_avoids_is_still_flagged():
    image, labels = scan(), block()
    screw = np.s_[6:9, 10:13, 9:25]
    image.array[screw], labels[screw] = 3071, 0
    assert one(labels, image=image)["metal"]
    assert not one(labels, image=replace(image, units=Units.ARBITRARY))["metal"]


def test_one_wild_voxel_is_not_metal():
    image = scan()
    image.array[6, 10, 10] = 32767
    assert not one(block(), image=image)["metal"]


def test_the_real_implant_is_flagged_and_its_neighbour_is_not(data):
    folder = data / "ct-totalseg"
    table = measure(folder / "example_ct.nii.gz", folder / "example_seg_fast_force_split.nii.gz")
    metal = table.set_index(["region", "side"])["metal"]
    assert metal["femur", "left"]
    assert not metal[[("femur", "right"), ("hip", "right"), ("sacrum", "")]].any()
