"""A study's descriptive statistics."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from bonequant.api.files import read_table, write_table
from bonequant.cohort.accounting import left_out_lines, plan_rows
from bonequant.cohort.cohort import Cohort
from bonequant.cohort.loading import load_cohort
from bonequant.settings.progress import Progress, silent, span
from bonequant.settings.stats import StatisticsSettings
from bonequant.stats.comparing import compare_groups
from bonequant.stats.correlating import correlate, p_values, worth_correlating
from bonequant.stats.cutoffs import find_cutoffs
from bonequant.stats.people import People


@dataclass(frozen=True)
class Statistics:
    comparisons: pd.DataFrame  # empty without an outcome, as `cutoffs` is
    pearson: pd.DataFrame
    spearman: pd.DataFrame
    cutoffs: pd.DataFrame
    notes: list[str]
    report: str = ""


def study_statistics(
    table: str | Path | pd.DataFrame,
    *,
    clinical: str | Path | pd.DataFrame | None = None,
    settings: StatisticsSettings | None = None,
    folder: str | Path | None = None,
    progress: Progress = silent,
) -> Statistics:
    """Group comparisons, correlations and cut-offs, from one value per person.

    With `folder`, the tables, the plots and a report are written there.
    """
    settings = settings or StatisticsSettings()
    joined = None if clinical is None else read_table(clinical)
    cohort = load_cohort(read_table(table), joined, settings)
    people = People.of(cohort, settings)
    comparisons = cutoffs = pd.DataFrame()
    if cohort.outcome:
        comparisons = compare_groups(people, settings, span(progress, 0, 0.6))
        progress(0.6, "Finding cut-offs")
        cutoffs = find_cutoffs(people)
    progress(0.7, "Correlating")
    notes = _describe(cohort, people)
    names = people.numbers if settings.features else worth_correlating(people, cohort.measured)
    if len(names) < len(people.numbers):
        notes.append(
            f"The correlations cover {len(names)} of the {len(people.numbers):,} numbers. "
            "Choose others with --features."
        )
    values = people.frame[names + people.references]
    matrices = {"pearson": correlate(values, "pearson"), "spearman": correlate(values, "spearman")}
    result = Statistics(
        comparisons,
        _labelled(matrices["pearson"]),
        _labelled(matrices["spearman"]),
        cutoffs,
        notes,
    )
    if folder is None:
        return result

    from bonequant.reports.statistics import write_statistics_report

    progress(0.8, "Drawing")
    plan = pd.DataFrame(plan_rows(people.selection.plan)).drop(columns="question")
    plan["missing"] = plan["missing"].str.join("; ")
    tables = {"comparisons": comparisons, "cutoffs": cutoffs, "columns": plan}
    for name, matrix in matrices.items():
        tables |= {name: _labelled(matrix), f"{name}_p": _labelled(p_values(matrix, values))}
    for name, frame in tables.items():
        if not frame.empty:
            write_table(frame, Path(folder, f"{name}.csv"))
    report = write_statistics_report(
        result, matrices, people, cohort.outcome, settings, Path(folder)
    )
    return replace(result, report=str(report))


def _labelled(matrix: pd.DataFrame) -> pd.DataFrame:
    return matrix.reset_index(names="variable", allow_duplicates=True)


def _describe(cohort: Cohort, people: People) -> list[str]:
    lines = [f"{len(people.frame)} people, {len(people.variables)} variables."]
    if outcome := cohort.outcome:
        rule = outcome.rule or f"{outcome.name} = {outcome.positive}"
        lines.append(f"Positive means {rule}: {people.truth.sum()} people.")
    lines += [f"Left out, {reason}: {count}." for reason, count in cohort.dropped.items()]
    lines += [f"Not matched, {lack}: {len(ids)}." for lack, ids in cohort.unmatched.items() if ids]
    lines += [f"{line}." for line in left_out_lines(people.selection.left_out, "Not compared")]
    return lines + people.notes
