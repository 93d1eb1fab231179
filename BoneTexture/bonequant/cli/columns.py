"""`bonequant columns`."""

from pathlib import Path
from typing import Annotated

import typer

from bonequant.cli import cohort_options as shared
from bonequant.cli.options import protect_inputs
from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain
from bonequant.settings.training import TrainingSettings

app = typer.Typer()


@app.command()
def columns(
    table: shared.Table,
    outcome: shared.Outcome = "",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .toml file to edit and give again.")
    ] = None,
    clinical: shared.Clinical = None,
    positive: shared.Positive = "",
    negative: shared.Negative = "",
    t_scores: shared.TScores = "",
    id: shared.Id = "",
    include: shared.Include = "",
    exclude: shared.Exclude = "",
    missing: shared.Missing = None,
    columns: shared.Columns = None,
    codes: shared.Codes = None,
    site: shared.Site = "",
    side: shared.Side = "",
    dates: shared.Dates = "",
    max_days: shared.MaxDays = 365,
) -> None:
    """Show the role, unit and missing codes of each column, and what is still open."""
    from bonequant.api.columns import plan_columns

    protect_inputs(output, table, clinical)
    if output and output.exists() and not (columns and output.samefile(columns)):
        raise InputError(f"{output} exists, and may hold your edits. Give it with --columns too.")
    lists = {"t_scores": t_scores, "exclude": exclude, "include": include, "dates": dates}
    settings = from_plain(
        TrainingSettings,
        {name: shared.split_list(text) for name, text in lists.items()}
        | {"outcome": outcome, "positive": positive, "negative": negative, "id": id}
        | {"codes": shared.parse_codes(codes), "site": site, "side": side, "max_days": max_days}
        | shared.planned(columns, missing, outcome),
    )
    plan = plan_columns(table, clinical=clinical, settings=settings, save=output)
    width = min(max(len(row["column"]) for row in plan["columns"]), 40)
    for row in plan["columns"]:
        codes_text = f"missing: {', '.join(row['missing'])}" if row["missing"] else ""
        details = "; ".join(filter(None, (row["unit"], codes_text, row["why"])))
        print(f"{row['column']:<{width}}  {row['role']:<14}  {details}".rstrip())
    for question in plan["questions"]:
        print(f"Open: {question}")
    if output:
        print(f"Wrote {output}")
