"""Getting a cohort ready for training: its features, its inputs and what to warn of."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from bonequant.classification.inputs import Input, describe_input, has_enough
from bonequant.classification.provenance import record_measuring
from bonequant.classification.results import CohortSummary, Measuring
from bonequant.cohort.cohort import Cohort
from bonequant.cohort.features import choose_features, without_cut_values
from bonequant.cohort.loading import load_cohort
from bonequant.cohort.meanings import distinct, is_sex, match_columns, some, text_of
from bonequant.cohort.outcomes import Outcome
from bonequant.settings.errors import InputError
from bonequant.settings.recipe import Recipe
from bonequant.settings.training import TrainingSettings
from bonequant.settings.units import units_label

_FEW = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    cohort: Cohort
    outcome: Outcome
    inputs: tuple[Input, ...]
    measuring: Measuring | None
    summary: CohortSummary
    warnings: tuple[str, ...]


def load_study(
    table: pd.DataFrame, clinical: pd.DataFrame | None, settings: TrainingSettings, recipe: Recipe
) -> Study:
    if not settings.outcome:
        raise InputError("Name the outcome: a column, or a rule on T-scores such as osteoporosis.")
    cohort = load_cohort(table, clinical, settings, per_slice=recipe.per_slice, sweep=True)
    if cohort.is_sweep:
        cohort = cohort.keep(text_of(cohort.frame, "setting") != "", "no sweep")
    patterns = settings.features or recipe.features
    if not patterns:
        cohort = without_cut_values(cohort)
    selection = choose_features(cohort, patterns, settings.exclude, for_model=True).settled()
    names = selection.features
    inputs = describe_inputs(cohort, names, recipe)
    cohort = cohort.keep(has_enough(inputs, cohort.frame), "no values")
    assert cohort.truth is not None and cohort.outcome is not None
    missing = cohort.frame[names].isna().mean()
    summary = CohortSummary(
        n=cohort.person.nunique(),
        n_positive=cohort.person[cohort.truth].nunique(),
        rows=len(cohort.frame) // max(len(distinct(text_of(cohort.frame, "setting"))), 1)
        if cohort.is_sweep
        else len(cohort.frame),
        pairs=0 if cohort.pair is None else cohort.pair.nunique(),
        left_out=selection.left_out,
        missing={name: round(float(share), 4) for name, share in missing.items() if share},
        dropped=cohort.dropped,
    )
    reads_scans = any(item.source == "scan" for item in inputs) or not cohort.measured
    measuring = record_measuring(cohort.frame) if reads_scans else None
    warnings = [*cohort.notes, *selection.warnings, *_cautions(cohort, inputs, summary)]
    if reads_scans and measuring is None:
        warnings.append(
            "The table does not say how it was measured, so the model cannot check the protocol "
            "and units of any scan features."
        )
    return Study(
        cohort=cohort,
        outcome=cohort.outcome,
        inputs=inputs,
        measuring=measuring,
        summary=summary,
        warnings=tuple(warnings),
    )


def describe_inputs(cohort: Cohort, names: Sequence[str], recipe: Recipe) -> tuple[Input, ...]:
    units = next((units_label(u) for u in distinct(text_of(cohort.frame, "units"))), "")
    bins = {name: b for b in recipe.steps.bins for name in match_columns(names, b.feature)}
    measured = set(cohort.measured)
    return tuple(
        describe_input(
            cohort.frame[n],
            cohort.plan[n].unit,
            measured=n in measured,
            grey=units,
            bins=bins.get(n),
        )
        for n in names
    )


def inputs_at(study: Study, setting: str) -> tuple[Input, ...]:
    """The inputs with the ranges of one sweep setting, since texture's scale depends on it."""
    if not setting:
        return study.inputs
    rows = study.cohort.frame[text_of(study.cohort.frame, "setting") == setting]
    return tuple(item.with_range_of(rows[item.name]) for item in study.inputs)


def _cautions(cohort: Cohort, inputs: Sequence[Input], summary: CohortSummary) -> list[str]:
    notes = [
        f"'{item.name}' is coded {some(item.categories)}, and the table does not say what that "
        f"means. So that it cannot flip in another table, say so with --codes, as in "
        f'"{item.name}:{item.categories[0]}=...".'
        for item in inputs
        if item.has_bare_codes and is_sex(item.name)
    ]
    if (fewest := min(summary.n_positive, summary.n - summary.n_positive)) < _FEW:
        notes.append(f"The smaller class has only {fewest} people: read the intervals.")
    if summary.rows > summary.n:
        notes.append("People have several rows, whose scores are averaged in validation.")
    if metal := cohort.person[text_of(cohort.frame, "metal") != ""].nunique():
        notes.append(f"The parts that hold metal, in {metal} of the people, count as missing.")
    if misplaced := cohort.person[text_of(cohort.frame, "misplaced") != ""].nunique():
        notes.append(
            f"Segments that do not look like bone, in {misplaced} of the people, count as missing."
        )
    for name in ("kernel", "contrast", "spectral"):
        kinds = sorted(set(text_of(cohort.frame, name).replace("", "none")))
        if len(kinds) > 1:
            notes.append(f"Scans that differ in '{name}' are pooled: {some(kinds)}.")
    return notes
