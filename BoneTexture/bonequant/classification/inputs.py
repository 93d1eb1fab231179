"""A model's inputs, and turning a table's columns into the numbers that learners take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from bonequant.classification.rounding import coarse_range
from bonequant.cohort.meanings import as_text, distinct, is_number, is_sex, some
from bonequant.image import Array
from bonequant.quantities import split_unit
from bonequant.settings.errors import InputError
from bonequant.settings.recipe import Bins
from bonequant.settings.texture import IN_GREY_UNITS

_NO_YES = {"0": "no", "1": "yes"}


@dataclass(frozen=True, kw_only=True)
class Input:
    name: str
    source: Literal["scan", "clinical"]
    unit: str = ""
    categories: tuple[str, ...] = ()  # none for a number
    low: float | None = None  # the 1st and 99th percentiles in training, rounded outwards
    high: float | None = None
    bins: Bins | None = None

    @property
    def width(self) -> int:
        """How many columns it becomes. Two categories need only one."""
        return len(self.categories) if len(self.categories) > 2 else 1

    @property
    def has_bare_codes(self) -> bool:
        return any(category.isdigit() for category in self.categories) and self.width == 1

    def with_range_of(self, column: pd.Series) -> "Input":
        if self.categories or not len(values := column.dropna().to_numpy()):
            return self
        low, high = coarse_range(values, (1, 99))
        return replace(self, low=float(low), high=float(high))

    def read(self, column: pd.Series) -> pd.Series:
        """The column as this input's numbers or categories."""
        if not self.categories:
            if not is_number(column):
                words = column[pd.to_numeric(column, errors="coerce").isna()]
                raise InputError(f"'{self.name}' must be a number, not {some(distinct(words), 3)}.")
            return column
        words = as_text(column)
        if set(self.categories) <= {"no", "yes"} and set(words) <= {"", *_NO_YES}:
            words = words.map(lambda word: _NO_YES.get(word, word))
        if unknown := sorted(set(words) - {"", *self.categories}):
            raise InputError(
                f"'{self.name}' holds {some(unknown)}, and the model knows "
                f"{some(self.categories)}. Say what each value means with --codes, as in "
                f'"{self.name}:{unknown[0]}={self.categories[0]}".'
            )
        return words

    def encode(self, values: pd.Series) -> Array:
        """The result of `read` as columns of numbers, with NaN where it is missing."""
        if self.categories:
            words = values.to_numpy(dtype=object)[:, None]
            marks = words == np.array(self.categories[-self.width :], dtype=object)
            return np.where(words == "", np.nan, marks.astype(float))
        numbers = values.to_numpy(dtype=float)
        if self.bins:
            binned = np.take(self.bins.values, np.searchsorted(self.bins.edges, numbers, "right"))
            numbers = np.where(np.isnan(numbers), np.nan, binned)
        return numbers[:, None]


def describe_input(
    column: pd.Series, unit: str, *, measured: bool, grey: str, bins: Bins | None
) -> Input:
    """`unit` is the plan's, and `grey` labels the scan's grey values."""
    name = str(column.name)
    if not measured and (categories := _categories(column)):
        return Input(name=name, source="clinical", categories=categories)
    if measured:
        unit = grey if name.rpartition(".")[2] in IN_GREY_UNITS else split_unit(name)[1]
    elif name.lower() == "age":
        unit = unit or "years"
    item = Input(name=name, source="scan" if measured else "clinical", unit=unit, bins=bins)
    return item.with_range_of(column)


def _categories(column: pd.Series) -> tuple[str, ...]:
    """Text is categories, and so are the codes 0/1 and 1/2, which must never be mixed up."""
    sex = is_sex(str(column.name))
    if is_number(column) and column.nunique() > 2 and not sex:
        return ()
    found = tuple(distinct(column))
    if found == ("0", "1") and not sex:
        return ("no", "yes")
    return found if sex or found == ("1", "2") or not is_number(column) else ()


def encode(inputs: Sequence[Input], frame: pd.DataFrame) -> Array:
    return np.hstack([item.encode(item.read(frame[item.name])) for item in inputs])


def owners(inputs: Sequence[Input]) -> Array:
    """For each encoded column, the index of its input."""
    return np.repeat(np.arange(len(inputs)), [item.width for item in inputs])


def has_enough(inputs: Sequence[Input], frame: pd.DataFrame) -> pd.Series:
    """The rows with any value at all, and with one from the scan if the model reads scans."""
    names = [item.name for item in inputs if item.source == "scan"]
    return frame[names or [item.name for item in inputs]].notna().any(axis=1)
