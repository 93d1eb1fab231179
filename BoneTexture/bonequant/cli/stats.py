"""`bonequant stats`."""

from pathlib import Path
from typing import Annotated

import typer

from bonequant.cli import cohort_options as shared
from bonequant.cli.terminal import progress_bar

app = typer.Typer()


@app.command()
def stats(
    table: shared.Table,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to fill.")],
    outcome: shared.Outcome = "",
    clinical: shared.Clinical = None,
    positive: shared.Positive = "",
    negative: shared.Negative = "",
    t_scores: shared.TScores = "",
    id: shared.Id = "",
    group: shared.Group = "",
    features: Annotated[str, typer.Option(metavar="A,B", help="Names, or patterns with *.")] = "",
    include: shared.Include = "",
    exclude: shared.Exclude = "",
    missing: shared.Missing = None,
    censored: shared.Censored = "",
    columns: shared.Columns = None,
    covariates: Annotated[str, typer.Option(metavar="A,B", help="Columns to adjust for.")] = "",
    test: Annotated[str, typer.Option(help="auto, student, welch or ranks.")] = "auto",
    correction: Annotated[str, typer.Option(help="holm, fdr_bh or bonferroni.")] = "holm",
    codes: shared.Codes = None,
    site: shared.Site = "",
    side: shared.Side = "",
    dates: shared.Dates = "",
    max_days: shared.MaxDays = 365,
) -> None:
    """Compare groups, correlate variables and find cut-offs."""
    from bonequant.api.statistics import study_statistics
    from bonequant.settings.plain import from_plain
    from bonequant.settings.stats import StatisticsSettings

    lists = {"t_scores": t_scores, "features": features, "exclude": exclude, "dates": dates}
    lists["include"] = include
    settings = from_plain(
        StatisticsSettings,
        {name: shared.split_list(text) for name, text in lists.items()}
        | {"covariates": shared.split_list(covariates), "test": test, "correction": correction}
        | {"outcome": outcome, "positive": positive, "id": id, "group": group}
        | {"codes": shared.parse_codes(codes), "site": site, "side": side, "max_days": max_days}
        | {"negative": negative, "censored": censored}
        | shared.planned(columns, missing, outcome),
    )
    with progress_bar() as progress:
        result = study_statistics(
            table, clinical=clinical, settings=settings, folder=output, progress=progress
        )
    print(*result.notes, f"Wrote {result.report} and the tables beside it", sep="\n")
