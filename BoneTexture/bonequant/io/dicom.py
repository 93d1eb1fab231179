"""Reading one DICOM series as a scan."""

import warnings
from collections.abc import Callable
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from bonequant.image import EVEN_SLICES_TOLERANCE, Array, Grid, Image
from bonequant.io.dicom_pixels import stored_frames, values_of
from bonequant.io.dicom_series import Frame, Series, choose_series, find_series, read_dataset
from bonequant.io.formats import reading, visible_files
from bonequant.io.privacy import pseudonym
from bonequant.settings.errors import InputError
from bonequant.settings.limits import check_voxels
from bonequant.settings.progress import Progress, silent
from bonequant.settings.units import Units

Around = Callable[[], Array] | None  # gives the corners of the regions, if it comes to that


class _Uneven(InputError):
    """The slices do not lie on one grid."""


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


def read_dicom(
    path: Path, rule: str | None, progress: Progress = silent, around: Around = None
) -> Image:
    return read_series(series_at(path, rule), progress, around)


def read_series(series: Series, progress: Progress = silent, around: Around = None) -> Image:
    """Of unevenly spaced slices, the one even run that holds all the points of `around` is read."""
    if series.faults:
        raise InputError(series.faults[0])
    check_voxels((len(series.frames), *series.shape), f"Series {series.number}")
    frames = sorted(series.frames, key=lambda frame: frame.position @ series.normal)
    try:
        grid = _grid(series, frames)
    except _Uneven:
        if not (around and (frames := _even_run(frames, series.normal, around()))):
            raise
        grid = _grid(series, frames)
    return Image(
        _read_frames(frames, grid, progress, in_hu=series.units is Units.HU),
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
        raise _Uneven(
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


def _even_run(frames: list[Frame], normal: Array, points: Array) -> list[Frame]:
    heights, wanted = np.array([frame.position for frame in frames]) @ normal, points @ normal
    gaps = np.diff(heights)
    changes = np.flatnonzero(
        np.abs(np.diff(gaps)) > EVEN_SLICES_TOLERANCE * np.minimum(gaps[1:], gaps[:-1])
    )
    for first, last in pairwise([0, *(changes + 1), len(gaps)]):
        low, high = heights[first] - gaps[first] / 2, heights[last] + gaps[first] / 2
        if last - first > 1 and wanted.size and low < wanted.min() and wanted.max() < high:
            return frames[first : last + 1]
    return []


def _read_frames(frames: list[Frame], grid: Grid, progress: Progress, *, in_hu: bool) -> Array:
    array = np.empty(grid.shape, np.int16)
    places = {frame: index for index, frame in enumerate(frames)}
    by_file = groupby(sorted(frames, key=lambda frame: frame.path), key=lambda frame: frame.path)
    done = 0
    for path, group in by_file:
        progress(done / len(frames), "Reading DICOM")
        own = list(group)
        with reading(path), warnings.catch_warnings(action="ignore"):
            planes = _planes(path, own, in_hu=in_hu)
        for frame, plane in zip(own, planes, strict=True):
            if array.dtype == np.int16 and not _fits_int16(plane):
                array = array.astype(np.float32)
            array[places[frame]] = plane
        done += len(own)
    return array


def _planes(path: Path, frames: list[Frame], *, in_hu: bool) -> list[Array]:
    data = read_dataset(path, pixels=True)
    stored = stored_frames(data, path)
    return [values_of(stored[f.index], data, f.slope, f.intercept, in_hu=in_hu) for f in frames]


def _fits_int16(plane: Array) -> bool:
    return np.can_cast(plane.dtype, np.int16) or bool(
        ((np.abs(plane) < 2**15) & (plane == np.rint(plane))).all()
    )
