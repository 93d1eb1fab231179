"""Stacks of TIFF, BMP or PNG pictures, as micro-CT scanners write them."""

import re
import sys
from pathlib import Path

import numpy as np

from bonequant.image import Array, Grid
from bonequant.io.formats import reading, visible_files
from bonequant.io.volume import Volume
from bonequant.settings.errors import InputError
from bonequant.settings.limits import check_voxels

_PICTURES = (".tif", ".tiff", ".bmp", ".png", ".jpg", ".jpeg")
_NUMBERED = re.compile(r"(.*?)(\d+)")
_LOGGED_SIZE = re.compile(r"^Pixel Size \(um\)\s*=\s*([\d.]+)", re.MULTILINE)


def is_stack(path: Path) -> bool:
    """A picture file, or a folder that holds mostly numbered pictures."""
    if not path.is_dir():
        return path.suffix.lower() in _PICTURES
    files = visible_files(path)
    numbered = len(list(filter(_series, files)))
    return numbered >= 2 and 2 * numbered > len(files)


def stack_files(path: Path) -> list[Path]:
    """The slices in order. Previews, which lack the slices' numbering, are passed over."""
    if not path.is_dir():
        return [path]
    found: dict[tuple[str, str], dict[int, Path]] = {}
    for file in visible_files(path):
        if series := _series(file):
            found.setdefault(series[:2], {})[series[2]] = file
    stacks = [slices for slices in found.values() if len(slices) > 1]
    if len(stacks) != 1:
        raise InputError(f"{path.name} holds {len(stacks)} stacks of pictures. Give each a folder.")
    numbers = sorted(stacks[0])
    if gaps := sorted(set(range(numbers[0], numbers[-1])) - set(numbers)):
        raise InputError(f"The stack in {path.name} lacks slice {gaps[0]}. Copy it again.")
    return [stacks[0][number] for number in numbers]


def _series(file: Path) -> tuple[str, str, int] | None:
    found = _NUMBERED.fullmatch(file.stem) if file.suffix.lower() in _PICTURES else None
    return (found[1], file.suffix.lower(), int(found[2])) if found else None


def read_stack(path: Path, voxel_mm: float | None) -> Volume:
    """Without `voxel_mm`, the size comes from a SkyScan reconstruction's log beside the slices."""
    files = stack_files(path)
    size = voxel_mm or _logged_voxel_mm(files[0])
    first = _read_picture(files[0])
    shape = (len(files) * len(first), *first.shape[1:])
    if shape[0] < 2:
        raise InputError(f"{path.name} is one slice. Give the folder of the whole stack.")
    check_voxels(shape, path.name)
    array = np.empty(shape, first.dtype)
    for number, file in enumerate(files):
        planes = _read_picture(file) if number else first
        if (planes.shape, planes.dtype) != (first.shape, first.dtype):
            raise InputError(f"{file.name} differs from {files[0].name} in size or bit depth.")
        array[number * len(first) : (number + 1) * len(first)] = planes
    return Volume(array, Grid.aligned(shape[:3], size))


def _read_picture(file: Path) -> Array:
    """As (page, row, column), and then the colour if it has any."""
    import SimpleITK as sitk

    if sys.platform == "win32" and "tif" in file.suffix.lower() and not str(file).isascii():
        # ITK hands libtiff a UTF-8 path, which it reads in the system's code page.
        raise InputError(
            f"On Windows, a TIFF opens only from a path of plain English letters, unlike {file}. "
            "Move or rename the stack."
        )
    with reading(file):
        picture = sitk.ReadImage(str(file))
    array = sitk.GetArrayFromImage(picture)
    return array[None] if picture.GetDimension() == 2 else array


def _logged_voxel_mm(first: Path) -> float:
    logs = [log for log in first.parent.glob("*.log") if first.stem.startswith(log.stem)]
    # A scan's own log gives the camera's pixel under the same name, before the reconstruction's.
    texts = (log.read_text("latin-1").partition("[Reconstruction]")[2] for log in logs)
    sizes = {float(size) for text in texts for size in _LOGGED_SIZE.findall(text)}
    if len(sizes) != 1:
        raise InputError(
            f"{first.name} does not say how large a voxel is. Give that with --voxel-mm."
        )
    return sizes.pop() / 1000
