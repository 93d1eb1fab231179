"""The length unit that a NRRD or MetaImage header states. ITK, and so Slicer, passes it over."""

import re
from pathlib import Path

import numpy as np

from bonequant.image import Grid
from bonequant.io.formats import ending
from bonequant.settings.errors import InputError
from bonequant.settings.limits import MAX_SETTINGS_BYTES

_HEADER_END = re.compile(rb"\r?\n\r?\n|ElementDataFile *=[^\n]*\n")
_STATED = re.compile(r"^(?:(?:space ?)?units:|DistanceUnits *=)(.*)", re.MULTILINE)
_MM = {
    "mm|millimet.*": 1.0,
    "[uµμ]m|micro.*": 1e-3,
    "nm|nanomet.*": 1e-6,
    "cm|centimet.*": 10.0,
    "m|met(er|re)s?": 1e3,
}


def text_header(path: Path) -> bytes:
    if ending(path) not in ("nrrd", "seg.nrrd", "nhdr", "mha", "mhd"):
        return b""
    with path.open("rb") as file:
        start = file.read(MAX_SETTINGS_BYTES)
    end = _HEADER_END.search(start)
    return start[: end.end()] if end else start


def stated_unit_mm(path: Path) -> float:
    """The header's unit in millimetres, which is 1 if it states none."""
    lines = _STATED.findall(text_header(path).decode(errors="replace"))
    words = {word.lower() for line in lines for word in re.findall(r"[^\s\"?]+", line)}
    sizes = {
        next((mm for name, mm in _MM.items() if re.fullmatch(name, word)), None) for word in words
    }
    if len(sizes) > 1 or None in sizes:
        raise InputError(
            f"{path.name} gives its lengths in {' and '.join(sorted(words))}. Save it in mm."
        )
    return next(filter(None, sizes), 1.0)


def in_millimetres(grid: Grid, unit_mm: float) -> Grid:
    return Grid(grid.shape, np.diag([unit_mm, unit_mm, unit_mm, 1]) @ grid.affine)
