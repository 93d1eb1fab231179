"""Calibrating a clinical CT from HU to mg/cm³."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from bonequant.anatomy.calibration import (
    TISSUE_DENSITY,
    TISSUE_HU,
    fit_calibration,
    material_hu,
    tissue_peaks,
)
from bonequant.api.files import read_image, read_regions
from bonequant.image import Image
from bonequant.io.atomic import replacing
from bonequant.measuring.placing import place_regions
from bonequant.measuring.units import require_units
from bonequant.parts import Part
from bonequant.settings.calibrating import FORMAT_VERSION
from bonequant.settings.errors import InputError
from bonequant.settings.plain import to_plain
from bonequant.settings.progress import Progress, silent
from bonequant.settings.units import Calibration, Units

TISSUE_KVP = 120
_ROD_NAME = re.compile(r"rod[\s_]*(-?\d+(?:[.,]\d+)?)", re.IGNORECASE)


@dataclass(frozen=True)
class CalibrationFit:
    calibration: Calibration
    table: pd.DataFrame  # reference, hu, density, fitted
    notes: list[str]


def calibrate_phantom(
    scan: Any,
    rods: Any,
    *,
    densities: Mapping[str, float] | Sequence[float] | None = None,
    units: Units | str | None = None,
    labels: str | Path | None = None,
    progress: Progress = silent,
) -> CalibrationFit:
    """Fit the line through segments drawn on a phantom's rods.

    `densities` are in mg/cm³, by segment name or as one for each segment in order. Without
    them, they are read from names such as `rod_100`, and other segments are passed over.
    """
    image, segments = _read(scan, rods, units, labels, progress)
    known = _rod_densities([name for name, _ in segments], densities)
    rows = [
        (name, material_hu(image, part), known[name]) for name, part in segments if name in known
    ]
    notes = ["Two rods always lie on a line, so the error is unknown."] if len(rows) == 2 else []
    return _fit(rows, "phantom", notes, image.kvp)


def calibrate_tissues(
    scan: Any,
    regions: Any = None,
    *,
    units: Units | str | None = None,
    labels: str | Path | None = None,
    progress: Progress = silent,
) -> CalibrationFit:
    """Fit the line through air, fat and muscle: segments of those names, or the scan's peaks."""
    image, segments = _read(scan, regions, units, labels, progress)
    if image.kvp is not None and abs(image.kvp - TISSUE_KVP) > 1:
        raise InputError(
            f"Calibration by air, fat and muscle holds at {TISSUE_KVP} kVp, and this scan was made "
            f"at {image.kvp:g}. Use a phantom that was scanned with the same settings."
        )
    hu = tissue_peaks(image) if regions is None else _drawn_tissues(image, segments)
    notes = [
        "The error tells how well the three tissues fit a line. "
        "Bone's density can be 10% off at the hip, and more in thinner or thicker body parts."
    ]
    if image.kvp is None:
        notes.append(f"The scan states no kVp. This calibration holds only at {TISSUE_KVP}.")
    rows = [(tissue, hu[tissue], density) for tissue, density in TISSUE_DENSITY.items()]
    return _fit(rows, "air, fat and muscle", notes, image.kvp)


def write_calibration(calibration: Calibration, path: str | Path) -> None:
    stored = {key: value for key, value in to_plain(calibration).items() if value is not None}
    with replacing(path) as draft:
        draft.write_text(tomli_w.dumps({"format_version": FORMAT_VERSION} | stored), "utf-8")


def _read(
    scan: Any,
    regions: Any,
    units: Units | str | None,
    labels: str | Path | None,
    progress: Progress,
) -> tuple[Image, list[tuple[str, Part]]]:
    image = require_units(read_image(scan, units=units, progress=progress), [Units.HU])
    if regions is None:
        return image, []
    drawn = read_regions(regions, labels=labels)
    return image, list(zip(drawn.names, place_regions(image, drawn), strict=True))


def _rod_densities(
    names: list[str], given: Mapping[str, float] | Sequence[float] | None
) -> dict[str, float]:
    if given is None:
        matches = filter(None, (_ROD_NAME.fullmatch(name) for name in names))
        known = {match[0]: float(match[1].replace(",", ".")) for match in matches}
    elif isinstance(given, Mapping):
        known = dict(given)
    else:
        known = (
            dict(zip(names, given, strict=True))
            if len(given) == len(set(names)) == len(names)
            else {}
        )
    if not known or not known.keys() <= set(names) or not all(map(isfinite, known.values())):
        raise InputError(
            "Give one density in mg/cm³ for each rod, or name the segments as in rod_100. "
            f"The segments are: {', '.join(names)}."
        )
    return known


def _drawn_tissues(image: Image, segments: list[tuple[str, Part]]) -> dict[str, float]:
    parts = {name.strip().casefold(): part for name, part in segments}
    found = {}
    for tissue, (low, high) in TISSUE_HU.items():
        if tissue not in parts:
            raise InputError(f"No segment is named '{tissue}'. Draw air, fat and muscle.")
        found[tissue] = material_hu(image, parts[tissue])
        if not low <= found[tissue] <= high:
            raise InputError(
                f"The segment '{tissue}' reads {found[tissue]:.0f} HU, where {tissue} lies "
                f"between {low} and {high}. Draw it in pure {tissue}."
            )
    return found


def _fit(
    rows: list[tuple[str, float, float]], method: str, notes: list[str], kvp: float | None
) -> CalibrationFit:
    table = pd.DataFrame(rows, columns=["reference", "hu", "density"])
    line = fit_calibration(table["hu"].tolist(), table["density"].tolist(), method)
    table["fitted"] = line.slope * table["hu"] + line.intercept
    return CalibrationFit(replace(line, kvp=kvp), table, notes)
