import numpy as np
import pytest
import slicer
from vtk.util.numpy_support import vtk_to_numpy

from bonequant.api.files import read_table, write_image, write_regions
from bonequant.image import Grid, Image
from bonequant.regions import Regions
from bonequant.settings.batch import BatchSettings
from bonequant.settings.errors import Cancelled
from bonequant_slicer import installer
from BoneTextureLib.tabs import maps
from host import building
from host.driving import finish, listed, press

SHAPE = (12, 20, 20)
MASK = building.box(SHAPE, (2, 10), (5, 15), (5, 15))


def test_a_map_lies_on_its_scan_with_a_legend_and_is_clear_outside(panel, scene):
    ramp = np.broadcast_to(np.arange(20) * 10, SHAPE).astype(np.int16)
    scan = building.volume(ramp, (0.5, 0.5, 2), (10, 20, 30))
    mask = MASK.copy()
    mask[2, 5, 5] = False
    building.segmentation(scan, [("bone", mask)])
    view = scene.AddNewNodeByClass("vtkMRMLSliceCompositeNode")
    panel.show(panel.maps)
    panel.maps.feature.setCurrentText("Local mean")
    assert press(panel.maps.job).startswith("The views show: Local mean")

    node = slicer.util.getNode("scan mean")
    values = slicer.util.arrayFromVolume(node)
    assert node.GetOrigin() == pytest.approx((12.5, 22.5, 34))
    assert values[4, 5, 4] == pytest.approx(90) and np.isnan(values[0, 0, 0])
    assert view.GetForegroundVolumeID() == node.GetID()
    assert node.GetDisplayNode().GetColorNode().GetID().endswith("Viridis.txt")
    legend = slicer.modules.colors.logic().GetColorLegendDisplayNode(node)
    assert "mean" in legend.GetTitleText().lower()

    shown = node.GetDisplayNode().GetOutputImageDataConnection().GetProducer()
    shown.Update()
    opacity = vtk_to_numpy(shown.GetOutput().GetPointData().GetScalars())[:, 3]
    assert np.array_equal(opacity > 0, ~np.isnan(values).ravel())


def test_a_large_map_waits_for_a_second_press(panel, monkeypatch):
    building.volume((MASK * 100).astype(np.int16))
    monkeypatch.setattr(maps, "_ASK_ABOVE_MB", 0)
    assert "large map" in press(panel.maps.job)
    assert len(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")) == 1
    assert press(panel.maps.job).startswith("The views show: GLCM contrast.")


def test_a_batch_is_listed_run_corrected_and_run_again(panel, dialogs, tmp_path):
    grid, scans = Grid.aligned(SHAPE), tmp_path / "Müller 骨"
    for name, value in (("a", 100), ("b", 300), ("c", 500)):
        write_image(Image((MASK * value).astype(np.int16), grid), scans / f"{name}.nrrd")
        write_regions(
            Regions.from_labels(MASK.view(np.uint8), grid, {1: "talus"}), scans / f"{name}.seg.nrrd"
        )
    (scans / "c.nrrd").write_bytes((scans / "c.nrrd").read_bytes()[:200])
    tab = panel.batch
    panel.show(tab)
    tab.source.currentPath, tab.output.currentPath = str(scans), str(tmp_path / "out")
    tab.settings.editors["workers"].value = "1"
    press(tab.job)
    assert listed(tab.plan.widget)[0] == ["a\na.nrrd + a.seg.nrrd"]
    assert tab.job.button.text == "Run 3 cases" and not (tmp_path / "out").exists()
    assert press(tab.job).startswith("2 measured (0 of them earlier), 1 failed")
    queue = tab.queue
    failed, *others = listed(queue.listing.widget)
    assert failed[0].startswith("c\nc.nrrd is damaged") and failed[1] == "Failed"
    assert others == [["a", "Measured"], ["b", "Measured"]]

    queue.listing.widget.cellClicked(1, 0)
    finish(queue.job)
    press(queue.job, queue.accept)
    assert listed(queue.listing.widget)[1] == ["a", "Accepted"]
    assert not slicer.util.getNodes("a")  # reviewed cases do not pile up in the memory
    scan, bones = slicer.util.getNode("b"), slicer.util.getNode("b regions")
    wider = building.box(SHAPE, (2, 10), (0, 20), (5, 15)).astype(np.uint8)
    id = bones.GetSegmentation().GetNthSegmentID(0)
    slicer.util.updateSegmentBinaryLabelmapFromArray(wider, bones, id, scan)
    assert "Save the correction first" in press(queue.job, queue.accept, may_fail=True)
    press(queue.job, queue.save)
    assert listed(queue.listing.widget)[2][1] == "Waiting" and not queue.accept.enabled
    assert press(tab.job).startswith("2 measured (1 of them earlier)")
    assert read_table(tmp_path / "out" / "features.csv")["mean"].tolist() == [100, 150]

    press(queue.job, queue.report)
    assert dialogs == [str(tmp_path / "out" / "report.html")]
    press(queue.job, queue.train)
    assert panel.train.table.table == str(tmp_path / "out" / "features.csv")


def test_a_batch_asks_for_torch_only_when_its_protocol_will_segment(logic, tmp_path, monkeypatch):
    def without_torch(part):
        if part == "torch":
            raise Cancelled
        yield None

    monkeypatch.setattr(installer, "install_steps", without_torch)
    grid, settings = Grid.aligned(SHAPE), BatchSettings(protocol="foot-ct", workers=1)
    write_image(Image(np.where(MASK, 300, -1000).astype(np.int16), grid), tmp_path / "in/a.nrrd")
    with pytest.raises(Cancelled):
        logic.run_batch(tmp_path / "in", tmp_path / "out", settings)
    talus = Regions.from_labels(MASK.view(np.uint8), grid, {1: "talus"})
    write_regions(talus, tmp_path / "in/a.seg.nrrd")
    assert logic.run_batch(tmp_path / "in", tmp_path / "out", settings).measured == 1
