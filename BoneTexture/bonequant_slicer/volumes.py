"""Volume nodes to and from the engine's images."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from bonequant.image import Image
from bonequant.io.lengths import stated_unit_mm
from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain, to_plain
from bonequant.settings.units import Calibration, Units
from bonequant_slicer.geometry import grid_of, matrix_of, voxels, warp, world_grid
from bonequant_slicer.staging import fill
from bonequant_slicer.tasks import Task

UNITS, KVP = "BoneQuant.Units", "BoneQuant.KVP"
CALIBRATION, HEADER = "BoneQuant.Calibration", "BoneQuant.Header"
WARPED = "warped"  # in the header of an image that a non-linear transform resampled

_UCUM = {Units.HU: ("[hnsf'U]", "Hounsfield unit"), Units.MGHA: ("mg/cm3", "mg HA/cm3")}


def require(node: Any, classes: tuple[str, ...], what: str) -> None:
    """Refuse anything but a node of the scene that has one of these classes."""
    if node is None:
        raise InputError(_("Choose {what} first.").format(what=what))
    if not isinstance(node, slicer.vtkMRMLNode) or not any(map(node.IsA, classes)):
        given = type(node).__name__
        raise InputError(_("Give {what}, not a {given}.").format(what=what, given=given))
    if node.GetScene() is None:
        raise InputError(_("'{name}' is no longer in the scene.").format(name=node.GetName()))


def read_volume(node: Any, units: Units | str | None = None) -> Task[Image]:
    """The scan in world coordinates. Unless it is warped, its array is a view of the node's.

    `units` names the units of a scan that states none.
    """
    require(node, ("vtkMRMLScalarVolumeNode",), _("a scan"))
    array, grid = stored_voxels(node)
    _require_millimetres(node)
    placed, exact = world_grid(grid, node)
    image = _described(Image(array, placed, name=node.GetName()), node)
    if not exact:
        array, placed = yield from warp(array, grid, node, placed, np.nan)
        image = replace(image, array=array, grid=placed, header={**image.header, WARPED: "yes"})
    if units and image.units is None:
        return replace(image, units=from_plain(Units, units, "units"))
    return image


def _require_millimetres(node: Any) -> None:
    """Slicer takes a NRRD's microns for millimetres. A voxel size that the user has set stays."""
    storage = node.GetStorageNode()
    path = Path(storage.GetFileName() or "") if storage else Path()
    if not path.is_file() or (unit := stated_unit_mm(path)) == 1:
        return
    from bonequant.io.itk import read_itk_grid

    true = read_itk_grid(path).spacing[::-1]
    if np.allclose(node.GetSpacing(), true / unit):
        message = _(
            "The file of '{name}' does not count in millimetres, which Slicer overlooks. In the "
            "Volumes module, set its image spacing to {spacing} mm before you segment it."
        )
        spacing = ", ".join(f"{mm:.6g}" for mm in true)
        raise InputError(message.format(name=node.GetName(), spacing=spacing))


def stored_voxels(node: Any) -> tuple[Any, Any]:
    """A volume's voxels and grid, before any transform."""
    data = node.GetImageData()
    if data is None or data.GetPointData().GetScalars() is None or not data.GetNumberOfPoints():
        raise InputError(_("'{name}' holds no voxels.").format(name=node.GetName()))
    if data.GetNumberOfScalarComponents() != 1:
        message = _("'{name}' is a colour or vector image. Choose a scan of grey values.")
        raise InputError(message.format(name=node.GetName()))
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return voxels(data), grid_of(data, matrix)


def add_volume(image: Image, name: str | None = None, node: Any = None) -> Any:
    """Put an image into a new volume node, or into `node`."""
    if node is None:
        unique = slicer.mrmlScene.GenerateUniqueName(name or image.name)
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", unique)
    with slicer.util.NodeModify(node):
        node.SetIJKToRASMatrix(matrix_of(image.grid))
        node.SetAndObserveImageData(fill(vtk.vtkImageData(), image.array))
        describe_volume(node, image)
    node.CreateDefaultDisplayNodes()
    return node


def describe_volume(node: Any, image: Image) -> None:
    """Keep an image's units, kVp, calibration and header with the node, and so with the scene."""
    node.SetAttribute(UNITS, image.units and image.units.value)
    node.SetAttribute(KVP, None if image.kvp is None else repr(float(image.kvp)))
    node.SetAttribute(HEADER, json.dumps(dict(image.header)) if image.header else None)
    set_calibration(node, image.calibration)
    if image.units in _UCUM:
        code, meaning = _UCUM[image.units]
        entry = slicer.vtkCodedEntry()
        entry.SetValueSchemeMeaning(code, "UCUM", meaning)
        node.SetVoxelValueUnits(entry)


def set_calibration(node: Any, calibration: Calibration | None) -> None:
    node.SetAttribute(CALIBRATION, calibration and json.dumps(to_plain(calibration)))


def calibration_of(node: Any) -> Calibration | None:
    stored = node.GetAttribute(CALIBRATION)
    return from_plain(Calibration, json.loads(stored), CALIBRATION) if stored else None


def _described(image: Image, node: Any) -> Image:
    _keep_dicom_facts(node)
    header = json.loads(node.GetAttribute(HEADER) or "{}")
    kvp = node.GetAttribute(KVP)
    try:
        volts = float(kvp) if kvp else None
    except ValueError:
        raise InputError(_("The scan's kVp, '{kvp}', is not a number.").format(kvp=kvp)) from None
    units = _units(node, header)
    return replace(image, units=units, kvp=volts, calibration=calibration_of(node), header=header)


def _units(node: Any, header: dict[str, str]) -> Units | None:
    if stated := node.GetAttribute(UNITS):
        return from_plain(Units, stated, UNITS)
    # Slicer calls every CT's values HU. Where the engine has read the header, it knows better.
    entry = None if "modality" in header else node.GetVoxelValueUnits()
    return Units.HU if entry and entry.GetCodeValue() == _UCUM[Units.HU][0] else None


def _keep_dicom_facts(node: Any) -> None:
    """Describe a volume from Slicer's DICOM database as the command line would describe its files.

    The database cannot look into the sequences of Enhanced CT, so the engine reads one header.
    The facts are kept with the node, since a saved scene may be opened without the database.
    """
    instances = (node.GetAttribute("DICOM.instanceUIDs") or "").split()
    database = getattr(slicer, "dicomDatabase", None)
    if node.GetAttribute(HEADER) or not (instances and database and database.isOpen):
        return
    from bonequant.io.dicom_series import series_of_file

    file = Path(database.fileForInstance(instances[0]))
    if not file.is_file() or (series := series_of_file(file)) is None:
        return
    facts = {UNITS: series.units and series.units.value, KVP: series.kvp and repr(series.kvp)}
    for name, value in (facts | {HEADER: json.dumps(series.scanner)}).items():
        if value and not node.GetAttribute(name):
            node.SetAttribute(name, value)
