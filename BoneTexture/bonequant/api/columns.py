"""The plan of a study's columns, to look at before training or statistics."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bonequant.api.files import read_table
from bonequant.cohort.accounting import plan_rows, write_plan
from bonequant.cohort.features import choose_features
from bonequant.cohort.loading import labelled, load_cases
from bonequant.settings.errors import InputError
from bonequant.settings.recipe import load_recipe
from bonequant.settings.training import TrainingSettings


def plan_columns(
    table: str | Path | pd.DataFrame,
    *,
    clinical: str | Path | pd.DataFrame | None = None,
    outcome: str = "",
    settings: TrainingSettings | None = None,
    save: str | Path | None = None,
) -> dict[str, Any]:
    """What training would make of each column, as `columns`, and the `questions` that stop it.

    Each column is a dict of `column`, `role`, `why`, `unit`, `missing` and `question`. `save`
    names a TOML file, which `train` takes as `columns=`.
    """
    settings = settings or TrainingSettings()
    settings = replace(settings, outcome=outcome or settings.outcome)
    recipe = load_recipe(settings.recipe)
    others = None if clinical is None else read_table(clinical)
    cohort = load_cases(read_table(table), others, settings, per_slice=recipe.per_slice, sweep=True)
    plan, stopped = cohort.plan, []
    try:
        cohort = labelled(cohort, settings)
        plan, patterns = cohort.plan, settings.features or recipe.features
        for_model = bool(settings.outcome)
        plan = choose_features(cohort, patterns, settings.exclude, for_model=for_model).plan
    except InputError as error:  # the plan so far is what the user needs to answer it
        stopped = [str(error)]
    if save:
        write_plan(plan, settings.outcome, save)
    rows = plan_rows(plan)
    questions = dict.fromkeys(row["question"] for row in rows if row["question"])
    return {"columns": rows, "questions": [*stopped, *questions]}
