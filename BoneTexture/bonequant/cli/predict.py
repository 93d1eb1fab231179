"""`bonequant predict` and `bonequant describe`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from bonequant.cli import cohort_options as shared
from bonequant.cli.options import protect_inputs
from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain
from bonequant.settings.training import CohortSettings

app = typer.Typer()

Model = Annotated[str, typer.Argument(help="foot-thresholds, serum-nhanes or a model file.")]


@app.command()
def predict(
    model: Model,
    table: shared.Table,
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write.")],
    clinical: shared.Clinical = None,
    value: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A clinical value for all cases.")
    ] = None,
    id: shared.Id = "",
    codes: shared.Codes = None,
    missing: shared.Missing = None,
    censored: shared.Censored = "",
    columns: shared.Columns = None,
    site: shared.Site = "",
    side: shared.Side = "",
    dates: shared.Dates = "",
    max_days: shared.MaxDays = 365,
    explain: Annotated[Path | None, typer.Option(help="A table of each input's effect.")] = None,
) -> None:
    """Apply a model to a table."""
    from bonequant.api import files, modelling

    for target in (output, explain):
        protect_inputs(target, model, table, clinical, columns)
    reading = {"id": id, "codes": shared.parse_codes(codes), "site": site, "side": side}
    matching = {"dates": shared.split_list(dates), "max_days": max_days}
    plan = {"censored": censored} | shared.planned(columns, missing)
    given: dict[str, Any] = {
        "clinical": clinical,
        "values": _values(value),
        "settings": from_plain(CohortSettings, reading | matching | plan),
    }
    loaded = modelling.load_model(model)
    result = modelling.predict(loaded, table, **given)
    if explain:
        files.write_table(modelling.explain(loaded, table, **given), explain)
    files.write_table(result, output)
    print(*modelling.summarise_predictions(loaded, result), f"Wrote {output}", sep="\n")


@app.command()
def describe(
    model: Model,
    plots: Annotated[Path | None, typer.Option(help="A folder for the validation's plots.")] = None,
    save_protocol: Annotated[
        Path | None, typer.Option(help="Write the protocol that the model's features need.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Show a model's inputs, protocol and validation."""
    from bonequant.api import modelling

    protect_inputs(save_protocol, model)
    loaded = modelling.load_model(model)
    if plots:
        modelling.plot_model(loaded, plots)
    if save_protocol:
        modelling.save_model_protocol(loaded, save_protocol)
    found = modelling.describe_model(loaded)
    print(json.dumps(found) if as_json else "\n".join([*found["text"], found["notice"]]))


def _values(given: list[str] | None) -> dict[str, str]:
    pairs = [entry.rpartition("=") for entry in given or ()]
    for name, _, text in pairs:
        if not name:
            raise InputError(f"--value takes the form age=71, not '{text}'.")
    return {name.strip(): text for name, _, text in pairs}
