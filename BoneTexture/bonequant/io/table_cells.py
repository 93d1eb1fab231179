"""From columns of text to numbers, dates, flags and text.

A column shows its own decimal mark, or else takes the table's. The order of day and month is
decided for the whole table. Where the table does not tell, reading stops with a message.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bonequant.io.table_rows import Number, unquote
from bonequant.quantities import conversion, is_unit, split_unit, standard_unit
from bonequant.settings import columns
from bonequant.settings.errors import InputError

# Columns that hold names, even where every name looks like a number.
ID_COLUMNS = ("case", "person", "pair", "scan", "regions")
TEXT_COLUMNS = {*columns.IDENTITY, *columns.PROVENANCE, "note"} - {"case", "slice", "kvp"}

_MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "nat", ".", "-", "--", "–", "—", "?"}
_MISSING |= {"#n/a", "#na", "#nv", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "\\n"}
# These may be categories, so they are missing only among numbers, dates and flags.
_NO_VALUE = {"none", "unknown", "missing", "nd", "n.d.", "nil", "not available", "not done"}
_FLAGS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar"), True)
_FLAGS |= dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False)

_GROUPED = r"[1-9]\d{{0,2}}(?:[{marks} '’\xa0\u202f]\d{{3}})+"
_NUMBER = r"[-+−]?(?:(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|[iI]nf)"
_PATTERNS = {
    mark: re.compile(_NUMBER.format(mark=mark, grouped=_GROUPED.format(marks=other)), re.ASCII)
    for mark, other in (".,", ",.")
}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", ", '’\xa0\u202f"),
    ",": str.maketrans("−,", "-.", ". '’\xa0\u202f"),
}
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
_WITH_UNIT = re.compile(r"([-+−]?[\d.,]*\d)(\s?)(%|°|[^\W\d][\w/²³^]*)")
_ID_NAME = re.compile(r"(?i:\b|_)(?i:id|no|nr|code|patient|subject|sample)(\b|_)|[a-z]I[Dd]\b")
_ENDS_IN_ZERO = re.compile(r"^\d+\.[1-9]\d*0$", re.MULTILINE)
_CODE = re.compile(r"0\d+|\d{16,}")  # a number would lose its zeros or its last digits
_CODE_LINE = re.compile(rf"\n(?:{_CODE.pattern})\n")
_TIME = r"(?:[ T]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?)?"
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?" + _TIME)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)" + _TIME)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NAMED_MONTH = re.compile(rf"(?:\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?, )\d{{4}}{_TIME}")


@dataclass
class Column:
    """A column's distinct cells, with the missing ones as "", and where each stands."""

    name: str
    codes: Any
    cells: list[str]
    values: list[str]  # the cells that could be a number or a date
    kind: str = "text"
    floats: Any = None  # of a column of plain decimals, which needs no closer look
    unit: str = ""
    factors: Any = 1  # for each of the cells, from its own unit to the column's


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell.strip()) for pattern in _PATTERNS.values())


def is_missing(cell: str) -> bool:
    word = cell.strip().lower()
    return word in _MISSING or word in _NO_VALUE


def type_columns(
    texts: Mapping[str, Sequence[str]], units: Mapping[str, str], separator: str = ""
) -> tuple[dict[str, Any], dict[str, str]]:
    """The columns, and `units` with those added that the cells state."""
    found = [_classify(name, cells, units.get(name, "")) for name, cells in texts.items()]
    mark = _decimal_mark([column for column in found if column.kind == "number"], separator)
    day_first = _day_first([column for column in found if column.kind == "date"])
    typed = {}
    for column in found:
        if column.floats is not None:
            values = column.floats
        elif column.kind == "number":
            values = _numbers(column, mark) * column.factors
        elif column.kind == "date":
            values = _dates(column, day_first)
        elif column.kind == "flag":
            values = np.array([_FLAGS.get(cell.lower(), np.nan) for cell in column.cells], object)
            values = values.astype(bool) if len(column.values) == len(column.cells) else values
        else:
            empty = "" if column.name in TEXT_COLUMNS else np.nan
            values = np.array([unquote(cell) or empty for cell in column.cells], object)
        typed[column.name] = values[column.codes]
    return typed, {**units, **{column.name: column.unit for column in found if column.unit}}


def _classify(name: str, texts: Sequence[str], unit: str) -> Column:
    is_name = name in ID_COLUMNS or name in TEXT_COLUMNS or _are_dotted_ids(name, texts)
    if not is_name and (plain := _plain_decimals(name, texts)):
        return plain
    codes, distinct = pd.factorize(np.array(texts, object))
    cells = [cell if type(cell) is Number else cell.strip() for cell in distinct]
    if is_name:
        return Column(name, codes, ["" if cell in ("NA", "#N/A") else cell for cell in cells], [])
    cells = ["" if cell.lower() in _MISSING else cell for cell in cells]
    column = Column(name, codes, _narrow_digits(cells), [])
    _take_units_off(column, unit or split_unit(name)[1])
    column.values = [cell for cell in column.cells if not is_missing(cell)]
    if not column.values:
        column.kind = "text" if any(cells) else "number"
    elif all(map(_PATTERNS["."].fullmatch, column.values)) or all(map(is_number, column.values)):
        column.kind = "text" if any(map(_CODE.fullmatch, column.values)) else "number"
    elif all(cell.lower() in _FLAGS for cell in column.values):
        column.kind = "flag"
    elif all(map(_is_date, column.values)):
        column.kind = "date"
    return column


def _plain_decimals(name: str, texts: Sequence[str]) -> Column | None:
    """A shortcut for measured values, which are most of a large table and are all distinct."""
    lines = "\n".join(texts)
    if lines.encode().translate(None, b"0123456789.eE+-\n") or _CODE_LINE.search(f"\n{lines}\n"):
        return None
    if "." not in lines or not (proof := _proof(texts, ".")):
        return None
    try:
        floats = np.array([text or "nan" for text in texts], float)
    except ValueError:
        return None
    return Column(name, slice(None), [], [proof], "number", floats)


def _are_dotted_ids(name: str, texts: Sequence[str]) -> bool:
    """Whether `1.10` is the tenth sample of subject 1, and so not the number 1.1."""
    lines = "\n".join(texts)
    if re.search(r"\.0\d", lines) or not (padded := _ENDS_IN_ZERO.findall(lines)):
        return False
    cells = set(texts)
    collide = any(cell.rstrip("0") in cells for cell in padded)
    counted = collide and all(f"{padded[0].partition('.')[0]}.{n}" in cells for n in range(1, 10))
    return bool(_ID_NAME.search(name)) or counted or (collide and len(cells) == len(texts))


def _narrow_digits(cells: list[str]) -> list[str]:
    if "".join(cells).isascii():
        return cells
    narrow = [cell.translate(_FULL_WIDTH) for cell in cells]
    return narrow if all(is_number(cell) for cell in narrow if cell) else cells


def _take_units_off(column: Column, wanted: str) -> None:
    """Make `115 lb` a number, in the header's unit if it has one. Else the column stays text."""
    numbers, units = [], []
    for cell in column.cells:
        found = _WITH_UNIT.fullmatch(cell)
        if found and is_number(found[1]) and (found[2] or is_unit(found[3])):
            numbers.append(found[1])
            units.append(standard_unit(found[3]))
        elif is_missing(cell) or is_number(cell):
            numbers.append(cell)
            units.append("")
        else:
            return
    stated = list(dict.fromkeys(filter(None, units)))
    bare = any(is_number(cell) for cell in column.cells)
    if not stated or (bare and not wanted):  # nothing says that 70 beside 115 lb is in pounds
        return
    wanted = wanted or stated[0]
    factors = [conversion(unit or wanted, wanted) for unit in units]
    if None not in factors:
        column.cells, column.unit = numbers, wanted
        column.factors = 1 if set(factors) == {1} else np.array(factors)


def _is_date(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (_YEAR_FIRST, _YEAR_LAST, _NAMED_MONTH))


def _marked(cells: Iterable[str]) -> Iterable[str]:
    return (cell for cell in cells if ("," in cell or "." in cell) and type(cell) is not Number)


def _proof(cells: Iterable[str], mark: str) -> str | None:
    """A cell that is a number only with this decimal mark."""
    other = _PATTERNS["," if mark == "." else "."]
    return next(
        (cell for cell in _marked(cells) if mark in cell and not other.fullmatch(cell)), None
    )


def _decimal_mark(numeric: list[Column], separator: str) -> str | None:
    """The table's decimal mark, if its numbers agree on one."""
    marks = [mark for mark in ".," if any(_proof(column.values, mark) for column in numeric)]
    if len(marks) == 1:
        return marks[0]
    # Only where semicolons part the cells is a point likely to part the thousands.
    commas = any("," in cell for column in numeric for cell in column.values)
    return "." if separator != ";" and not commas else None


def _numbers(column: Column, mark: str | None) -> Any:
    proofs = {own: cell for own in ".," if (cell := _proof(column.values, own))}
    if len(proofs) > 1:
        raise InputError(
            f"column '{column.name}' mixes decimal marks, as in {proofs['.']} and {proofs[',']}. "
            "Use one of them."
        )
    if not proofs and mark and _may_be_decimals(column.values, mark):
        mark = None
    mark = next(iter(proofs), mark)
    if mark is None and (unclear := next(iter(_marked(column.values)), None)):
        raise InputError(
            f"in column '{column.name}', {unclear} may have decimals or thousands. "
            "Save the table without thousands separators, with more decimals, or as .xlsx."
        )
    table, known = _TO_PYTHON[mark or "."], set(column.values)
    plain = [
        "nan" if cell not in known else cell if type(cell) is Number else cell.translate(table)
        for cell in column.cells
    ]
    whole = all(cell.lstrip("+-").isdigit() for cell in plain)
    return np.array(list(map(float, plain))).astype(np.int64 if whole else float)


def _may_be_decimals(cells: list[str], mark: str) -> bool:
    """Whether only other columns suggest that this one's mark parts thousands.

    Columns come from different programs. 1.012 beside 950 is a thousand, but beside 1 it is not.
    """
    other = "," if mark == "." else "."
    marked = [cell for cell in _marked(cells) if other in cell]
    hundreds = any(cell.isdigit() and len(cell) == 3 for cell in cells)
    return bool(marked) and not hundreds and all(cell.count(other) == 1 for cell in marked)


def _day_first(dated: list[Column]) -> bool | None:
    parts = [found for c in dated for cell in c.values if (found := _YEAR_LAST.fullmatch(cell))]
    day_first = any(int(found[1]) > 12 for found in parts)
    month_first = any(int(found[3]) > 12 for found in parts)
    if day_first != month_first:
        return day_first
    # No country puts the month first in a date with points.
    return True if not month_first and all(found[2] == "." for found in parts) else None


def _dates(column: Column, day_first: bool | None) -> Any:
    known, texts = set(column.values), []
    for cell in column.cells:
        if found := _YEAR_LAST.fullmatch(cell):
            if len(found[4]) == 2 or (day_first is None and int(found[1]) != int(found[3])):
                raise InputError(
                    f"in column '{column.name}', the date {cell} can be read in several ways. "
                    "Write dates as 2024-12-31, or save the table as .xlsx."
                )
            day, month = (found[1], found[3]) if day_first else (found[3], found[1])
            texts.append(f"{found[4]}-{month}-{day}{cell[found.end(4) :]}")
        else:
            texts.append(cell if cell in known else "")
    dates = pd.to_datetime(texts, format="mixed", errors="coerce")
    for cell, text, invalid in zip(column.cells, texts, dates.isna(), strict=True):
        if text and invalid:
            raise InputError(f"in column '{column.name}', {cell} is not a date. Correct it.")
    return dates.to_numpy("datetime64[us]")
