"""NIfTI, Analyze and MGH files, by nibabel.

ITK's reader fills a truncated file with zeros, turns NaN into 0 and refuses sheared axes, and
its writer drops shear. Each would change a measurement. A scan is placed where Slicer puts it.
"""

import gzip
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from bonequant.image import Array, Grid
from bonequant.io.formats import damaged, ending, reading
from bonequant.io.values import rescale
from bonequant.io.volume import FACTS_KEY, LABEL_TABLE_KEY, Volume
from bonequant.settings.errors import InputError
from bonequant.settings.limits import check_voxels

_MM_PER_UNIT = {1: 1000.0, 3: 0.001}
_SCANNER = 1  # the code of a transform to the scanner's own coordinates
_CHUNK = 1 << 18
# NIfTI counts (column, row, slice) and points to RAS. Each matrix is its own inverse.
_FLIP = np.diag([-1.0, -1.0, 1.0, 1.0])
_REVERSE = np.eye(4)[[2, 1, 0, 3]]

nibabel.imageglobals.logger.disabled = True  # it would print each header fault that it mends


def read_nifti_grid(path: Path) -> Grid:
    with reading(path):
        return _grid(nibabel.load(path), path)


def read_nifti(path: Path) -> Volume:
    with reading(path), _verified(path) as image:
        grid = _grid(image, path)
        try:
            stored = np.asarray(image.dataobj.get_unscaled())
        except OSError as error:
            raise damaged(path, "it ends before its last voxel, or fails its checksum") from error
    if stored.dtype.names:  # red, green and blue
        stored = np.stack([stored[name] for name in stored.dtype.names], axis=-1)
    if stored.dtype.kind == "c":
        raise InputError(f"{path.name} holds complex values. Give grey values.")
    layers = stored.reshape(*grid.shape[::-1], -1, order="F").transpose(2, 1, 0, 3)
    array = np.ascontiguousarray(layers[..., 0] if layers.shape[3] == 1 else layers)
    array = np.require(array, array.dtype.newbyteorder("="), "W")
    scaled = rescale(array, float(image.dataobj.slope), float(image.dataobj.inter))
    return Volume(scaled, grid, _keys(image.header))


@contextmanager
def _verified(path: Path) -> Iterator[Any]:
    """The image. nibabel stops at the last voxel, and gzip checks its sum only at the very end."""
    found: Any = nibabel.load(path, mmap=False)
    with ExitStack() as stack:
        packed = [
            h for h in found.file_map.values() if h.filename.lower().endswith((".gz", ".mgz"))
        ]
        for holder in packed:
            holder.fileobj = stack.enter_context(gzip.open(holder.filename))
        yield type(found).from_file_map(found.file_map, mmap=False) if packed else found
        for holder in packed:
            while holder.fileobj.read(_CHUNK):
                pass


def _keys(header: Any) -> dict[str, str]:
    """Our own facts, and the names that TotalSegmentator stores, from the header's extensions."""
    keys = {}
    for extension in getattr(header, "extensions", ()):
        text = extension.content.decode(errors="replace").rstrip("\0")
        if text.startswith(f"{FACTS_KEY}:="):
            keys[FACTS_KEY] = text.partition(":=")[2]
        elif "<LabelTable>" in text:
            keys[LABEL_TABLE_KEY] = text
    return keys


def _grid(image: Any, path: Path) -> Grid:
    if min(image.shape, default=0) < 1:
        raise damaged(path, "its header gives no size")
    check_voxels(image.shape, path.name)
    shape = (*image.shape, 1, 1)[2::-1]
    if ending(path) in ("mgh", "mgz"):
        return Grid(shape, _FLIP @ image.affine @ _REVERSE)
    if not isinstance(image.header, nibabel.Nifti1Header):
        from bonequant.io.itk import read_itk_grid

        return read_itk_grid(path)  # programs disagree on how Analyze is turned
    ras = _placement(image.header, path)
    ras[:3] *= _MM_PER_UNIT.get(int(image.header["xyzt_units"]) & 7, 1.0)
    return Grid(shape, _FLIP @ ras @ _REVERSE)


def _placement(header: Any, path: Path) -> Array:
    """A header has room for two geometries, the qform and the sform."""
    (qform, _), (sform, code) = header.get_qform(coded=True), header.get_sform(coded=True)
    spacing = np.abs(header["pixdim"][1:4]).astype(float)
    spacing[header["dim"][0] :] = 1
    if sform is None:
        return _FLIP @ np.diag([*spacing, 1]) if qform is None else qform
    if qform is not None and np.allclose(qform, sform, atol=1e-3 * spacing.min() + 1e-3):
        return sform
    lengths = np.linalg.norm(sform[:3, :3], axis=0)
    directions = sform[:3, :3] / lengths.clip(1e-12)
    is_square = np.allclose(directions.T @ directions, np.eye(3), atol=1e-3)
    if qform is not None and is_square and code != _SCANNER:
        return qform  # the sform is some registration's, and Slicer passes it over
    used = slice(int(header["dim"][0]))
    if (qform is not None and not is_square) or not np.allclose(lengths[used], spacing[used], 1e-3):
        raise InputError(
            f"The header of {path.name} states two different geometries, and programs differ in "
            "which they take. Convert the original scan again, to .nrrd."
        )
    return sform


def write_nifti(volume: Volume, path: Path) -> None:
    if max(volume.array.shape) >= 2**15:
        raise InputError("NIfTI holds at most 32,767 voxels along an axis. Save it as .nrrd.")
    ras = _FLIP @ volume.grid.affine @ _REVERSE
    image = nibabel.Nifti1Image(volume.array.T, ras, dtype=volume.array.dtype)
    image.set_sform(ras, _SCANNER)
    image.set_qform(None, 0)  # it cannot hold shear
    image.header.set_xyzt_units("mm")
    comment = f"{FACTS_KEY}:={volume.keys[FACTS_KEY]}".encode()
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", comment))
    compressed = path.suffix.lower() == ".gz"
    with gzip.GzipFile(path, "wb", 1, mtime=0) if compressed else path.open("wb") as stream:
        image.to_stream(stream)
