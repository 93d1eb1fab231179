"""The one table reader: it alone finds the header row, the decimal mark and the missing values.

Units that stand in the cells, or in a row under the names, are kept in `frame.attrs["units"]`.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from bonequant.io.table_cells import type_columns
from bonequant.io.table_footer import records
from bonequant.io.table_header import Header, find_header
from bonequant.io.table_rows import NumberedRow, Rows, filled, read_rows
from bonequant.quantities import split_unit
from bonequant.settings.errors import InputError

UNNAMED = "column_"  # with its number, the name of a column that has none


def read_table_file(path: Path) -> pd.DataFrame:
    found = read_rows(path)
    try:
        texts, stated = _text_columns(found)
        columns, units = type_columns(texts, stated, found.separator)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    return _with_units(pd.DataFrame(columns), units)


def tidy_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Read the text columns of a table in memory as those of a file are read."""
    frame = frame.set_axis(_numbered([str(name).strip() for name in frame.columns]), axis=1)
    texts = {
        name: [("" if pd.isna(cell) else str(cell)) for cell in frame[name]]
        for name in frame.columns
        if len(frame) and _holds_text(frame[name])
    }
    try:
        columns, units = type_columns(texts, stated_units(frame))
    except InputError as error:
        raise InputError(f"The table: {error}") from error
    return _with_units(frame.assign(**columns), units)


def stated_units(frame: pd.DataFrame) -> dict[str, str]:
    """The units that the reader found outside the columns' names."""
    return dict(frame.attrs.get("units", {}))


def names_with_units(frame: pd.DataFrame) -> list[str]:
    """The columns' names for writing, so that no unit is lost."""
    units = stated_units(frame)
    return [f"{name} ({units[name]})" if name in units else str(name) for name in frame.columns]


def _holds_text(column: pd.Series) -> bool:
    if (kind := pd.api.types.infer_dtype(column)).startswith("mixed"):
        return any(isinstance(cell, str) for cell in column)
    return bool(kind == "string")


def _with_units(frame: pd.DataFrame, units: Mapping[str, str]) -> pd.DataFrame:
    if outside := {name: unit for name, unit in units.items() if unit != split_unit(name)[1]}:
        frame.attrs["units"] = outside
    return frame


def _text_columns(found: Rows) -> tuple[dict[str, Sequence[str]], dict[str, str]]:
    """Each column's cells, and the units that a row under the names gives."""
    rows = [(number, row) for number, row in enumerate(found.rows, 1) if "".join(row).strip()]
    if not rows:
        raise InputError("the table is empty.")
    header = find_header(rows)
    body = records([entry for entry in rows[header.end :] if entry[1] not in header.rows])
    if found.separator:
        _check_widths(header, body, found)
    width = max([len(header.names), *(len(row) for _, row in body)])
    names = header.names + [""] * (width - len(header.names))
    padded = (row if len(row) == width else row + [""] * (width - len(row)) for _, row in body)
    cells = list(zip(*padded, strict=True)) or [()] * width
    kept = {
        index: name or f"{UNNAMED}{index + 1}"
        for index, name in enumerate(names)
        if (name or not _is_filler(cells[index])) and not _is_repeated(index, names, cells)
    }
    kept = dict(zip(kept, _numbered(list(kept.values())), strict=True))
    units = {kept[index]: unit for index, unit in header.units.items() if index in kept}
    return {name: cells[index] for index, name in kept.items()}, units


def _check_widths(header: Header, body: list[NumberedRow], found: Rows) -> None:
    width = len(header.names)
    for number, row in body:
        if len(row) > width and "".join(row[width:]).strip():
            raise InputError(
                f"row {number} has {len(row)} cells under {width} column names. "
                f"Put cells that hold '{found.separator}' in quotes, or save the table as .xlsx."
            )
    # Some programs leave out empty cells at the end of every row, but none does so just once.
    named = filled(header.names)
    short = [(number, row) for number, row in body if len(row) < named]
    if len(short) == 1 and len(body) > 2:
        cut = short[0] == body[-1] and not found.closed
        cause = "The file seems cut off" if cut else "A cell or a separator is missing"
        raise InputError(
            f"row {short[0][0]} has {len(short[0][1])} cells under {width} column names. "
            f"{cause}: complete the row or remove it."
        )


def _is_filler(column: Sequence[str]) -> bool:
    """Whether an unnamed column is empty, or the row numbers that R and pandas write."""
    cells = [cell.strip() for cell in column]
    counting = (cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))
    return not any(cells) or any(counting)


def _is_repeated(index: int, names: list[str], cells: Sequence[Sequence[str]]) -> bool:
    """Whether an earlier column has the same name and the same cells."""
    first = names.index(names[index])
    return bool(names[index]) and first < index and cells[first] == cells[index]


def _numbered(names: list[str]) -> list[str]:
    """Two columns called `Version` become `Version #1` and `Version #2`."""
    counts, seen = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name} #{seen[name]}" if counts[name] > 1 else name)
    return numbered
