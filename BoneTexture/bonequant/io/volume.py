"""What a volume file holds, before it is taken as a scan or as regions."""

import json
from dataclasses import dataclass, field
from typing import TypeVar

from bonequant.image import Array, Grid, Image
from bonequant.regions import Segment
from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain, to_plain
from bonequant.settings.presets import check_version
from bonequant.settings.units import Calibration, Units

# The header key, or the start of a NIfTI comment, under which our own facts are stored.
FACTS_KEY = "BoneQuant"
LABEL_TABLE_KEY = "LabelTable"  # the XML in which TotalSegmentator names its labels
FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class Volume:
    array: Array  # (slice, row, column), and then the layer if there are several
    grid: Grid
    keys: dict[str, str] = field(default_factory=dict)  # free text of the header


@dataclass(frozen=True, kw_only=True)
class ScanFacts:
    """What the common formats have no field for."""

    units: Units | None = None
    kvp: float | None = None
    calibration: Calibration | None = None
    header: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, image: Image) -> "ScanFacts":
        kvp = None if image.kvp is None else float(image.kvp)
        return cls(
            units=image.units, kvp=kvp, calibration=image.calibration, header=dict(image.header)
        )


@dataclass(frozen=True, kw_only=True)
class RegionFacts:
    segments: tuple[Segment, ...] = ()
    segmenter: str = ""
    notes: tuple[str, ...] = ()
    as_made: str = ""


Facts = TypeVar("Facts", ScanFacts, RegionFacts)


def store_facts(facts: ScanFacts | RegionFacts) -> dict[str, str]:
    stored = {"format_version": FORMAT_VERSION, type(facts).__name__: to_plain(facts)}
    return {FACTS_KEY: json.dumps(stored)}


def load_facts(kind: type[Facts], keys: dict[str, str]) -> Facts:
    if FACTS_KEY not in keys:
        return kind()
    try:
        stored = dict(json.loads(keys[FACTS_KEY]))
    except (ValueError, TypeError) as error:
        raise InputError("The file's header is damaged. Copy or export it again.") from error
    check_version(stored.get("format_version"), FORMAT_VERSION, "The file's header")
    return from_plain(kind, stored.get(kind.__name__, {}))


def as_grey(volume: Volume) -> Volume:
    """Grey pictures are often saved with equal red, green and blue."""
    array = volume.array
    is_colour = array.ndim == 4 and array.shape[3] in (3, 4)
    if is_colour and all((array[..., channel] == array[..., 0]).all() for channel in (1, 2)):
        return Volume(array[..., 0].copy(), volume.grid, volume.keys)
    return volume


def as_image(volume: Volume, name: str) -> Image:
    volume = as_grey(volume)
    if volume.array.ndim != 3:
        raise InputError(
            f"{name} has {volume.array.shape[3]} values in each voxel, as colour images, time "
            "series and segmentations have. Give a scan with one grey value per voxel."
        )
    facts = load_facts(ScanFacts, volume.keys)
    return Image(
        volume.array, volume.grid, facts.units, facts.kvp, facts.calibration, name, facts.header
    )
