"""Reading and writing a volume file of any format. Each library loads only when it is needed."""

from pathlib import Path

import numpy as np

from bonequant.image import Grid
from bonequant.io.atomic import replacing
from bonequant.io.formats import NIFTI, SCANCO, ending
from bonequant.io.volume import Volume
from bonequant.settings.errors import InputError

WRITABLE = ("nii", "nii.gz", "nrrd", "seg.nrrd", "nhdr", "mha", "mhd")


def read_volume(path: Path) -> Volume:
    """The numbers as stored. For a Scanco file those are native numbers."""
    if ending(path) in NIFTI:
        from bonequant.io.nifti import read_nifti

        return read_nifti(path)
    if ending(path) in SCANCO:
        from bonequant.io.scanco import read_scanco_labels

        return read_scanco_labels(path)
    from bonequant.io.itk import read_itk

    return read_itk(path)


def read_grid(path: Path) -> Grid:
    """A volume's size and place, from its header alone."""
    if ending(path) in NIFTI:
        from bonequant.io.nifti import read_nifti_grid

        return read_nifti_grid(path)
    if ending(path) in SCANCO:
        from bonequant.io.scanco import read_scanco_grid

        return read_scanco_grid(path)
    from bonequant.io.itk import read_itk_grid

    return read_itk_grid(path)


def write_volume(volume: Volume, path: Path, *, compress: bool) -> None:
    """`compress` applies to NRRD and MetaImage: NIfTI's name says whether it is compressed."""
    if ending(path) not in WRITABLE or not path.name.endswith(ending(path)):
        raise InputError(f"Cannot write '{path.name}'. End the name in .nrrd, .nii.gz or .mha.")
    stored = {"b1": np.uint8, "f2": np.float32}.get(volume.array.dtype.str[1:], volume.array.dtype)
    volume = Volume(volume.array.astype(stored, copy=False), volume.grid, volume.keys)
    with replacing(path) as draft:
        if ending(path) in NIFTI:
            from bonequant.io.nifti import write_nifti

            write_nifti(volume, draft)
        else:
            from bonequant.io.itk import write_itk

            write_itk(volume, draft, compress=compress)
