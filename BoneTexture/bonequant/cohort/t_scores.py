"""Which columns are the T-scores that a diagnosis is made from.

The lowest T-score is that of L1 to L4 together, the femoral neck and the total hip. Ward's area,
the trochanter and single vertebrae do not count.
"""

import re
from collections.abc import Sequence

import pandas as pd

from bonequant.cohort.hints import t_score_site
from bonequant.cohort.meanings import is_number, require_column, simple_name, some
from bonequant.cohort.plan import Plan, having_role
from bonequant.settings.errors import InputError
from bonequant.settings.training import WHO_OUTCOMES, CohortSettings

_POSSIBLE = (-8.5, 12)  # the spine's reaches high in osteoarthritis
_REMEDY = "Name the T-scores that count with --t-scores."


def named_t_scores(columns: Sequence[str], rule: str) -> list[str]:
    sites = ("neck",) if rule.startswith("neck") else ("neck", "hip", "spine", "lowest")
    return [name for name in columns if t_score_site(name) in sites]


def t_score_sources(
    table: pd.DataFrame, plan: Plan, rule: str, settings: CohortSettings
) -> list[str]:
    names = [require_column(table, name, "a T-score") for name in settings.t_scores]
    names = names or having_role(plan, "outcome_source")
    if rule.startswith("neck") and len(names) > 1:
        names = named_t_scores(names, rule) or names
    if not names:
        undecided = [name for name in plan if not plan[name].is_chosen]
        names = named_t_scores(undecided, rule)
        if not names:
            raise InputError(
                f"The table has no column '{settings.outcome}', and no T-scores to make it from "
                f"({WHO_OUTCOMES[rule]}). Name them with --t-scores."
            )
        _require_one_each(names)
        if not rule.startswith("neck"):
            _require_no_others(table[undecided], plan, names)
    for name in names:
        _require_possible(table[name])
    return names


def _require_possible(column: pd.Series) -> None:
    low, high = _POSSIBLE
    if not is_number(column) or not column.dropna().between(low, high).all():
        raise InputError(
            f"'{column.name}' holds text, or values outside {low} to {high}, which are no "
            "T-scores. Name its missing codes with --missing, or other columns with --t-scores."
        )
    if column.count() >= 20 and column.min() >= 0:
        raise InputError(f"'{column.name}' is never below 0, so it holds no T-scores. {_REMEDY}")


def _require_one_each(names: list[str]) -> None:
    """Two T-scores of one site are the two hips, or else two visits."""
    for site in set(map(t_score_site, names)):
        own = [name for name in names if t_score_site(name) == site]
        sideless = {
            re.sub(r"left|right|(?<![a-z])[lr]t?(?![a-z\d])", "", simple_name(n)) for n in own
        }
        if len(own) > 1 and (len(own) > 2 or len(sideless) > 1):
            raise InputError(f"The table has several T-scores of one site: {some(own)}. {_REMEDY}")


def _require_no_others(table: pd.DataFrame, plan: Plan, names: list[str]) -> None:
    """A T-score that is passed over would make some people negative who are not."""
    sites = {name: t_score_site(name) for name in table}
    unclear = [name for name, site in sites.items() if site == "unclear"]
    if "spine" not in map(t_score_site, names):
        unclear += [name for name, site in sites.items() if site == "vertebra"]
    features = (name for name in table if plan[name].role == "feature" and name.count(".") != 2)
    unclear += [name for name in features if _looks_like_t_scores(table[name])]
    if unclear:
        raise InputError(
            f"Besides {some(names)}, these may be T-scores of the spine or the hip: "
            f"{some(unclear)}. {_REMEDY}"
        )


def _looks_like_t_scores(column: pd.Series) -> bool:
    if not is_number(column) or column.nunique() < 10:
        return False
    below_zero = column.mean() < -3 * column.std() / column.count() ** 0.5
    centred = -3.5 < column.mean() < -0.3 and 0.5 < column.std() < 2.2
    return bool(below_zero and centred)
