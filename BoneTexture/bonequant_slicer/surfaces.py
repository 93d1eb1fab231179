"""Triangle meshes of the engine's shapes, made a bone at a time so that the window stays live."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import vtk
from slicer.i18n import tr as _
from vtk.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy

from bonequant.image import Array
from bonequant.shapes import Shape
from bonequant_slicer.geometry import FLIP
from bonequant_slicer.staging import fill
from bonequant_slicer.tasks import Status, Task

_OWNER = "shape"  # the point array that says which surface a point of a joined mesh belongs to
_BLUR_VOXELS = 0.8
_LEVEL = 100  # of 255: under a half, so that a thin cortex or cartilage stays closed


@dataclass(frozen=True, eq=False)
class Surface:
    points: Array  # (n, 3), in RAS millimetres
    normals: Array  # (n, 3)
    triangles: Array  # (m, 3) indices of points


def make_surfaces(shapes: Sequence[Shape]) -> Task[list[Surface]]:
    surfaces = []
    for number, shape in enumerate(shapes):
        yield Status(number / len(shapes), _("Drawing the bones"))
        surfaces.append(_surface(shape))
    return surfaces


def joined(surfaces: dict[int, Surface]) -> tuple[Any, Array]:
    """One VTK mesh of numbered surfaces, and the number of each point's surface."""
    mesh, parts = vtk.vtkPolyData(), list(surfaces.values())
    sizes = [len(part.points) for part in parts]
    owners = np.repeat(np.array(list(surfaces), np.int32), sizes)
    if not owners.size:
        return mesh, owners
    starts = np.cumsum([0, *sizes[:-1]])
    triangles = np.concatenate([p.triangles + at for p, at in zip(parts, starts, strict=True)])
    mesh.SetPoints(vtk.vtkPoints())
    mesh.GetPoints().SetData(numpy_to_vtk(np.concatenate([p.points for p in parts]), deep=True))
    mesh.SetPolys(vtk.vtkCellArray())
    mesh.GetPolys().SetData(3, numpy_to_vtkIdTypeArray(triangles.ravel(), deep=True))
    normals = numpy_to_vtk(np.concatenate([part.normals for part in parts]), deep=True)
    normals.SetName("Normals")
    mesh.GetPointData().SetNormals(normals)
    add_point_values(mesh, _OWNER, owners)
    return mesh, owners


def parted(mesh: Any) -> dict[int, Surface]:
    """Undo `joined`."""
    if mesh is None or not mesh.GetNumberOfPoints():
        return {}
    whole = _from_mesh(mesh)
    owners = vtk_to_numpy(mesh.GetPointData().GetArray(_OWNER))
    owner_of_triangle = owners[whole.triangles[:, 0]]
    surfaces = {}
    for number, start, count in zip(
        *np.unique(owners, return_index=True, return_counts=True), strict=True
    ):
        own = slice(start, start + count)
        triangles = whole.triangles[owner_of_triangle == number] - start
        surfaces[int(number)] = Surface(whole.points[own], whole.normals[own], triangles)
    return surfaces


def add_point_values(mesh: Any, name: str, values: Array) -> None:
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    mesh.GetPointData().AddArray(array)


def _surface(shape: Shape) -> Surface:
    rim = 2
    blur = vtk.vtkImageGaussianSmooth()
    blur.SetInputData(fill(vtk.vtkImageData(), np.pad(shape.fill, rim).astype(np.float32)))
    blur.SetStandardDeviation(_BLUR_VOXELS)
    blur.SetRadiusFactor(2.5)
    blur.Update()
    contour = vtk.vtkFlyingEdges3D()
    contour.SetInputConnection(blur.GetOutputPort())
    contour.SetValue(0, min(_LEVEL, blur.GetOutput().GetScalarRange()[1] / 2))
    contour.ComputeScalarsOff()
    contour.Update()
    in_voxels = _from_mesh(contour.GetOutput())  # as column, row, slice

    axes = shape.grid.affine[:3, 2::-1] * FLIP[:, None]
    points = shape.grid.to_world(in_voxels.points[:, ::-1] - rim) * FLIP
    normals = in_voxels.normals @ np.linalg.inv(axes)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    turn = 1 if np.linalg.det(axes) > 0 else -1  # a mirrored grid turns triangles inside out
    triangles = in_voxels.triangles[:, ::turn].copy()
    return Surface(points.astype(np.float32), normals.astype(np.float32), triangles)


def _from_mesh(mesh: Any) -> Surface:
    return Surface(
        vtk_to_numpy(mesh.GetPoints().GetData()),
        vtk_to_numpy(mesh.GetPointData().GetNormals()),
        vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3).astype(np.int64),
    )
