"""Getting scans into the application as users do, and asking what its views show."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import slicer
import vtk
from DICOMLib import DICOMUtils

import bonequant
from application.driving import settle
from bonequant_slicer.installer import package_folders
from bonequant_slicer.tables import read_table


def load_dicom(folder):
    """Import a folder of one series in the DICOM module, and load it."""
    slicer.util.selectModule("DICOM")
    slicer.dicomDatabase.initializeDatabase()  # inside.py has opened a temporary one
    DICOMUtils.importDicom(str(folder), slicer.dicomDatabase)
    (patient,) = slicer.dicomDatabase.patients()
    DICOMUtils.loadPatientByUID(patient)
    return slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")[-1]


def by_command_line(*arguments):
    """The rows that `bonequant ARGUMENTS -o TABLE` writes, run on the installed packages."""
    engine = str(Path(bonequant.__file__).parents[1])
    code = (
        f"import sys; sys.path.insert(0, {engine!r}); from bonequant.worker.start import isolate;"
        f"isolate({list(map(str, package_folders('torch')))!r});"
        "from bonequant.cli.main import main; main()"
    )
    python = shutil.which("PythonSlicer") or sys.executable
    subprocess.run([python, "-c", code, *map(str, arguments), "-o", "command.csv"], check=True)
    with Path("command.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def expect_same_table(node, rows):
    """But for the case's name, which Slicer takes from the series."""
    ours = read_table(node).rows()
    assert [list(row) for row in ours] == [list(row) for row in rows]
    for mine, theirs in zip(ours, rows, strict=True):
        for column, value in mine.items():
            if isinstance(value, float):
                assert np.isclose(value, float(theirs[column]), 1e-6, 1e-9), (column, mine, theirs)
            elif column != "case":
                assert ("" if value is None else str(value)) == theirs[column], (column, value)


def every_table():
    nodes = slicer.util.getNodesByClass("vtkMRMLTableNode")
    return {node.GetName(): read_table(node) for node in nodes}


def reopen_scene():
    assert slicer.util.saveScene(str(Path("scene.mrb").resolve()))
    slicer.mrmlScene.Clear()
    slicer.util.loadScene(str(Path("scene.mrb").resolve()))
    settle()


def layers():
    """The background and foreground volumes of the three slice views."""
    views = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    (shown,) = {(view.GetBackgroundVolumeID(), view.GetForegroundVolumeID()) for view in views}
    return tuple(id and slicer.mrmlScene.GetNodeByID(id) for id in shown)


def crossing():
    """The point in which the three slices meet, in RAS."""
    views = slicer.util.getNodesByClass("vtkMRMLSliceNode")
    frames = [slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS()) for view in views]
    normals = np.array([frame[:3, 2] for frame in frames])
    return np.linalg.solve(normals, [frame[:3, 2] @ frame[:3, 3] for frame in frames])


def segment_at(point, segmentation, scan):
    """The names of the segments that hold a point."""
    matrix = vtk.vtkMatrix4x4()
    scan.GetRASToIJKMatrix(matrix)
    index = tuple(np.rint(matrix.MultiplyPoint([*point, 1])[2::-1]).astype(int))
    segments = segmentation.GetSegmentation()
    return [
        segments.GetSegment(id).GetName()
        for id in segments.GetSegmentIDs()
        if not segments.GetSegment(id).GetName().startswith("bone_")
        and slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, id, scan)[index]
    ]


def legends(view):
    """The titles of the colour legends that are drawn in "Red" or another slice view, or "3D"."""
    manager = slicer.app.layoutManager()
    drawn = (
        manager.threeDWidget(0).threeDView()
        if view == "3D"
        else manager.sliceWidget(view).sliceView()
    )
    drawn.forceRender()
    props = (p for renderer in drawn.renderWindow().GetRenderers() for p in renderer.GetViewProps())
    bars = (prop for prop in props if prop.IsA("vtkScalarBarActor") and prop.GetVisibility())
    return [" ".join(bar.GetTitle().split()) for bar in bars]


def triangles_in_3d():
    models = slicer.util.getNodesByClass("vtkMRMLModelNode")
    shown = (m for m in models if m.GetDisplayVisibility() and not m.GetHideFromEditors())
    return sum(model.GetMesh().GetNumberOfPolys() for model in shown if model.GetMesh())
