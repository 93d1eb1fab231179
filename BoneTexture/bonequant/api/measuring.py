"""Measuring a scan's regions by a protocol."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bonequant.api.files import read_image, read_regions, write_image, write_regions
from bonequant.image import Image
from bonequant.io.atomic import file_name
from bonequant.io.layers import outline_stamp
from bonequant.io.markups import write_markups
from bonequant.measuring.deriving import derive_anatomy
from bonequant.measuring.plausibility import require_unswapped
from bonequant.measuring.table import feature_table
from bonequant.measuring.units import require_own_kvp, require_units
from bonequant.parts import Part
from bonequant.regions import Layer, Regions, Segment
from bonequant.settings.case import Case
from bonequant.settings.columns import CORRECTED
from bonequant.settings.errors import InputError
from bonequant.settings.markups import Markup
from bonequant.settings.progress import Progress, silent, span
from bonequant.settings.protocol import Protocol, load_protocol
from bonequant.settings.scanco import ScancoCalibration
from bonequant.settings.units import Calibration, Units
from bonequant.shapes import Shape, coarse_shape


@dataclass(frozen=True)
class Measurement:
    table: pd.DataFrame
    parts: Regions  # those that the protocol derived
    markups: list[Markup]
    volumes: list[Image]
    shapes: list[Shape]  # of every part that is not empty, if asked for

    def save_parts(self, folder: str | Path) -> None:
        """Write the parts, markups and volumes as files that Slicer opens."""
        if self.parts.segments:
            write_regions(self.parts, Path(folder, "parts.seg.nrrd"))
        write_markups(self.markups, Path(folder))
        for volume in self.volumes:
            write_image(volume, Path(folder, file_name(volume.name) + ".nrrd"))


def measure(
    scan: Any,
    regions: Any = None,
    *,
    protocol: str | Path | Protocol | None = None,
    units: Units | str | None = None,
    calibration: Calibration | ScancoCalibration | None = None,
    labels: str | Path | None = None,
    case: Case | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The feature table of a scan: one row for each region and part.

    `scan` and `regions` are whatever `read_image` and `read_regions` take. `regions` may be
    left out when `case.markups` holds boxes to measure.
    """
    return analyse(
        read_image(scan, units=units, calibration=calibration, around=regions),
        regions,
        protocol=protocol,
        labels=labels,
        case=case,
        pictures=False,
        progress=progress,
    ).table


def analyse(
    scan: Any,
    regions: Any = None,
    *,
    protocol: str | Path | Protocol | None = None,
    units: Units | str | None = None,
    calibration: Calibration | ScancoCalibration | None = None,
    labels: str | Path | None = None,
    case: Case | None = None,
    pictures: bool = True,
    shapes: bool = False,
    progress: Progress = silent,
) -> Measurement:
    """As `measure`, with the markups and, if `pictures`, the derived parts and volumes.

    `shapes` adds a coarse copy of each part, for a view in 3D.
    """
    settings, case = load_protocol(protocol), case or Case()
    image = require_units(
        read_image(scan, units=units, calibration=calibration, around=regions), settings.units
    )
    given = (
        Regions((), ())
        if regions is None
        else read_regions(regions, labels=labels, like=image.grid)
    )
    require_unswapped(image, given)
    require_own_kvp(image)
    image, anatomy = derive_anatomy(
        image, given, settings, case, span(progress, 0, 0.6), wants_volumes=pictures
    )
    if not anatomy.parts and regions is None:
        raise InputError("There is nothing to measure. Give the regions, which `segment` can find.")
    if not anatomy.parts:
        raise InputError("There is nothing to measure: the segmentation holds no segment.")
    table = feature_table(
        image, anatomy.parts, settings, case, _made_by(given), span(progress, 0.6, 1)
    )
    derived = [part for part in anatomy.parts if pictures and part.derived and part.labels.size]
    volumes = [_with_colour_range(volume) for volume in anatomy.volumes]
    drawn = [
        coarse_shape(part.name.text, mask, image.grid.crop(part.box))
        for part in anatomy.parts
        if shapes and (mask := part.mask).any()
    ]
    return Measurement(table, _as_regions(image, derived), anatomy.markups, volumes, drawn)


def _made_by(regions: Regions) -> str:
    edited = regions.as_made and regions.as_made != outline_stamp(regions)
    return regions.segmenter + (CORRECTED if edited else "")


def _with_colour_range(volume: Image) -> Image:
    high = float(np.fmax.reduce(volume.array, axis=None, initial=0))
    # A thickness is 0 where there is nothing to measure, and that is not drawn.
    shown = {"low": "0", "high": repr(high or 1.0), "least": "1e-6"}
    return replace(volume, header={**volume.header, **shown})


def _as_regions(image: Image, parts: list[Part]) -> Regions:
    layers = (Layer(part.mask.view(np.uint8), image.grid.crop(part.box)) for part in parts)
    segments = (Segment(part.name.text, layer, 1) for layer, part in enumerate(parts))
    return Regions(tuple(layers), tuple(segments))
