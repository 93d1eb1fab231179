"""Choosing the features among a plan's columns, and accounting for all the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bonequant.cohort import hints
from bonequant.cohort.cohort import Cohort
from bonequant.cohort.leaks import leak_questions
from bonequant.cohort.meanings import find_column, is_number, match_columns, some
from bonequant.cohort.pivoting import OPPOSITE
from bonequant.cohort.plan import AN_ID, DXA, MAX_CATEGORIES, Plan, cut_parts, with_role
from bonequant.cohort.screening import GIVES_AWAY, why_unfit
from bonequant.settings.errors import InputError

EXCLUDED, NOT_NAMED, SPARSE = "excluded", "not among those named", "mostly missing"
_NEVER_FEATURES = ("person", "pair", "outcome_source")
_LEAK_REMEDY = (
    "If that was computed from the outcome or known only after it, leave it out with --exclude. "
    "If it is a fair predictor, allow it with --include."
)


@dataclass(frozen=True)
class Selection:
    features: list[str]
    plan: Plan  # in which only those are features
    warnings: list[str]  # on suspect columns that the user asked for

    @property
    def left_out(self) -> dict[str, str]:
        return {name: self.plan[name].why for name in self.plan if name not in self.features}

    def settled(self) -> "Selection":
        """Stop if a feature has an open question."""
        questions = [self.plan[name].question for name in self.features]
        if asked := list(dict.fromkeys(filter(None, questions))):
            leaks = [text.removesuffix(_LEAK_REMEDY) for text in asked if _LEAK_REMEDY in text]
            others = [text for text in asked if _LEAK_REMEDY not in text]
            raise InputError(" ".join(others[:3]) or "".join(leaks[:6]) + _LEAK_REMEDY)
        return self


def choose_features(
    cohort: Cohort, patterns: Sequence[str] = (), exclude: Sequence[str] = (), *, for_model: bool
) -> Selection:
    """Without patterns, the features are those of the plan.

    A pattern finds only columns that may be features. A column named in full is always taken,
    unless it is the outcome or the id. A model gets no column that is mostly missing, or that may
    leak its outcome, whereas statistics describe those too.
    """
    plan, columns = cohort.plan, list(cohort.frame)
    if for_model:
        sparse = cohort.frame.columns[cohort.frame.notna().mean() < 0.5]
        sparse = [n for n in sparse if plan[n].role == "feature" and not plan[n].is_chosen]
        plan = with_role(plan, sparse, "ignored", SPARSE)
    for pattern in exclude:
        if not (found := _find(columns, columns, pattern)):
            raise InputError(f"There is no column '{pattern}' to exclude.")
        found = [name for name in found if plan[name].role not in _NEVER_FEATURES]
        plan = with_role(plan, found, "ignored", EXCLUDED)
    planned = [name for name in columns if plan[name].role == "feature"]
    chosen = _named(plan, patterns, for_model) if patterns else planned
    chosen = [name for name in chosen if plan[name].why != EXCLUDED]
    if not chosen:
        why = some(f"{name} ({column.why})" for name, column in plan.items())
        raise InputError(f"No column can be a feature: {why}. Name some with --features.")
    for name in chosen:
        _require_usable(cohort.frame[name], plan[name].question)

    in_full = {find_column(columns, name) for name in patterns if not _is_pattern(name, columns)}
    vouched = [name for name in chosen if name in in_full or plan[name].is_chosen]
    leaks = leak_questions(cohort, chosen) if for_model else {}
    warnings = _warnings(cohort, vouched, leaks) if for_model else []
    plan = with_role(plan, sorted(set(planned) - set(chosen)), "ignored", NOT_NAMED)
    for name in chosen:
        leak = f"{leaks[name]} {_LEAK_REMEDY}" if name in leaks and name not in vouched else ""
        why = plan[name].why if plan[name].role == "feature" else "as named"
        question = plan[name].question or leak
        plan[name] = replace(plan[name], role="feature", why=why, question=question)
    return Selection(chosen, plan, warnings)


def without_cut_values(cohort: Cohort) -> Cohort:
    """A part's values are missing where the scan's edge cuts it, unless it cuts most people's."""
    cut = cut_parts(cohort.frame)
    cut = cut.loc[:, cut.mean() <= 0.5]
    parts = {name: name.rpartition(".")[0] for name in cohort.measured}
    blanked = {n: cohort.frame[n].mask(cut[part]) for n, part in parts.items() if part in cut}
    if not blanked:
        return cohort
    people = cohort.person[cut.any(axis=1)].nunique()
    note = f"The parts that the scan's edge cuts, in {people} of the people, count as missing."
    frame = pd.DataFrame({name: blanked.get(name, cohort.frame[name]) for name in cohort.frame})
    return replace(cohort, frame=frame, notes=[*cohort.notes, note])


def _warnings(cohort: Cohort, vouched: list[str], leaks: dict[str, str]) -> list[str]:
    assert cohort.truth is not None
    warnings, truth, people = [], cohort.truth.to_numpy(), cohort.person.nunique()
    for name in (name for name in vouched if name not in set(cohort.measured)):
        why = cohort.plan[name].why
        if cohort.plan[name].is_chosen:
            why = DXA if hints.suggests_dxa(name) else why_unfit(cohort.frame[name], truth, people)
        if suspect := why if why in (AN_ID, DXA, GIVES_AWAY) else leaks.get(name, "").rstrip("."):
            warnings.append(
                f"'{name}' is a feature as asked, though suspect ({suspect}): the figures may be "
                "too good."
            )
    return warnings


def _is_pattern(text: str, columns: list[str]) -> bool:
    return text not in columns and bool(re.search(r"[*|]", text))


def _find(columns: list[str], allowed: list[str], pattern: str) -> list[str]:
    if not _is_pattern(pattern, columns):
        return [name for name in [find_column(columns, pattern)] if name is not None]
    opposite = pattern.startswith(OPPOSITE)
    return [n for n in match_columns(allowed, pattern) if n.startswith(OPPOSITE) == opposite]


def _named(plan: Plan, patterns: Sequence[str], for_model: bool) -> list[str]:
    """A pattern takes unnamed or cut bones only where it finds no others."""
    columns = list(plan)
    usual = [name for name in plan if plan[name].role == "feature"]
    spare = [name for name in plan if plan[name].on_request]
    found = {p: _find(columns, usual, p) or _find(columns, spare, p) for p in patterns}
    if missing := [pattern.split("|")[0] for pattern, names in found.items() if not names]:
        raise InputError(
            f"The table has no usable column for: {some(missing, 12)}. Add them, or name the "
            f"features with --features. It has: {some(usual, 12) or 'none'}."
        )
    chosen = list(dict.fromkeys(name for names in found.values() for name in names))
    for name in chosen:
        described = plan[name].role == "outcome_source" and not for_model
        if plan[name].role in _NEVER_FEATURES and not described:
            raise InputError(f"'{name}' cannot be a feature: {plan[name].why}.")
    return chosen


def _require_usable(column: pd.Series, question: str) -> None:
    if column.isna().all():
        raise InputError(f"'{column.name}' has no values, so it cannot be a feature.")
    if not question and not is_number(column) and column.nunique() > MAX_CATEGORIES:
        raise InputError(
            f"'{column.name}' has over {MAX_CATEGORIES} categories. Merge some, or leave it out."
        )
