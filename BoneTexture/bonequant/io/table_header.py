"""Finding a table's header: its row, or its two rows, and the units under the names."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from bonequant.io.table_cells import is_missing, is_number
from bonequant.io.table_rows import NumberedRow, Spanned, filled, unquote
from bonequant.quantities import is_unit, standard_unit
from bonequant.settings.errors import InputError

_SEARCHED_ROWS = 100


@dataclass(frozen=True)
class Header:
    rows: list[list[str]]  # as they were written
    names: list[str]
    units: dict[int, str]  # by the column's index
    end: int  # the index of the first row below it


def find_header(rows: list[NumberedRow]) -> Header:
    """`rows` are those that are not empty."""
    start = _header_index(rows[:_SEARCHED_ROWS])
    cells = [row for _, row in rows[: start + 4]]
    if (
        start
        and rows[start - 1][0] + 1 == rows[start][0]
        and _groups(*cells[start - 1 : start + 1])
    ):
        written, names = cells[start - 1 : start + 1], _joined(*cells[start - 1 : start + 1])
    elif _continues(cells[start:]) and _subdivides(*cells[start : start + 2]):
        written, names = cells[start : start + 2], _joined(*cells[start : start + 2])
        start += 1
    else:
        written, names = [cells[start]], [_tidy(cell) for cell in cells[start]]
    if not _continues(cells[start:]):
        return Header(written, names, {}, start + 1)
    under = {i: _tidy(cell).strip("()[]") for i, cell in enumerate(cells[start + 1]) if i}
    units = {i: standard_unit(text) for i, text in under.items() if text not in ("", *names)}
    return Header([*written, cells[start + 1]], names, units, start + 2)


def _tidy(cell: str) -> str:
    return " ".join(unquote(cell.strip()).split())


def _header_index(rows: list[NumberedRow]) -> int:
    """The first row that spans the table. Titles and notes above it fill fewer cells."""
    counts = [filled(row) for _, row in rows]
    wordy = [not any(map(is_number, row)) for _, row in rows]
    remarks = [row[0].startswith("# ") for _, row in rows]
    widest = max((n for n, remark in zip(counts, remarks, strict=True) if not remark), default=0)
    spanning = [i for i, count in enumerate(counts) if 2 * count > widest and not remarks[i]] or [0]
    # One unnamed column of row numbers beside a single named one still makes a header.
    start = 0 if widest == 2 and not rows[0][1][0].strip() and len(rows[0][1]) == 2 else spanning[0]
    # A wide title gives itself away when a wider row of words, and then numbers, follow it.
    for index in range(start + 1, len(rows) - 1):
        if counts[index] == widest > counts[start] and wordy[index] and not wordy[index + 1]:
            if not any(wordy[index + 1 :]) and (
                rows[start][1][0].strip() or not rows[start][1][-1].strip()
            ):
                start = index
            break
        if counts[index] == widest:
            break
    number, header = rows[start]
    if 2 * sum(map(is_number, header)) >= counts[start] and not _are_years(header):
        raise InputError(f"row {number} holds numbers, not names. Put the column names above it.")
    return start


def _are_years(header: list[str]) -> bool:
    numbers = [cell.strip() for cell in header if is_number(cell)]
    return len(numbers) > 1 and all(len(n) == 4 and "1900" < n < "2100" for n in numbers)


def _groups(upper: list[str], names: list[str]) -> bool:
    """Whether the row above the names groups or completes them. A title does neither."""
    if any(map(is_number, upper)) or len(upper) > len(names) + upper.count(""):
        return False
    pairs = [(a.strip(), b.strip()) for a, b in zip(upper, names, strict=False)]
    repeats = max(Counter(filter(None, map(str.strip, names))).values()) > 1
    merged = sum(type(a) is not Spanned and type(b) is Spanned for a, b in pairwise(upper))
    if filled(upper) == 1 and pairs[0][0]:
        return False
    completes = any(above and below in ("", above) for above, below in pairs)
    return completes or repeats or merged > 1 or not pairs[0][0]


def _continues(rows: list[list[str]]) -> bool:
    """Whether the second of these rows is still header: it has no id, and words above numbers."""
    if len(rows) < 3:
        return False
    upper, row, below = rows[:3]
    own = [
        (cell, under)
        for above, cell, under in zip([*upper, *[""] * len(row)], row, below, strict=False)
        if cell != above and not is_missing(cell)
    ]
    no_id = row[0].strip() in ("", upper[0].strip()) and bool(below[0].strip())
    wordy = not any(is_number(cell.lstrip("<>≤≥= ")) for cell, _ in own)
    return no_id and wordy and 2 * sum(is_number(under) for _, under in own) > len(own)


def _subdivides(upper: list[str], lower: list[str]) -> bool:
    """Whether the lower row names columns that the upper one leaves open or calls alike."""
    counts = Counter(cell.strip() for cell in upper)
    padded = [*upper, *[""] * len(lower)]
    return any(
        cell.strip() and not is_unit(cell) and counts[above.strip()] + (not above.strip()) > 1
        for above, cell in zip(padded, lower, strict=False)
    )


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """`T-score` over `Neck` gives `T-score Neck`. In CSV a group lasts until the next begins."""
    merged = any(type(cell) is Spanned for cell in upper)
    names, group = [], ""
    for index in range(max(len(upper), len(lower))):
        above, below = (_tidy(row[index]) if index < len(row) else "" for row in (upper, lower))
        above = above or ("" if merged or not below else group)
        group = above if below and below != above else ""
        if is_unit(below.strip("()[]")):
            below, group = f"({below.strip('()[]')})", ""
        names.append(above if below == above else f"{above} {below}".strip())
    return names
