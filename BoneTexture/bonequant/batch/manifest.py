"""The cases of a manifest: a table with a row for each scan."""

import re
from pathlib import Path
from typing import Any

from bonequant.batch.cases import NO_REGIONS, PlannedCase
from bonequant.batch.pairing import case_name
from bonequant.io.table_writing import plain_rows
from bonequant.io.tables import names_with_units
from bonequant.settings.case import Case
from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain

# These say what to do, and are not carried into the feature table.
_DIRECTIONS = ("case", "scan", "regions", "series", "site", "index_side", "exclude")
_PLAN_ONLY = ("pairing", "problem")
_KNOWN = (*_DIRECTIONS, *_PLAN_ONLY, "person", "pair", "visit")
_OTHER_NAMES = {"image": "scan", "mask": "regions", "segmentation": "regions"}
_YES, _NO = ("yes", "y", "true", "1", "x", "all"), ("no", "n", "false", "0", "none")
_SIDES = {"l": "left", "r": "right"}
PLAN_PROBLEM = "The plan notes a problem. Solve it, and empty the case's cell 'problem'."


def manifest_cases(table: Any, folder: Path) -> list[tuple[PlannedCase, bool]]:
    """Each case, and whether the user named it. Relative paths start at `folder`."""
    names = _column_names(names_with_units(table))
    rows = [dict(zip(names, row, strict=True)) for row in plain_rows(table)]
    return [
        (_case(row, number, folder), bool(row.get("case")))
        for number, row in enumerate(rows)
        if _text(row.get("exclude")).casefold() not in _YES
    ]


def _column_names(given: list[str]) -> list[str]:
    plain = [name.casefold().replace(" ", "_") for name in given]
    meant = [
        name if _OTHER_NAMES.get(name) in plain else _OTHER_NAMES.get(name, name) for name in plain
    ]
    if "scan" not in meant:
        raise InputError(f"The manifest needs a column 'scan'. It has: {', '.join(given)}.")
    return [name if name in _KNOWN else own for name, own in zip(meant, given, strict=True)]


def _case(row: dict[str, Any], number: int, folder: Path) -> PlannedCase:
    scan, regions = (_path(_text(row.get(name)), folder) for name in ("scan", "regions"))
    root = folder if scan and scan.is_relative_to(folder) else scan and scan.parent.parent
    unnamed = case_name(scan, root) if scan and root else f"row_{number + 1}"
    case = PlannedCase(
        name=_text(row.get("case")) or unnamed,
        scan=scan,
        regions=regions,
        pairing="manifest" if regions else "",
        series=_text(row.get("series")).partition(": ")[0],  # a plan adds a summary to the number
        directions={name: _text(row.get(name)) for name in ("site", "index_side", "exclude")},
        columns={
            name: value for name, value in row.items() if name not in _DIRECTIONS + _PLAN_ONLY
        },
    )
    try:
        case.about = _about(row)
    except InputError as error:
        case.problem = str(error)
    # In a plan, a problem stands until the user clears it. A segmenter solves only one kind.
    if "pairing" in row and _text(row.get("problem")) not in ("", NO_REGIONS):
        case.problem = PLAN_PROBLEM
    if scan is None:
        case.problem = "The manifest names no scan."
    return case


def _about(row: dict[str, Any]) -> Case:
    side = _text(row.get("index_side"))
    left_out = _text(row.get("exclude"))
    lengths = {
        name.removesuffix("_length_mm"): value
        for name, value in row.items()
        if name.endswith("_length_mm") and value is not None
    }
    facts = {
        "site": _text(row.get("site")),
        "index_side": _SIDES.get(side.casefold(), side),
        "exclude": list(
            filter(None, re.split(r"\s*[,;|]\s*", "" if left_out.casefold() in _NO else left_out))
        ),
        "lengths_mm": lengths,
    }
    return from_plain(Case, facts)


def _text(value: Any) -> str:
    """A number among empty cells is read as 3.0, and means 3."""
    whole = isinstance(value, float) and value.is_integer()
    return "" if value is None else str(int(value) if whole else value)


def _path(text: str, folder: Path) -> Path | None:
    # A manifest typed on Windows must also work on a cluster.
    return folder / Path(text.strip('"').replace("\\", "/")).expanduser() if text else None
