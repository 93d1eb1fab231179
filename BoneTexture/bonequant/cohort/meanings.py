"""What a table's names and values mean, however they are spelled."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache
from unicodedata import normalize

import numpy as np
import pandas as pd

from bonequant.settings.errors import InputError
from bonequant.settings.training import Codes

_SEXES = dict.fromkeys(("f", "w", "woman", "women"), "female") | dict.fromkeys(
    ("m", "man", "men"), "male"
)
_ANSWERS = {"y": "yes", "true": "yes", "n": "no", "false": "no"}
_CODE = re.compile(r"([^\W\d_]+)\s*=\s*(-?\d+)|(-?\d+)\s*=\s*([^\W\d_]+)")


@lru_cache(maxsize=100_000)
def simple_name(name: str) -> str:
    """`Height (cm)` and `HeightCm` both give `height_cm`."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", str(name))
    return re.sub(r"[^\w.*]+", "_", words.casefold()).strip("_")


def is_sex(name: str) -> bool:
    return bool(re.fullmatch(r"(patient_?)?(sex|gender)(_.*\d.*|_code|_m_f)?", simple_name(name)))


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The column called `name`, whatever its capitals and punctuation."""
    names = list(columns)
    if name in names:
        return name
    wanted = simple_name(name).replace("_", "")
    alike = [column for column in names if simple_name(column).replace("_", "") == wanted]
    if not alike and is_sex(name):
        alike = [column for column in names if is_sex(column)]
    return alike[0] if len(alike) == 1 else None


def require_column(columns: Iterable[str], name: str, purpose: str) -> str:
    names = list(columns)
    if (found := find_column(names, name)) is not None:
        return found
    likely = get_close_matches(name, names, n=1)
    hint = f"Did you mean '{likely[0]}'?" if likely else f"It has: {some(names, 20)}."
    raise InputError(f"The table has no column '{name}' for {purpose}. {hint}")


def match_columns(columns: Iterable[str], pattern: str) -> list[str]:
    """The columns that fit a pattern, in which * is any text and | separates spellings."""
    options = [simple_name(option) for option in pattern.split("|")]
    return [name for name in columns if any(fnmatchcase(simple_name(name), o) for o in options)]


def some(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def as_text(column: pd.Series) -> pd.Series:
    """Values as text, with 1.0 as `1` and a missing one as empty."""
    index, values = pd.factorize(column)
    words = np.array([*(_spell(value) for value in values), ""], dtype=object)
    return pd.Series(words[index], index=column.index, name=column.name, dtype=object)


def _spell(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


def text_of(table: pd.DataFrame, name: str) -> pd.Series:
    """A column as text, all empty if the table lacks it."""
    return as_text(table[name]) if name in table else pd.Series("", table.index, dtype=object)


def distinct(column: pd.Series) -> list[str]:
    return sorted(set(as_text(column)) - {""})


def flag_of(table: pd.DataFrame, name: str) -> pd.Series:
    return text_of(table, name).map(meaning).isin(("yes", "1"))


def meaning(value: str) -> str:
    word = " ".join(normalize("NFKC", value).casefold().split()).removesuffix(".")
    return _ANSWERS.get(word, word)


def side_of(text: str) -> str:
    return {"l": "left", "r": "right"}.get(text.lower(), text.lower())


def code_book(name: str, codes: Codes) -> dict[str, str]:
    """What the user, or a header such as `Sex (M=1, F=2)`, says a column's codes stand for."""
    book = {a or b: c or d for c, a, b, d in _CODE.findall(name)}
    for column, given in codes.items():
        if find_column([name], column) is not None:
            book |= {str(code).strip().casefold(): str(word) for code, word in given.items()}
    return book


def decode(column: pd.Series, codes: Codes) -> pd.Series:
    book = code_book(str(column.name), codes)
    return as_text(column).map(lambda value: book.get(value.casefold(), value)).astype(object)


def by_meaning(column: pd.Series, codes: Codes) -> pd.Series:
    """Floats for a column of numbers, else one spelling of each category, with None for missing."""
    name = str(column.name)
    if column.dtype.kind in "iuf" and not code_book(name, codes):
        return _finite(column)
    words = decode(column, codes).map(meaning).astype(object)
    if is_sex(name):
        words = words.map(lambda word: _SEXES.get(word, word)).astype(object)
    numbers = pd.to_numeric(words, errors="coerce")
    if (numbers.notna() | (words == "")).all():
        return _finite(numbers)
    return words.where(words != "", None)


def _finite(column: pd.Series) -> pd.Series:
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    return pd.Series(
        np.where(np.isfinite(numbers), numbers, np.nan), column.index, name=column.name
    )


def is_number(column: pd.Series) -> bool:
    return bool(column.dtype.kind == "f")
