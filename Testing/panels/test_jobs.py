"""What may happen while a job runs, and what a hundred jobs leave behind."""

import gc
import os
import signal
import tempfile

import numpy as np
import psutil
import pytest
import slicer

from bonequant_slicer import process
from host import building
from host.driving import finish, listed, press

SHAPE = (40, 128, 128)
MASK = building.box(SHAPE, (4, 30), (5, 50), (5, 50))


@pytest.fixture
def nodes(scene):
    scan = building.volume((MASK * 100).astype(np.int16))
    return scan, building.segmentation(scan, [("bone", MASK)])


def edit_scan(tab, scan, bones):
    slicer.util.arrayFromVolume(scan)[0] = 1
    slicer.util.arrayFromVolumeModified(scan)


def edit_segment(tab, scan, bones):
    id = bones.GetSegmentation().GetNthSegmentID(0)
    slicer.util.updateSegmentBinaryLabelmapFromArray(np.uint8(~MASK), bones, id, scan)


def kill_worker(tab, scan, bones):
    os.kill(next(one for one in process._workers if one.busy)._process.pid, signal.SIGTERM)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda tab, scan, bones: tab.job.cancel_button.click(), "Cancelled."),
        (lambda tab, scan, bones: slicer.mrmlScene.Clear(), ""),
        (lambda tab, scan, bones: slicer.mrmlScene.RemoveNode(scan), ""),
        (lambda tab, scan, bones: slicer.mrmlScene.RemoveNode(bones), "'regions' was changed"),
        (lambda tab, scan, bones: building.translation((1, 0, 0), scan), "'scan' was changed"),
        (edit_scan, "'scan' was changed"),
        (edit_segment, "'regions' was changed"),
        (kill_worker, "BoneQuant's worker process stopped"),
    ],
    ids=["cancel", "close", "delete scan", "delete regions", "move", "edit", "paint", "kill"],
)
def test_nothing_stale_lands_and_the_next_job_runs(nodes, panel, scene, mishap, message):
    tab = panel.measure
    if mishap is kill_worker:
        process.stop_workers()  # a new worker is slow enough to be caught at work
    tab.job.button.click()
    while not any(one.busy for one in process._workers):
        next(tab.job._task)
    mishap(tab, *nodes)
    assert finish(tab.job, may_fail=True).startswith(message)
    assert not slicer.util.getNodesByClass("vtkMRMLTableNode")

    scene.Clear()
    scan = building.volume((MASK * 70).astype(np.int16))
    tab.inputs.regions.setCurrentNode(building.segmentation(scan, [("bone", MASK)]))
    press(tab.job)
    assert listed(tab.summary.listing.widget)[1] == ["Bone", "70.0"]


def test_renaming_or_hiding_an_input_does_not_stop_a_job(nodes, panel):
    tab = panel.measure
    tab.job.button.click()
    next(tab.job._task)
    nodes[0].SetName("renamed")
    nodes[1].GetDisplayNode().SetVisibility(False)
    nodes[1].CreateClosedSurfaceRepresentation()
    finish(tab.job)
    assert tab.table is not None and tab.job.error is None


def test_a_hundred_jobs_leave_memory_flat_and_nothing_behind(logic, nodes, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    process.stop_workers()
    table = logic.measure(*nodes)
    family = [psutil.Process(), psutil.Process(process._workers[0]._process.pid)]

    def state_after(jobs):
        for _ in range(jobs):
            logic.measure(*nodes, output=table)
        gc.collect()
        children = sorted(child.pid for child in family[0].children(recursive=True))
        kept = building.node_ids(), children, [len(one.open_files()) for one in family]
        return np.array([one.memory_info().rss for one in family]), kept

    memory, kept = state_after(10)
    later_memory, later_kept = state_after(100)
    assert later_kept == kept
    assert (later_memory - memory).max() < 10e6  # the jobs carried 200 MB
    assert not list(tmp_path.iterdir())
