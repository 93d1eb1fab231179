"""A clinical column's cells as numbers or categories, without its codes for missing values."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bonequant.cohort.hints import t_score_site
from bonequant.cohort.meanings import as_text, by_meaning, distinct, is_number, meaning, some
from bonequant.settings.training import CohortSettings

_CENSORED = re.compile(r"([<≤]|[>≥])=? ?(\d*[.,]?\d+)")
_NINES = (-9, -99, -999, -9999, 99, 999, 9999, 99999, 99.9, 999.9)
_OTHER_CODES = (-1, -7, -8, -77, -88, -777, -888, 77, 88, 777, 888, 7777, 8888, 77777)
_LEAST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Cleaned:
    values: pd.Series
    missing: tuple[str, ...] = ()  # the codes that were taken out
    question: str = ""  # what must be settled before the column is used


def clean(column: pd.Series, missing: tuple[str, ...] | None, settings: CohortSettings) -> Cleaned:
    """`missing` are the user's codes. With None, they are found from the values."""
    name = str(column.name)
    if missing:
        column = column.mask(as_text(column).map(_spelling).isin(list(map(_spelling, missing))))
    values = by_meaning(column, settings.codes)
    if not is_number(values):
        values, question = _numbers_among_text(values, settings)
        if question or not is_number(values):
            return Cleaned(values, missing or (), question)
    if missing is None and (codes := _missing_codes(values, t_score_site(name) is not None)):
        return Cleaned(values.mask(values.isin(codes)), tuple(f"{code:g}" for code in codes))
    return Cleaned(values, missing or ())


def _spelling(text: str) -> str:
    """-9 and -9.0 are one code."""
    return re.sub(r"(?<=\d)\.0+$", "", meaning(text).replace("−", "-"))


def _missing_codes(values: pd.Series, is_t_score: bool) -> list[float]:
    """Usual codes, such as −9 and 999, that no real value comes near."""
    kinds = values.dropna().unique()
    if is_t_score:
        return sorted(code for code in _NINES if code in kinds)
    if values.count() < _LEAST_ROWS:
        return []
    answers = set(kinds) - {7, 8, 9}
    if answers in ({0, 1}, {1, 2}):  # a survey's "refused" and "do not know"
        return sorted(set(kinds) - answers)
    suspects = kinds[np.isin(kinds, (*_NINES, *_OTHER_CODES))]
    rest = np.setdiff1d(kinds, suspects)
    if len(rest) < 2:
        return []
    low, high, reach = rest[0], rest[-1], rest[-1] - rest[0]
    repeated_nines = low - reach / 2 > -9 and (values == -9).sum() > 1
    # −1 beside 0 and 1 may be a score, and so may a change of −7 among whole numbers.
    return sorted(
        code
        for code in suspects
        if (code == -9 and repeated_nines)
        or code > high + reach
        or code < low - reach
        or (code < 0 <= low and (code < -1 or low > 0))
    )


def _numbers_among_text(words: pd.Series, settings: CohortSettings) -> tuple[pd.Series, str]:
    """Numbers with some `<5` or stray words among them are no categories."""
    text = as_text(words)
    numbers = pd.to_numeric(text.str.replace(r"^(-?\d+),(\d\d?)$", r"\1.\2", regex=True), "coerce")
    others = distinct(text[numbers.isna()])
    limits = {word: found for word in others if (found := _CENSORED.fullmatch(word))}
    if numbers.notna().any() and limits and len(limits) == len(others):
        if not settings.censored:
            return words, (
                f"'{words.name}' holds {some(limits, 3)}, which is a number beyond what the test "
                "can measure. Say what to put in its place with --censored: limit, half or missing."
            )
        stand_ins = {word: _stand_in(found, settings.censored) for word, found in limits.items()}
        return numbers.fillna(text.map(stand_ins).astype(float)).astype(float), ""
    with_units = words.dropna().astype(str).str.fullmatch(r"[<>]?[\d.,]+ ?[^\d\s+-]\S*|[\d.,]+")
    measured = len(others) > 5 and with_units.all() and any("/" in w or " " in w for w in others)
    if numbers.count() > 0.7 * words.count() or measured:
        return words, (
            f"'{words.name}' holds numbers, but also {some(map(repr, others), 3)}. Write every "
            "value as a number in one unit, name the codes for missing ones with --missing, or "
            "leave the column out with --exclude."
        )
    return words, ""


def _stand_in(censored: re.Match[str], rule: str) -> float:
    limit, below = float(censored[2].replace(",", ".")), censored[1] in "<≤"
    return {"limit": limit, "half": limit / 2 if below else limit, "missing": np.nan}[rule]
