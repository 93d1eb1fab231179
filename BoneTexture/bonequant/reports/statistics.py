"""The report on a study's statistics, and its plots as files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.figure import Figure

from bonequant.cohort.outcomes import Outcome
from bonequant.io.atomic import replacing
from bonequant.reports.pages import inline, png, show, write_page
from bonequant.settings.stats import StatisticsSettings
from bonequant.stats.people import People
from bonequant.stats.plots import box_plots, heat_map

if TYPE_CHECKING:
    from bonequant.api.statistics import Statistics

_ROWS, _BOXES, _MATRIX = 40, 12, 25
_CORRECTIONS = {"holm": "Holm", "fdr_bh": "Benjamini-Hochberg", "bonferroni": "Bonferroni"}
_CUTOFF_COLUMNS = {
    "variable": "Variable",
    "positive_when": "Positive",
    "cutoff": "Cut-off",
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "validated_sensitivity": "Validated sensitivity",
    "validated_specificity": "Validated specificity",
}


def write_statistics_report(
    result: "Statistics",
    matrices: dict[str, pd.DataFrame],
    people: People,
    outcome: Outcome | None,
    settings: StatisticsSettings,
    folder: Path,
) -> Path:
    content: dict[str, Any] = {"comparisons": None}
    figures: dict[str, Figure] = {}
    leading = people.numbers
    if outcome:
        ranked = result.comparisons.sort_values("p", kind="stable")
        numbers = ranked[ranked["variable"].isin(people.numbers)]
        leading = list(numbers["variable"])
        if leading:
            figures["boxes"] = box_plots(
                people, numbers[:_BOXES], (outcome.negative, outcome.positive)
            )
        cutoffs = result.cutoffs.sort_values("auc", ascending=False)[:_ROWS]
        content = {
            "comparisons": pd.DataFrame(
                _line(row, outcome) for _, row in ranked[:_ROWS].iterrows()
            ),
            "cutoffs": cutoffs[list(_CUTOFF_COLUMNS)].rename(columns=_CUTOFF_COLUMNS),
            "tests": sorted(ranked["test"].dropna().unique()),
            "tested": ranked["p"].count(),
        }
    leading = [name for name in leading if name in matrices["pearson"]]
    if len(shown := (people.references[:5] + leading)[:_MATRIX]) > 1:
        figures |= {k: heat_map(m.loc[shown, shown], k.title()) for k, m in matrices.items()}
    pictures = {name: png(figure, dpi=170) for name, figure in figures.items()}
    for name, picture in pictures.items():
        with replacing(folder / f"{name}.png") as draft:
            draft.write_bytes(picture)
    return write_page(
        "statistics.html",
        folder / "report.html",
        title=f"Statistics: {outcome.name}" if outcome else "Statistics",
        notes=result.notes,
        pictures={name: inline(picture) for name, picture in pictures.items()},
        settings=settings,
        correction=_CORRECTIONS[settings.correction],
        covariates=people.covariates,
        matched=people.pair is not None,
        **content,
    )


def _line(row: pd.Series, outcome: Outcome) -> dict[str, Any]:
    line = {"Variable": row["variable"]}
    line |= {
        outcome.negative: _summary(row, "negative"),
        outcome.positive: _summary(row, "positive"),
    }
    line |= {"Test": row["note"] if pd.isna(row["test"]) else row["test"]}
    line |= {"p": row["p"], "Adjusted p": row["p_adjusted"]}
    if "p_with_covariates" in row:
        line["p with covariates"] = row["p_with_covariates"]
    return line


def _summary(row: pd.Series, group: str) -> str:
    if pd.notna(counts := row.get(f"counts_{group}")):
        return str(counts)
    mean, sd, median, low, high = (
        show(row[f"{name}_{group}"], 3) for name in ("mean", "sd", "median", "q1", "q3")
    )
    by_ranks = row["test"] in ("Mann-Whitney", "Wilcoxon signed-rank")
    return f"{median} [{low}, {high}]" if by_ranks else f"{mean} ± {sd}"
