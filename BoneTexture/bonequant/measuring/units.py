"""Checking that a scan's grey values are what a protocol takes them for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bonequant.image import Array, Image
from bonequant.settings.errors import InputError
from bonequant.settings.units import Units

PADDING_BELOW_HU = -1500
_SAMPLES_PER_AXIS = 40


def require_units(image: Image, allowed: Sequence[Units]) -> Image:
    """The image with its units set to one of `allowed`, or a refusal that names them."""
    if not allowed or (Units.ARBITRARY in allowed and image.units is None):
        return image if not allowed else replace(image, units=Units.ARBITRARY)
    needs = "This needs a scan in " + " or ".join(units.label for units in allowed)
    if image.units is not None and image.units not in allowed:
        raise InputError(f"{needs}, and this one is in {image.units.label}.")
    if image.units is not Units.ARBITRARY and (fault := _fault(_sample(image), image.units)):
        raise InputError(f"{needs}, and {fault}. Load the original scan, or convert this one.")
    if image.units is not None:
        return image
    if Units.HU in allowed and shows_hounsfield_air(image):
        return replace(image, units=Units.HU)
    raise InputError(
        f"{needs}. The file does not state its units, and it shows no air at -1000 HU. "
        f"If you know that they are {' or '.join(allowed)}, say so with --units."
    )


def require_own_kvp(image: Image) -> None:
    line = image.calibration
    if line and line.kvp and image.kvp and abs(line.kvp - image.kvp) > 0.5:
        raise InputError(
            f"The calibration was made at {line.kvp:g} kVp, and this scan at {image.kvp:g}. Bone's "
            "HU depend on the voltage, so calibrate at the scan's own."
        )


def in_hounsfield(image: Image) -> bool:
    return image.units is Units.HU or (image.units is None and shows_hounsfield_air(image))


def shows_hounsfield_air(image: Image) -> bool:
    """Whether the darkest material lies where air does on the Hounsfield scale."""
    values = _sample(image)
    dark = values[(values < -600) & (values > PADDING_BELOW_HU)]
    return dark.size > 0.002 * values.size and -1150 < np.median(dark) < -880


def _fault(values: Array, units: Units | None) -> str:
    if values.size == 0:
        return "this one holds no numbers"
    if values.dtype.itemsize == 1 or (values.min() >= 0 and values.max() <= 255):
        return (
            f"this one runs from {values.min():g} to {values.max():g}, as 8-bit or scaled data do"
        )
    fat_or_air = np.mean((values > PADDING_BELOW_HU) & (values < -50))
    shifted_tissue = np.mean((values > 850) & (values < 1150))
    if units is not Units.MGHA and fat_or_air < 0.0005 and shifted_tissue > 0.02:
        return (
            "this one has no air or fat below 0, like MRI or a CT stored without its -1024 offset"
        )
    return ""


def _sample(image: Image) -> Array:
    steps = (slice(None, None, max(size // _SAMPLES_PER_AXIS, 1)) for size in image.grid.shape)
    values = image.array[tuple(steps)].ravel()
    return values[np.isfinite(values)]
