"""Reading one DICOM series as a scan."""

import warnings
from itertools import groupby
from pathlib import Path

import numpy as np
from pydicom.uid import ImplicitVRLittleEndian, RLELossless

from bonequant.image import EVEN_SLICES_TOLERANCE, Array, Grid, Image
from bonequant.io.dicom_series import Frame, Series, choose_series, find_series, read_dataset
from bonequant.io.formats import damaged, reading, visible_files
from bonequant.io.privacy import pseudonym
from bonequant.io.values import rescale
from bonequant.settings.errors import InputError
from bonequant.settings.limits import check_voxels
from bonequant.settings.progress import Progress, silent


def series_at(path: Path, rule: str | None) -> Series:
    """A series in a folder or below it. A file stands for its own, unless a number is given."""
    if path.is_dir():
        return choose_series(find_series(visible_files(path, "**/*")), rule)
    volumes = find_series(visible_files(path.parent))
    own = [series for series in volumes if any(frame.path == path for frame in series.frames)]
    if not own:
        raise InputError(
            f"{path.name} is not a scan that can be read. "
            "Give a DICOM folder, or a NIfTI, NRRD, MetaImage, AIM or ISQ file."
        )
    numbered = [at for at in volumes if (at.study, at.number) == (own[0].study, rule)]
    return choose_series(numbered or own, rule)


def read_dicom(path: Path, rule: str | None, progress: Progress = silent) -> Image:
    return read_series(series_at(path, rule), progress)


def read_series(series: Series, progress: Progress = silent) -> Image:
    if series.faults:
        raise InputError(series.faults[0])
    check_voxels((len(series.frames), *series.shape), f"Series {series.number}")
    frames = sorted(series.frames, key=lambda frame: frame.position @ series.normal)
    grid = _grid(series, frames)
    return Image(
        _read_frames(frames, grid, progress),
        grid,
        units=series.units,
        kvp=series.kvp,
        name=pseudonym("case", series.study or series.uid),
        header=series.scanner,
    )


def _grid(series: Series, frames: list[Frame]) -> Grid:
    """Slices step from position to position, whatever the stated thickness or gantry tilt."""
    positions = np.array([frame.position for frame in frames])
    gaps = np.diff(positions @ series.normal)
    if gaps.min() < 1e-4:
        raise InputError(
            f"Series {series.number} has two slices in one place, as a time series has. "
            "Export one pass by itself."
        )
    step = (positions[-1] - positions[0]) / len(gaps)
    even = positions[0] + np.arange(len(frames))[:, None] * step
    if np.linalg.norm(positions - even, axis=1).max() > EVEN_SLICES_TOLERANCE * np.linalg.norm(
        step
    ):
        worst = int(np.argmax(np.abs(gaps - np.median(gaps))))
        raise InputError(
            f"Series {series.number} has missing or unevenly spaced slices: slices {worst + 1} and "
            f"{worst + 2} are {gaps[worst]:.3g} mm apart, most others {np.median(gaps):.3g} mm. "
            "Export the whole series again, or load it with Slicer's DICOM module."
        )
    affine = np.eye(4)
    affine[:3, 0] = step
    affine[:3, 1] = np.multiply(series.orientation[3:], series.pixel_mm[0])
    affine[:3, 2] = np.multiply(series.orientation[:3], series.pixel_mm[1])
    affine[:3, 3] = positions[0]
    return Grid((len(frames), *series.shape), affine)


def _read_frames(frames: list[Frame], grid: Grid, progress: Progress) -> Array:
    array = np.empty(grid.shape, np.int16)
    places = {frame: index for index, frame in enumerate(frames)}
    by_file = groupby(sorted(frames, key=lambda frame: frame.path), key=lambda frame: frame.path)
    done = 0
    for path, group in by_file:
        progress(done / len(frames), "Reading DICOM")
        own = list(group)
        with reading(path), warnings.catch_warnings(action="ignore"):
            planes = _planes(path, own)
        for frame, plane in zip(own, planes, strict=True):
            if array.dtype == np.int16 and not _fits_int16(plane):
                array = array.astype(np.float32)
            array[places[frame]] = plane
        done += len(own)
    return array


def _planes(path: Path, frames: list[Frame]) -> list[Array]:
    """The grey values of some frames of a file, each rescaled by its own line."""
    data = read_dataset(path, pixels=True)
    if not data.get("PixelData"):
        raise damaged(path, "it ends before its last pixel")
    shape = (-1, data.Rows, data.Columns)
    syntax = data.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian).value
    if not syntax.is_compressed or syntax == RLELossless:
        stored = data.pixel_array.reshape(shape)
        return [rescale(stored[frame.index], frame.slope, frame.intercept) for frame in frames]
    if len({(frame.slope, frame.intercept) for frame in frames}) > 1:
        raise InputError(f"The frames of {path.name} differ in scale. Export it uncompressed.")
    # GDCM, within SimpleITK, has the JPEG decoders that pydicom lacks, and rescales as it reads.
    import SimpleITK as sitk

    values = sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO")).reshape(shape)
    return [values[frame.index] for frame in frames]


def _fits_int16(plane: Array) -> bool:
    return np.can_cast(plane.dtype, np.int16) or np.array_equal(plane, plane.astype(np.int16))
