"""`bonequant train`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from bonequant.cli import cohort_options as shared
from bonequant.cli.cohort_options import parse_codes, split_list
from bonequant.cli.options import protect_inputs
from bonequant.cli.terminal import progress_bar
from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain
from bonequant.settings.training import TrainingSettings

app = typer.Typer()


@app.command()
def train(
    table: shared.Table,
    outcome: shared.Outcome,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .bqmodel file to write.")],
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
    recipe: Annotated[str, typer.Option(help="A built-in recipe or a file.")] = "default",
    scheme: Annotated[
        str | None,
        typer.Option(help="k-fold, leave-one-out, leave-pair-out, random-splits or hold-out."),
    ] = None,
    folds: Annotated[int | None, typer.Option(help="Folds of the validation.")] = None,
    repeats: Annotated[int | None, typer.Option(help="Repeats of the validation.")] = None,
    seed: Annotated[int, typer.Option(help="One seed gives one result.")] = 0,
    codes: shared.Codes = None,
    site: shared.Site = "",
    side: shared.Side = "",
    setting: Annotated[str, typer.Option(help="The one sweep setting to use.")] = "",
    dates: shared.Dates = "",
    max_days: shared.MaxDays = 365,
    external: Annotated[Path | None, typer.Option(help="A second cohort to test on.")] = None,
    external_clinical: Annotated[Path | None, typer.Option(help="Its clinical table.")] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also validate the recipe's sets and learners alone.")
    ] = False,
    feature_set: Annotated[
        list[str] | None, typer.Option(metavar="NAME=A,B", help="Another set to compare.")
    ] = None,
    subgroups: Annotated[str, typer.Option(metavar="COL", help="Give the AUC by this too.")] = "",
    permutations: Annotated[int, typer.Option(help="Shuffles for a permutation p-value.")] = 0,
    plots: Annotated[Path | None, typer.Option(help="A folder for the plots.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Validate a recipe on a table, and save the model."""
    from bonequant.api import modelling

    protect_inputs(output, table, clinical, external, external_clinical, recipe, columns)
    names = {
        "name": output.stem,
        "outcome": outcome,
        "positive": positive,
        "id": id,
        "group": group,
    }
    lists = {"t_scores": t_scores, "features": features, "exclude": exclude, "dates": dates}
    lists["include"] = include
    settings = from_plain(
        TrainingSettings,
        names
        | {name: split_list(text) for name, text in lists.items()}
        | {"codes": parse_codes(codes), "site": site, "side": side, "setting": setting}
        | {"max_days": max_days, "recipe": recipe, "scheme": scheme, "folds": folds}
        | {"repeats": repeats, "seed": seed, "compare": compare, "subgroups": subgroups}
        | {"feature_sets": _sets(feature_set), "permutations": permutations}
        | {"negative": negative, "censored": censored}
        | shared.planned(columns, missing, outcome),
    )
    with progress_bar() as progress:
        result = modelling.train_to_file(
            table,
            output,
            settings=settings,
            clinical=clinical,
            external=external,
            external_clinical=external_clinical,
            progress=progress,
        )
    if plots:
        modelling.plot_model(output, plots)
    lines = [*result["text"], result["notice"], f"Wrote {output}"]
    print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(result))


def _sets(given: list[str] | None) -> dict[str, list[str]]:
    sets = {}
    for entry in given or ():
        name, _, features = entry.partition("=")
        if not (name and features):
            raise InputError(f"--feature-set takes the form clinical=age,sex, not '{entry}'.")
        sets[name] = split_list(features)
    return sets
