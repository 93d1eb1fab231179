"""From a DICOM file's pixels to its values, alike in every encoding."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels import apply_modality_lut
from pydicom.uid import ImplicitVRLittleEndian, RLELossless, SecondaryCaptureImageStorage

from bonequant.image import Array
from bonequant.io.formats import damaged
from bonequant.io.values import rescale
from bonequant.settings.errors import InputError

PADDING_HU = -3024  # what lies outside the reconstructed circle is set to
_AIR_HU = (-1100, -900)
_LAYOUT = ("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PixelRepresentation")
_BITS = ("BitsAllocated", "BitsStored", "HighBit")


def stored_frames(data: Any, path: Path) -> Array:
    """The numbers as stored, as (frame, row, column). MONOCHROME1 only says how to show them."""
    if not data.get("PixelData"):
        raise damaged(path, "it ends before its last pixel")
    syntax = data.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian).value
    plain = not syntax.is_compressed or syntax == RLELossless
    stored = data.pixel_array if plain else _decompressed(data, path)
    return stored.reshape(-1, data.Rows, data.Columns)


def _decompressed(data: Any, path: Path) -> Array:
    """GDCM, within SimpleITK, has the JPEG decoders that pydicom lacks. It also inverts and
    rescales as it reads, so it is given a copy that holds the pixels and nothing else."""
    import SimpleITK as sitk

    bare = pydicom.Dataset()
    bare.update(
        {data[name].tag: data[name] for name in (*_LAYOUT, *_BITS, "PixelData") if name in data}
    )
    bare.PhotometricInterpretation = "MONOCHROME2"
    bare.SOPClassUID, bare.SOPInstanceUID = SecondaryCaptureImageStorage, "1.2"
    bare.file_meta = pydicom.FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = syntax = data.file_meta.TransferSyntaxUID
    with TemporaryDirectory() as folder:
        bare.save_as(copy := Path(folder, "pixels.dcm"), enforce_file_format=True)
        try:
            return sitk.GetArrayFromImage(sitk.ReadImage(str(copy), imageIO="GDCMImageIO"))
        except RuntimeError as error:
            raise InputError(
                f"{path.name} is compressed as '{syntax.name}' with {data.BitsStored} bits, and "
                "could not be unpacked. Export the series uncompressed."
            ) from error


def values_of(stored: Array, data: Any, slope: float, intercept: float, *, in_hu: bool) -> Array:
    """One frame's values, by its look-up table or its line. Padding is NaN, or far below air."""
    if "ModalityLUTSequence" in data:
        values = apply_modality_lut(stored, data)
    else:
        values = rescale(stored, slope, intercept)
    if (padding := _padding(stored, data)) is None:
        return values
    level = float(values[padding][0])
    if in_hu and level < _AIR_HU[1]:  # air is no fault, and anything lower is known as padding
        return values
    kind = np.result_type(values, np.int16) if in_hu else np.float32
    return np.where(padding, np.array(PADDING_HU if in_hu else np.nan, kind), values)


def _padding(stored: Array, data: Any) -> Array | None:
    """The pixels of the padding value that reach the frame's corners. Tissue may have it too."""
    if (value := data.get("PixelPaddingValue")) is None:
        return None
    ends = [value, data.get("PixelPaddingRangeLimit", value)]
    low, high = sorted(np.array(ends).astype(stored.dtype))  # some state -2000 as 63536
    corners = np.s_[[0, 0, -1, -1], [0, -1, 0, -1]]
    if not ((stored[corners] >= low) & (stored[corners] <= high)).any():
        return None
    from scipy.ndimage import label

    pieces, _ = label((stored >= low) & (stored <= high))
    return np.isin(pieces, pieces[corners]) & (pieces > 0)
