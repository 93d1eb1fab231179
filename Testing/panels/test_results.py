"""What the tabs and the views show of a result, and that it goes when it no longer holds."""

import numpy as np
import pytest
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from bonequant.image import Grid
from bonequant.names import Name
from bonequant.shapes import coarse_shape
from bonequant_slicer.picture import Picture
from bonequant_slicer.samples import load_sample
from bonequant_slicer.surfaces import joined, make_surfaces
from bonequant_slicer.tables import read_table
from bonequant_slicer.tasks import run
from BoneTextureLib.actions.headlines import grouped_notes
from host import building
from host.driving import listed, press, reopen_scene, wait_until
from host.segments import masks


def erase_a_slice(bones, scan):
    mask = next(iter(masks(bones, scan).values())).astype(np.uint8)
    mask[mask.sum(axis=(1, 2)).argmax()] = 0
    id = bones.GetSegmentation().GetNthSegmentID(0)
    slicer.util.updateSegmentBinaryLabelmapFromArray(mask, bones, id, scan)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_surface_lies_where_its_mask_does_and_faces_outwards(mirrored):
    grid = Grid.aligned((120, 130, 140), (0.3, 0.3, -0.3 if mirrored else 0.3), (10, 20, 30))
    centre = grid.to_world((60, 60, 70))
    points = grid.to_world(np.moveaxis(np.indices(grid.shape), 0, -1))
    shape = coarse_shape("ball", np.linalg.norm(points - centre, axis=-1) < 15, grid)
    (surface,) = run(make_surfaces([shape]))
    outwards = surface.points - centre * (-1, -1, 1)
    assert shape.fill.size < 400_000 and shape.centre == pytest.approx(centre, abs=0.6)
    assert np.linalg.norm(outwards, axis=1) == pytest.approx(15, abs=0.4)
    assert ((outwards * surface.normals).sum(axis=1) > 14).all()
    a, b, c = np.moveaxis(outwards[surface.triangles], 1, 0)
    assert (np.cross(a, b) * c).sum() / 6 == pytest.approx(4 / 3 * np.pi * 15**3, rel=0.04)
    assert joined({3: surface})[0].GetNumberOfPolys() == len(surface.triangles)


def test_a_result_is_shown_over_its_own_scan_with_each_bone_in_its_values_colour(panel, scene):
    layers, view = map(scene.AddNewNodeByClass, ("vtkMRMLSliceCompositeNode", "vtkMRMLSliceNode"))
    (foot, bones), (knee, cartilage) = load_sample("foot"), load_sample("knee")
    slicer.util.setSliceViewerLayers(background=knee)
    tab = panel.measure
    tab.protocol.value = "foot-ct"
    tab.enter()
    press(tab.job)
    assert layers.GetBackgroundVolumeID() == foot.GetID() and not cartilage.GetDisplayVisibility()
    rows = read_table(tab.table).rows()
    means = {row["region"]: row["mean"] for row in rows if row["part"] == "trabecular"}
    shown = listed(tab.summary.listing.widget)
    assert shown[0] == ["Mean attenuation (HU), trabecular"]
    mesh = Picture.of(tab.table).nodes[1].GetPolyData()
    colours = np.unique(vtk_to_numpy(mesh.GetPointData().GetArray("value")))
    assert colours == pytest.approx(sorted(filter(None, means.values())))

    tab.summary.listing.widget.cellClicked(shown.index(["Cuboid", f"{means['cuboid']:.0f}"]), 1)
    to_index = vtk.vtkMatrix4x4()
    foot.GetRASToIJKMatrix(to_index)
    middle = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())[:, 3]
    assert masks(bones, foot)["cuboid_right"][
        *np.rint(to_index.MultiplyPoint(middle)[2::-1]).astype(int)
    ]


def test_values_go_once_their_segments_are_edited_and_do_not_return_with_the_scene(panel, tmp_path):
    scan, bones = load_sample("foot")
    tab = panel.measure
    tab.enter()
    press(tab.job)
    reopen_scene(tmp_path / "fresh.mrb")
    assert tab.results.visible and Picture.of(tab.table)
    table, (scan, bones) = tab.table, tab.inputs.nodes
    erase_a_slice(bones, scan)
    wait_until(lambda: not tab.results.visible, 5)
    assert "Measure again" in tab.job.message.text and not Picture.of(table)
    reopen_scene(tmp_path / "outdated.mrb")
    assert not tab.results.visible


@pytest.mark.parametrize("what", ["bones", "regions", "case", "units", "scan"])
def test_a_verdict_goes_when_anything_that_it_was_made_from_changes(panel, what):
    scan, bones = load_sample("foot")
    tab = panel.classify
    tab.model.value = "foot-thresholds"
    panel.show(tab)
    assert tab.describing.running and tab.job.button.enabled
    press(tab.job)
    tab.follow_scene()
    assert tab.results.visible and slicer.util.getNodes("*values in 3D")
    {
        "bones": lambda: erase_a_slice(bones, scan),
        "regions": lambda: tab.inputs.regions.setCurrentNodeID(""),
        "case": lambda: tab.case.editors["exclude"].widget.setText("talus"),
        "units": lambda: tab.inputs.units_box.setCurrentIndex(1),
        "scan": lambda: building.translation((0, 0, 5), scan),
    }[what]()
    wait_until(lambda: not tab.results.visible, 5)
    assert not slicer.util.getNodes("*values in 3D")


def test_a_picture_is_never_measured(panel, logic):
    scan, bones = load_sample("foot")
    picture = Picture.of(logic.measure(scan, bones, show=True))
    with pytest.raises(ValueError, match="only a picture"):
        logic.measure(scan, picture.nodes[1])


def test_a_note_is_said_once_and_names_its_sides():
    cut, metal = "Cut by the scan's edge", "Holds metal"
    remarks = {
        Name("talus", "right", "trabecular"): [cut, "Everywhere."],
        Name("talus", "left", "trabecular"): [cut, "Everywhere."],
        Name("hip", "left", "ar"): [metal, "Everywhere."],
    }
    assert grouped_notes(remarks) == [
        "Everywhere.",
        "Cut by the scan's edge (right and left talus).",
        "Holds metal (left acetabular roof).",
    ]
