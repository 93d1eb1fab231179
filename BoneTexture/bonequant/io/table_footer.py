"""Rows that are no records: notes under a table, and its totals, means and the like."""

import re
import statistics
from collections.abc import Callable
from itertools import pairwise

from bonequant.io.table_cells import is_missing, is_number
from bonequant.io.table_rows import NumberedRow, filled
from bonequant.settings.errors import InputError

_SUMMARY_WORDS = re.compile(
    r"(grand |sub ?)?totals?|sum|n|count|mean|average|avg|median|s\.?[de]\.?m?|st\.? ?dev|std"
    r"|standard (deviation|error)|min(imum)?|max(imum)?|range|iqr|cv|variance"
)
_STATISTICS: tuple[Callable[[list[float]], float], ...] = (
    *(statistics.fmean, statistics.median, statistics.stdev, statistics.pstdev),
    *(min, max, sum, len),
)
_MOST_SUMMARIES = 10


def records(body: list[NumberedRow]) -> list[NumberedRow]:
    body = _without_notes(body)
    labelled = sum(_has_digit(row[0]) for _, row in body)
    if labelled >= max(len(body) * 0.7, 5):
        # Among numbered ids, a label without a digit stands out in any language.
        body = [entry for entry in body if not _is_named_summary(entry[1])]
        return _without_summaries(body)
    end = len(body)
    while end and len(body) - end < _MOST_SUMMARIES and _is_named_summary(body[end - 1][1]):
        end -= 1
    labels = [_label(row) for _, row in body[end:]]
    # One last row called Max may be a person.
    sure = len(set(labels)) > 1 or any("total" in label for label in labels)
    return body[:end] if sure and not any(_label(row) in labels for _, row in body[:end]) else body


def _without_notes(body: list[NumberedRow]) -> list[NumberedRow]:
    end = len(body)
    while end and filled(body[end - 1][1]) == 1:
        end -= 1
    apart = next(
        (i for i in range(max(end, 1), len(body)) if body[i][0] > body[i - 1][0] + 1), None
    )
    if end and apart and any(" " in cell.strip() for cell in body[apart][1]):
        return body[:apart]
    return body


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _label(row: list[str]) -> str:
    return next((cell for cell in row if cell.strip()), "").strip(" :").casefold()


def _is_named_summary(row: list[str]) -> bool:
    if _has_digit(row[0]) or not _SUMMARY_WORDS.fullmatch(_label(row)):
        return False
    return sum(not (_has_digit(cell) or is_missing(cell)) for cell in row) == 1


def _without_summaries(body: list[NumberedRow]) -> list[NumberedRow]:
    """Drop the last rows if they have no id and hold a statistic of the rows above."""
    end = len(body)
    while end and not _has_digit(body[end - 1][1][0]):
        end -= 1
    if not 0 < len(body) - end <= _MOST_SUMMARIES:
        return body
    above = [row for _, row in body[:end]]
    others = [entry for entry in body[end:] if not _summarises(entry[1], above)]
    gaps = [after > before + 1 for (before, _), (after, _) in pairwise(body[: end + 1])]
    if others and gaps[-1] and sum(gaps) == 1:
        raise InputError(
            f"row {others[0][0]} stands apart below the table, with no id like the others. Remove "
            "it if it is a summary or a note, or else the empty row above it."
        )
    return body[:end] + others


def _summarises(row: list[str], above: list[list[str]]) -> bool:
    stated = []  # each number, how far rounding may have moved it, and its column
    for index, cell in enumerate(row):
        column = [_float(other[index]) for other in above if index < len(other)]
        numbers = [number for number in column if number is not None]
        if (value := _float(cell)) is not None and len(numbers) > 1:
            decimals = len(re.split("[.,]", f"{cell.strip()}.")[1])
            stated.append((value, 0.51 * 10**-decimals + 1e-9 * abs(value), numbers))
    return len(stated) > 1 and any(
        all(abs(statistic(numbers) - value) <= slack for value, slack, numbers in stated)
        for statistic in _STATISTICS
    )


def _float(cell: str) -> float | None:
    plain = cell.strip().replace(",", ".").replace("−", "-")
    return float(plain) if is_number(cell) and re.fullmatch(r"-?\d*\.?\d+", plain) else None
