"""Scanco's AIM and ISQ files, through aimio-py."""

import re
from collections.abc import Callable
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import py_aimio

from bonequant.image import Array, Grid, Image
from bonequant.io.formats import damaged, ending, reading, stem
from bonequant.io.privacy import FROM_SCANNER, pseudonym
from bonequant.io.values import NATIVE, with_calibration
from bonequant.io.volume import Volume
from bonequant.settings.errors import InputError
from bonequant.settings.limits import MAX_SETTINGS_BYTES, check_voxels
from bonequant.settings.scanco import ScancoCalibration
from bonequant.settings.units import Units

MASK_VALUE = 127  # what Scanco's software takes as inside
_LOG_NAMES = {
    "mu_scaling": "Mu_Scaling",
    "slope": "Density: slope",
    "intercept": "Density: intercept",
    "mu_water": "HU: mu water",
}
_ISQ_NAMES = ("mu_scaling", "rescale_slope", "rescale_intercept", "mu_water")
_CHAR, _SHORT, _FLOAT = 0x10001, 0x20002, 0x1A0004  # AIM's uncompressed types
_BYTES_PER_VOXEL = {_CHAR: 1, _SHORT: 2, _FLOAT: 4}
_TYPE_AT = {"020": 40, "030": 68}  # the byte at which each version states its type


def read_scanco_grid(path: Path) -> Grid:
    return _grid(_info(path), path)


def read_scanco_identity(path: Path) -> tuple[str, str]:
    """The patient's name in the header, and a text that is unique to this scan."""
    return _identity(_info(path))


def scanco_case_name(path: Path, patient: str, seed: str) -> str:
    """The scanner numbers its files, as in C0001234. Any other name may be the patient's."""
    serial = re.fullmatch(r"[A-Za-z]\d{7}", stem(path))
    return stem(path) if serial or not patient else pseudonym("case", seed)


def read_scanco_labels(path: Path) -> Volume:
    array, grid, _ = _read(path)
    return Volume(array, grid)


def read_scanco(path: Path, calibration: ScancoCalibration | None = None) -> Image:
    """A scan in HU with its density line, or in native numbers if it has no calibration."""
    array, grid, meta = _read(path)
    volts = meta.get("energy") or _log(meta).get("Energy [V]")
    image = Image(
        array,
        grid,
        units=Units.ARBITRARY,
        kvp=volts / 1000 if isinstance(volts, int | float) and volts > 0 else None,
        name=scanco_case_name(path, *_identity(meta)),
        header={"modality": "CT", "manufacturer": "Scanco", **NATIVE, **FROM_SCANNER},
    )
    if array.dtype == np.int8:  # a mask keeps its scan's log, but not its meaning
        return Image(array, grid, Units.ARBITRARY, image.kvp, name=image.name)
    calibration = calibration or _calibration(meta)
    return with_calibration(image, calibration) if calibration else image


def _read(path: Path) -> tuple[Array, Grid, dict[str, Any]]:
    meta = _info(path)
    grid = _grid(meta, path)
    voxel_bytes = 2 if ending(path) == "isq" else _BYTES_PER_VOXEL.get(meta["aim_type"], 0)
    start, count = meta.get("byte_offset") or meta["data_offset"], prod(grid.shape)
    if path.stat().st_size < start + voxel_bytes * count:
        raise damaged(path, "it ends before its last voxel")
    if voxel_bytes == 4:  # aimio-py reads no floats
        return np.fromfile(path, "<f4", count, offset=start).reshape(grid.shape), grid, meta
    if voxel_bytes == 2:
        # aimio-py leaves the last voxels of some ISQs unset, and holds a scan in memory twice.
        return np.fromfile(path, "<i2", count, offset=start).reshape(grid.shape), grid, meta
    return _call(py_aimio.read_image, path)[0], grid, meta


def _info(path: Path) -> dict[str, Any]:
    """aimio-py refuses a header that announces floats, so it is shown one of 16-bit numbers."""
    with reading(path), path.open("rb") as file:
        start = file.read(MAX_SETTINGS_BYTES)
    floats = _FLOAT.to_bytes(4, "little")
    if start[_TYPE_AT["020"] :].startswith(floats) and not start.startswith(b"AIMDATA"):
        raise InputError(f"{path.name} holds VAX floats, which cannot be read. Save it as 'short'.")
    if not (start.startswith(b"AIMDATA_V030") and start[_TYPE_AT["030"] :].startswith(floats)):
        return dict(_call(py_aimio.image_info, path))
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_bytes(start.replace(floats, _SHORT.to_bytes(4, "little"), 1))
        return dict(_call(py_aimio.image_info, copy)) | {"aim_type": _FLOAT}


def _call(function: Callable[..., Any], path: Path) -> Any:
    with reading(path):
        try:
            return function(str(path), ending(path))
        except UnicodeDecodeError as error:
            text = bytes(error.object)
        # aimio-py fails on a header with a name such as Müller, which VMS stores as Latin-1.
        with TemporaryDirectory() as folder:
            with path.open("rb") as file:
                content = file.read(MAX_SETTINGS_BYTES if function is py_aimio.image_info else -1)
            copy = Path(folder, "scan")
            copy.write_bytes(content.replace(text, re.sub(rb"[\x80-\xff]", b"?", text), 1))
            return function(str(copy), ending(path))


def _grid(meta: dict[str, Any], path: Path) -> Grid:
    shape = tuple(meta["dimensions"][::-1])
    if min(shape) < 1:
        raise damaged(path, "its header gives no size")
    check_voxels(shape, path.name)
    spacing = np.array(meta["spacing"]) / (1000 if ending(path) == "isq" else 1)  # ISQ uses µm
    # The position counts voxels from the corner of the ISQ to the array's first voxel. The
    # offset only marks a border within the array.
    return Grid.aligned(shape, spacing[::-1], spacing * meta.get("position", 0))


def _log(meta: dict[str, Any]) -> dict[str, Any]:
    return py_aimio.log_to_dict(meta.get("processing_log", ""))


def _identity(meta: dict[str, Any]) -> tuple[str, str]:
    logged = re.search(r"^Patient Name(.*)", meta.get("processing_log", ""), re.MULTILINE)
    patient = meta.get("name") or (logged[1] if logged else "")
    facts = ("processing_log", "position", "dimensions", "creation_date", "index_measurement")
    return patient.replace("?", " ").strip(" \0"), str([meta.get(fact) for fact in facts])


def _calibration(meta: dict[str, Any]) -> ScancoCalibration | None:
    log = _log(meta)
    # A log whose last step left other values than attenuation no longer describes the voxels.
    if not re.search("atten|unknown", str(log.get("Parameter name", "unknown")), re.IGNORECASE):
        return None
    found: dict[str, Any] = {
        name: meta.get(in_isq, log.get(in_log))
        for (name, in_log), in_isq in zip(_LOG_NAMES.items(), _ISQ_NAMES, strict=True)
    }
    if not all(isinstance(value, int | float) for value in found.values()):
        return None
    usable = found["mu_scaling"] > 1 and found["mu_water"] > 0 and found["slope"] > 0
    return ScancoCalibration(**found) if usable else None


def write_aim_mask(mask: Array, grid: Grid, path: Path) -> None:
    position = np.rint(grid.affine[:3, 3] / grid.spacing[::-1])
    if not grid.matches(Grid.aligned(grid.shape, grid.spacing, position * grid.spacing[::-1])):
        raise InputError(
            "AIM holds only volumes on the scanner's own voxel grid, and this one is rotated, "
            "flipped or shifted by part of a voxel. Save it as .seg.nrrd."
        )
    meta = {
        "position": position.astype(int).tolist(),
        # The file holds whole nanometres, and aimio-py truncates.
        "element_size": (grid.spacing[::-1] + 0.5e-6).tolist(),
        "processing_log": {"Created by": "BoneQuant"},
    }
    try:
        py_aimio.write_aim(str(path), np.multiply(mask, MASK_VALUE, dtype=np.int8), meta)
    except RuntimeError as error:
        raise OSError(str(error)) from error
