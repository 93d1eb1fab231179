"""SimpleITK images to and from arrays, and the NRRD and MetaImage files that it reads."""

import locale
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import SimpleITK as sitk

from bonequant.image import Array, Grid
from bonequant.io.formats import damaged, ending, reading
from bonequant.io.lengths import in_millimetres, stated_unit_mm, text_header
from bonequant.io.volume import Volume
from bonequant.settings.errors import InputError
from bonequant.settings.limits import check_voxels

_READERS = dict.fromkeys(("mha", "mhd"), "MetaImageIO") | dict.fromkeys(
    ("nrrd", "seg.nrrd", "nhdr"), "NrrdImageIO"
)
_COMPRESSED = re.compile(rb"^(encoding: *gz|CompressedData *= *True)", re.MULTILINE | re.IGNORECASE)
_NEGATIVE_DIMENSIONS = re.compile(rb"NDims\W*-")
_DATA_FILE = re.compile(rb"^(?:data ?file:|ElementDataFile *=) *(?!LOCAL|LIST)(\S.*?)\r?$", re.M)


def to_sitk(array: Array, grid: Grid) -> sitk.Image:
    """A copy of `array` in its place. A fourth axis becomes the components of each voxel."""
    values = array.view(np.uint8) if array.dtype == bool else array
    image = sitk.GetImageFromArray(values, isVector=array.ndim == 4)
    image.SetSpacing(grid.spacing[::-1].tolist())
    image.SetOrigin(grid.affine[:3, 3].tolist())
    image.SetDirection((grid.affine[:3, :3] / grid.spacing)[:, ::-1].ravel().tolist())
    return image


def from_sitk(image: sitk.Image) -> tuple[Array, Grid]:
    grid = _grid(image, "The image")
    return _shaped(sitk.GetArrayFromImage(image), image, grid), grid


def header_keys(image: sitk.Image) -> dict[str, str]:
    """ITK hands over bytes that are not UTF-8 as surrogates, which nothing can write or look up."""
    keys = filter(str.isascii, image.GetMetaDataKeys())
    return {key: image.GetMetaData(key).encode(errors="replace").decode() for key in keys}


def _grid(image: sitk.Image | sitk.ImageFileReader, name: str) -> Grid:
    dimensions = image.GetDimension()
    sizes = (*image.GetSize(), 1, 1)
    if max(sizes[3:]) > 1:
        raise InputError(f"{name} holds {max(sizes[3:])} volumes. Save one as its own file.")
    axes = np.reshape(image.GetDirection(), (dimensions, dimensions)) * image.GetSpacing()
    affine = np.eye(4)
    used = min(dimensions, 3)
    affine[:used, :used] = axes[:used, :used]
    affine[:used, 3] = image.GetOrigin()[:used]
    return Grid(sizes[2::-1], affine[:, [2, 1, 0, 3]])


def _shaped(array: Array, image: sitk.Image, grid: Grid) -> Array:
    if array.dtype.kind == "c":
        raise InputError("The image holds complex values. Give grey values.")
    components = image.GetNumberOfComponentsPerPixel()
    return array.reshape(grid.shape if components == 1 else (*grid.shape, components))


def _reader(path: Path) -> sitk.ImageFileReader:
    if _NEGATIVE_DIMENSIONS.search(text_header(path)):  # ITK would crash
        raise damaged(path, "its number of dimensions is negative")
    reader = sitk.ImageFileReader()
    reader.SetImageIO(_READERS.get(ending(path), ""))  # with none, ITK goes by the ending
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_voxels((reader.GetNumberOfComponents(), *reader.GetSize()[::-1]), path.name)
    return reader


@contextmanager
def _keeping_locale() -> Iterator[None]:
    """ITK's reader of .vtk sets the C locale, in which Windows opens no path like Müller."""
    before = locale.setlocale(locale.LC_CTYPE)
    try:
        yield
    finally:
        if locale.setlocale(locale.LC_CTYPE) != before:
            locale.setlocale(locale.LC_CTYPE, before)


def read_itk_grid(path: Path) -> Grid:
    with reading(path), _keeping_locale():
        return in_millimetres(_grid(_reader(path), path.name), stated_unit_mm(path))


def read_itk(path: Path) -> Volume:
    with reading(path), _keeping_locale():
        header = text_header(path)
        data = data_file(path)
        if not data.is_file():
            raise InputError(f"{path.name} needs its data file {data.name}. Put it beside it.")
        reader = _reader(path)
        grid = _grid(reader, path.name)
        if data.stat().st_size * 1100 < np.prod(grid.shape, dtype=float):  # deflate's best ratio
            raise damaged(path, "it is far too small for the size in its header")
        image = _execute(reader, path)
        array = _adopt(image)
        if _COMPRESSED.search(header):
            _verify(array, data, len(header) if data == path else 0)
    grid = in_millimetres(grid, stated_unit_mm(path))
    return Volume(_shaped(array, image, grid), grid, header_keys(image))


def data_file(path: Path) -> Path:
    """The file that holds the voxels: another one for .mhd and .nhdr headers."""
    named = _DATA_FILE.search(text_header(path))
    return path.parent / named[1].decode() if named else path


def _execute(reader: sitk.ImageFileReader, path: Path) -> sitk.Image:
    try:
        return reader.Execute()
    except RuntimeError as error:
        if "allocate" in str(error):
            raise MemoryError from error
        raise damaged(path, "its voxels cannot all be read") from error


def _adopt(image: sitk.Image) -> Array:
    """The voxels as a writable array that keeps `image` alive, since a copy doubles the memory."""
    interface = dict(sitk.GetArrayViewFromImage(image).__array_interface__)
    interface["data"] = (interface["data"][0], False)
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=image))


def _verify(array: Array, path: Path, start: int) -> None:
    """ITK ignores the checksum of compressed voxels, and returns garbage for a damaged file."""
    with path.open("rb") as file:
        file.seek(-8, 2)
        trailer = file.read()
        if trailer[:4] == zlib.crc32(array.data).to_bytes(4, "little"):
            return
        if trailer[4:] == zlib.adler32(array.data).to_bytes(4, "big"):
            return
        # ITK may have reordered bytes or axes, so only unpacking it again can tell.
        file.seek(start)
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
        while not stream.eof and (chunk := file.read(1 << 16)):
            stream.decompress(chunk)
    if not stream.eof:
        raise damaged(path, "it ends before its checksum")


def write_itk(volume: Volume, path: Path, *, compress: bool) -> None:
    image = to_sitk(volume.array, volume.grid)
    for key, text in volume.keys.items():
        image.SetMetaData(key, text)
    try:
        sitk.WriteImage(image, str(path), useCompression=compress, compressionLevel=1)
    except RuntimeError as error:
        raise OSError("the disk may be full") from error
    # ITK does not report every failed write.
    try:
        read_itk(path)
    except InputError as error:
        raise OSError("it came out incomplete, so the disk may be full") from error
