"""From a table file to rows of text."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from bonequant.io.formats import reading
from bonequant.settings.errors import InputError

MAX_TABLE_BYTES = 2_000_000_000
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_SEPARATORS = "\t;|,"  # on a tie the comma loses, since it also turns up in numbers and names


class Number(str):
    """A workbook's numeric cell, whose point is a decimal point whatever the other cells use."""


class Spanned(str):
    """A workbook's cell that is merged with the one on its left, and repeats its text."""


NumberedRow = tuple[int, list[str]]


@dataclass
class Rows:
    rows: list[list[str]]  # empty ones too, so that messages count rows as a spreadsheet does
    separator: str = ""  # empty for a workbook
    closed: bool = True  # whether the last line has its line break


def filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip() and type(cell) is not Spanned)


def read_rows(path: Path) -> Rows:
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".sav", ".dta"):
        raise InputError(f"{path.suffix} files cannot be read. Save {path.name} as .xlsx or CSV.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        with reading(path), warnings.catch_warnings(action="ignore"):
            return Rows(_read_workbook(path))
    text = read_text(path)
    stated = re.match(r'"?sep=(.)"?[ \t]*(?=[\r\n])', text, re.IGNORECASE)
    text = text[stated.end() :] if stated else text
    separator = stated[1] if stated else max(_SEPARATORS, key=lambda at: _regular_rows(text, at))
    parser = _parser(text, separator, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(parser)
    except csv.Error as error:
        raise InputError(
            f"{path.name}, row {len(rows) + 1}: a quotation mark is out of place or never closed. "
            "Correct it, or save the table as .xlsx."
        ) from error
    return Rows(rows, separator, text.endswith(("\n", "\r")))


def read_text(path: Path) -> str:
    with reading(path), _open(path) as file:
        content = bytearray()
        while chunk := file.read(1 << 24):
            content += chunk
            _check_size(len(content), path)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.")
    return text


def _open(path: Path) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        return OPENERS.get(path.suffix.lower(), open)(path, "rb")
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search("__MACOSX|/$", name)]
        if len(names) != 1:
            raise InputError(f"{path.name} holds {len(names)} files. Unpack it and give the table.")
        return archive.open(names[0])


def _check_size(size: int, path: Path) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{path.name} holds over {MAX_TABLE_BYTES:,} bytes, a table's limit.")


def _parser(text: str, separator: str, *, strict: bool) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _regular_rows(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells."""
    rows = islice(_parser(text[:100_000], separator, strict=False), 200)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0) or -(separator != ",")


def _read_workbook(path: Path) -> list[list[str]]:
    """The one visible sheet that holds a table."""
    import openpyxl

    with ZipFile(path) as archive:
        _check_size(sum(entry.file_size for entry in archive.infolist()), path)
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        merges = any(b"mergeCell " in archive.read(name) for name in sheets)
    # The read-only mode takes far less memory, but knows nothing of merged cells.
    with closing(openpyxl.load_workbook(path, read_only=not merges, data_only=True)) as book:
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        tables = {sheet.title: _sheet_rows(sheet, merges) for sheet in visible}
    used = [title for title, rows in tables.items() if any(map(any, rows))]
    wide = [title for title in used if sum(filled(row) > 1 for row in tables[title]) > 1] or used
    if len(wide) > 1:
        raise InputError(
            f"{path.name} has tables on several sheets ({', '.join(wide)}). "
            "Hide the others, or save the right one by itself."
        )
    return tables[wide[0]] if wide else []


def _sheet_rows(sheet: Any, merges: bool) -> list[list[str]]:
    """A merged cell's value stands in each row and column that it covers."""
    if not merges:
        sheet.reset_dimensions()  # some programs state a wrong size
    rows = [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()]
    for area in sheet.merged_cells.ranges if merges else ():
        text = rows[area.min_row - 1][area.min_col - 1]
        for row in rows[area.min_row - 1 : area.max_row]:
            across = [Spanned(text)] * (area.max_col - area.min_col)
            row[area.min_col - 1 : area.max_col] = [text, *across]
    return rows


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # an id that is shown as 007
    if type(value) in (int, float):
        return Number(repr(value))
    return "" if value is None else str(value)


# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def quote(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unquote(cell: str) -> str:
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    kept = re.fullmatch(r'="(\d+)"', cell)  # how exports keep the zeros of an id
    return kept[1] if kept else str(cell)
