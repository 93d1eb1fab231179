"""From a study's tables to a cohort: join, pivot, plan the columns, label, and find the people."""

import re
from dataclasses import replace

import pandas as pd

from bonequant.cohort.cohort import Cohort
from bonequant.cohort.joining import join_clinical
from bonequant.cohort.meanings import distinct, is_number, require_column, side_of, some, text_of
from bonequant.cohort.outcomes import label_rows
from bonequant.cohort.people import find_people, row_ids
from bonequant.cohort.pivoting import is_feature_table, pivot
from bonequant.cohort.plan import Plan, having_role, id_columns, make_plan, with_role
from bonequant.cohort.screening import screen_values
from bonequant.io.tables import stated_units
from bonequant.settings.errors import InputError
from bonequant.settings.training import CohortSettings

_USED = ("feature", "outcome_source")
_PIVOTED_NAME = re.compile(r"(opposite\.)?[^.]+\.[a-z0-9_]+\.[a-z0-9_]+")


def load_cases(
    table: pd.DataFrame,
    clinical: pd.DataFrame | None,
    settings: CohortSettings,
    *,
    per_slice: bool = False,
    sweep: bool = False,
) -> Cohort:
    """Every case, with a row for each side unless one is chosen."""
    units = stated_units(table) | ({} if clinical is None else stated_units(clinical))
    table = table.rename(columns=str).reset_index(drop=True)
    if table.empty:
        raise InputError("The table has no rows.")
    unmatched: dict[str, list[str]] = {}
    if clinical is not None:
        table, unmatched = join_clinical(table, clinical.rename(columns=str), settings)
    table = _narrow(table, settings)
    table.attrs = {}
    measured = [n for n in table if "settings_id" in table and _PIVOTED_NAME.fullmatch(n)]
    if is_feature_table(table):
        if settings.side in ("left", "right"):
            chosen = text_of(table, "index_side")
            table = table.assign(index_side=chosen.where(chosen != "", settings.side))
        table, measured = pivot(table, _repeats(table, per_slice, sweep or bool(settings.setting)))
    if settings.id:
        require_column(table, settings.id, "the person's id")
    frame, plan = make_plan(table, measured, units, settings)
    id_column = next(iter(id_columns(table, settings)), "") or _unique_labels(frame, plan)
    if id_column:
        frame[id_column] = table[id_column]
        plan = with_role(plan, [id_column], "person", "the person's id")
    return Cohort(
        frame=frame,
        plan=plan,
        person=row_ids(frame, id_column),
        id_column=id_column,
        measured=measured,
        unmatched=unmatched,
    )


def load_cohort(
    table: pd.DataFrame,
    clinical: pd.DataFrame | None = None,
    settings: CohortSettings = CohortSettings(),  # noqa: B008 (frozen)
    *,
    per_slice: bool = False,
    sweep: bool = False,
) -> Cohort:
    """The cases that training and statistics can use: those whose outcome is known."""
    cohort = load_cases(table, clinical, settings, per_slice=per_slice, sweep=sweep)
    return labelled(cohort, settings)


def labelled(cohort: Cohort, settings: CohortSettings) -> Cohort:
    for name in filter(None, (settings.group, *settings.include, *settings.missing)):
        require_column(
            cohort.frame, name, "the matched pair" if name == settings.group else "its plan"
        )
    cohort = replace(cohort, notes=_require_rules(cohort.frame, settings))
    if settings.outcome:
        labels = label_rows(cohort.frame, cohort.plan, settings)
        cohort = replace(cohort, truth=labels.truth == 1, outcome=labels.outcome, plan=labels.plan)
        cohort = cohort.keep(labels.truth.notna(), "no outcome")
    cohort = find_people(cohort)
    codes = [
        f"{n} ({some(c.missing)})" for n, c in cohort.plan.items() if c.missing and c.role in _USED
    ]
    notes = [f"Taken as missing values: {some(codes)}."] if codes else []
    return replace(cohort, plan=screen_values(cohort), notes=[*cohort.notes, *notes])


def _unique_labels(frame: pd.DataFrame, plan: Plan) -> str:
    """The first column of text in which every row differs. It names them, whatever its title."""
    for name in having_role(plan, "feature") if len(frame) >= 10 else ():
        column = frame[name]
        if not (is_number(column) or plan[name].question) and column.nunique() == len(frame):
            return name
    return ""


def _narrow(table: pd.DataFrame, settings: CohortSettings) -> pd.DataFrame:
    """The rows of the chosen site, setting and side, which must all be measured alike."""
    choices = {"site": settings.site, "setting": settings.setting}
    if not is_feature_table(table):
        choices["side"] = settings.side
    for name, choice in choices.items():
        if choice not in ("", "all", "both"):
            values = text_of(table, name)
            spell = side_of if name == "side" else str.casefold
            if not (chosen := values.map(spell) == spell(choice)).any():
                has = some(distinct(values)) or "none"
                raise InputError(f"The table has no rows of the {name} '{choice}'. It has: {has}.")
            table = table[chosen | ((values == "") & (name == "setting"))]
    for name in ("units", "settings_id"):
        if len(found := distinct(text_of(table, name))) > 1:
            raise InputError(
                f"The rows differ in '{name}' ({some(found)}), so their values cannot be "
                "compared. Measure every scan with one protocol, in the same units."
            )
    return table.reset_index(drop=True)


def _repeats(table: pd.DataFrame, per_slice: bool, sweep: bool) -> list[str]:
    """Slices or settings get rows of their own when asked for, or when there is nothing else."""
    for name, wanted in (("slice", per_slice), ("setting", sweep)):
        filled = text_of(table, name) != ""
        if filled.all() or (wanted and filled.any()):
            return [name]
    return []


def _require_rules(frame: pd.DataFrame, settings: CohortSettings) -> list[str]:
    """Sides and sites are pooled only on request. Gives the notes on what was pooled."""
    pivoted = "scan_number" in frame
    two_sided = pivoted and frame.groupby("scan_number")["side"].nunique().max() > 1
    if two_sided and settings.side != "both":
        raise InputError(
            "Some scans show both sides. Add a column 'index_side', or choose left, right or both "
            "with --side."
        )
    if len(sites := distinct(text_of(frame, "site"))) < 2:
        return []
    if pivoted and settings.site != "all":
        raise InputError(
            f"The scans are of several sites ({some(sites)}). Choose one, or 'all' to pool them, "
            "with --site."
        )
    return [f"{len(sites)} sites are pooled ({some(sites)}). Choose one with --site."]
