"""Columns whose values show that they are no features, whatever they are called."""

import numpy as np
import pandas as pd

from bonequant.cohort.cohort import Cohort
from bonequant.cohort.meanings import is_number
from bonequant.cohort.plan import AN_ID, MAX_CATEGORIES, Plan, having_role, with_role
from bonequant.image import Array

GIVES_AWAY = "it gives the outcome away"


def screen_values(cohort: Cohort) -> Plan:
    plan, people, measured = cohort.plan, cohort.person.nunique(), set(cohort.measured)
    truth = None if cohort.truth is None else cohort.truth.to_numpy()
    found: dict[str, list[str]] = {}
    for name in having_role(plan, "feature"):
        if not (name in measured or plan[name].is_chosen or plan[name].question):
            found.setdefault(why_unfit(cohort.frame[name], truth, people), []).append(name)
    found.pop("", None)
    for why, names in found.items():
        plan = with_role(plan, names, "ignored", why)
    return plan


def why_unfit(column: pd.Series, truth: Array | None, people: int) -> str:
    values = column.to_numpy()
    filled = pd.notna(values)
    values = values[filled]
    kinds = pd.unique(values)  # in the table's order
    if len(kinds) < 2:
        return "one value only"
    if not is_number(column):
        if len(kinds) > min(MAX_CATEGORIES, max(people / 2, 2)):
            return "free text"
    elif len(kinds) == people >= 10 and _counts_up(kinds):
        return AN_ID
    if truth is not None and people >= 16 and _gives_away(values, len(kinds), truth[filled]):
        return GIVES_AWAY
    return ""


def _counts_up(numbers: Array) -> bool:
    """Whole numbers, one to a person, that are consecutive or in the table's order."""
    consecutive = np.ptp(numbers) == len(numbers) - 1
    in_order = len(numbers) >= 60 and (np.diff(numbers) > 0).all()
    return bool((numbers % 1 == 0).all() and (consecutive or in_order))


def _gives_away(values: Array, kinds: int, truth: Array) -> bool:
    """Whether the outcome is a recoding of this column, or a cut through it.

    A cut leaves almost no gap between the classes, unlike a strong real difference.
    """
    positive, negative = values[truth], values[~truth]
    if not (len(positive) and len(negative)):
        return False
    if values.dtype.kind != "f":
        return kinds <= len(values) / 4 and set(positive).isdisjoint(negative)
    if kinds <= min(5, len(values) / 8):
        return set(positive).isdisjoint(negative)
    gap = max(positive.min() - negative.max(), negative.min() - positive.max())
    return bool(len(values) >= 30 and 0 < gap < 0.2 * values.std())
