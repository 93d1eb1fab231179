"""Training, storing and applying classifiers. Tables are paths or data frames."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import tomli_w

from bonequant.api.files import read_table
from bonequant.classification.applying import Application
from bonequant.classification.describing import (
    cohort_text,
    describe,
    predictions_text,
    unmatched_text,
)
from bonequant.classification.model import Model, RuleModel, TrainedModel
from bonequant.classification.rules import apply_rules
from bonequant.classification.storing import read_model
from bonequant.classification.study import load_study
from bonequant.cohort.joining import join_clinical
from bonequant.cohort.loading import load_cases
from bonequant.cohort.meanings import find_column
from bonequant.cohort.outcomes import possible_outcomes
from bonequant.io.atomic import replacing
from bonequant.io.tables import stated_units
from bonequant.settings.column_plan import read_plan
from bonequant.settings.errors import InputError
from bonequant.settings.plain import to_plain
from bonequant.settings.presets import find_preset
from bonequant.settings.progress import Progress, silent
from bonequant.settings.protocol import Protocol, load_protocol
from bonequant.settings.recipe import Recipe, load_recipe
from bonequant.settings.training import CohortSettings, TrainingSettings

Table: TypeAlias = str | Path | pd.DataFrame
AnyModel = str | Path | Model

_USUAL = TrainingSettings()


def train(
    table: Table,
    *,
    outcome: str = "",
    positive: str | int = "",
    id: str = "",
    group: str = "",
    features: list[str] | tuple[str, ...] = (),
    include: list[str] | tuple[str, ...] = (),
    exclude: list[str] | tuple[str, ...] = (),
    columns: str | Path | None = None,
    recipe: str | Path | Recipe | None = None,
    repeats: int | None = None,
    seed: int | None = None,
    clinical: Table | None = None,
    external: Table | None = None,
    external_clinical: Table | None = None,
    settings: TrainingSettings = _USUAL,
    progress: Progress = silent,
) -> TrainedModel:
    """Validate a recipe on a table, then fit it to everyone. Keywords override `settings`.

    model = train("features.csv", clinical="dxa.xlsx", outcome="osteoporosis")
    model.save("osteoporosis.bqmodel")
    """
    from bonequant.classification.external import load_external, with_external
    from bonequant.classification.training import train_model

    given: dict[str, Any] = {
        "outcome": outcome,
        "positive": str(positive),
        "id": id,
        "group": group,
    }
    for key, names in {"features": features, "include": include, "exclude": exclude}.items():
        given[key] = (names,) if isinstance(names, str) and names else tuple(names)
    given |= {"repeats": repeats, "seed": seed}
    if columns:
        given["columns"] = read_plan(columns, outcome or settings.outcome) | settings.columns
    settings = replace(settings, **{k: v for k, v in given.items() if v not in ("", (), None)})
    recipe = _adjusted(load_recipe(recipe or settings.recipe), settings)
    progress(0, "Reading the tables")
    others = _read(external), _read(external_clinical)
    study = load_study(read_table(table), _read(clinical), settings, recipe)
    second = None if others[0] is None else load_external(study, *others, settings, recipe)
    model = train_model(study, recipe, settings, progress)
    return model if second is None else with_external(model, second)


def train_to_file(
    table: Table,
    path: str | Path,
    *,
    settings: TrainingSettings,
    clinical: Table | None = None,
    external: Table | None = None,
    external_clinical: Table | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Train and save. Gives the model's description, and the ids that stayed `unmatched`."""
    model = train(
        table,
        clinical=clinical,
        external=external,
        external_clinical=external_clinical,
        settings=settings,
        progress=progress,
    )
    model.save(path)
    description = describe(model)
    text = description["text"] + unmatched_text(model.unmatched)
    return description | {"unmatched": model.unmatched, "text": text}


def preview_training(
    table: Table, *, settings: TrainingSettings = _USUAL, clinical: Table | None = None
) -> dict[str, Any]:
    """The columns and possible outcomes and, once an outcome is set, who and what would be used."""
    frame, others = read_table(table), _read(clinical)
    joined = frame if others is None else join_clinical(frame, others, settings)[0]
    preview = {"columns": list(joined), "outcomes": possible_outcomes(joined)}
    if not settings.outcome:
        return preview
    study = load_study(frame, others, settings, load_recipe(settings.recipe))
    text = cohort_text(study.outcome, study.summary, study.inputs)
    text += unmatched_text(study.cohort.unmatched) + [f"Warning: {w}" for w in study.warnings]
    return preview | {
        "cohort": to_plain(study.summary),
        "outcome": to_plain(study.outcome),
        "features": [item.name for item in study.inputs],
        "unmatched": study.cohort.unmatched,
        "text": text,
    }


def load_model(model: AnyModel) -> Model:
    """A built-in model by name, or a model file."""
    return model if isinstance(model, Model) else read_model(find_preset("models", model, "model"))


def describe_model(model: AnyModel) -> dict[str, Any]:
    """A model's inputs, protocol and validation as plain data, with `text` for people to read."""
    return describe(load_model(model))


def predict(
    model: AnyModel,
    table: Table | None = None,
    *,
    clinical: Table | None = None,
    values: dict[str, Any] | None = None,
    settings: CohortSettings = _USUAL,
) -> pd.DataFrame:
    """A row for each case and side. `values` gives every case the same clinical values."""
    loaded = load_model(model)
    if isinstance(loaded, TrainedModel):
        return _apply(loaded, table, clinical, values, settings).predictions()
    frame = _with_values(table, values)
    if clinical is not None:
        frame, _ = join_clinical(frame, read_table(clinical), settings)
    return apply_rules(loaded, frame)


def explain(
    model: AnyModel,
    table: Table | None = None,
    *,
    clinical: Table | None = None,
    values: dict[str, Any] | None = None,
    settings: CohortSettings = _USUAL,
) -> pd.DataFrame:
    """For each case: every input's value, its training range and its effect on the log-odds."""
    loaded = load_model(model)
    if isinstance(loaded, RuleModel):
        raise InputError(f"{loaded.name} is a set of cut-offs, and its predictions show each one.")
    return _apply(loaded, table, clinical, values, settings).explanation()


def summarise_predictions(model: AnyModel, result: pd.DataFrame) -> list[str]:
    """Lines to show above the result of `predict`."""
    return predictions_text(load_model(model), result)


def plot_model(model: AnyModel, folder: str | Path) -> dict[str, str]:
    """Save a trained model's plots as PNG files, and give their paths by name."""
    from bonequant.classification.plots import model_figures

    paths = {}
    for name, figure in model_figures(describe_model(model)).items():
        paths[name] = str(Path(folder, f"{name}.png"))
        with replacing(paths[name]) as draft:
            figure.savefig(draft)
    return paths


def protocol_of(model: AnyModel) -> Protocol:
    """The protocol that gives a model's features. That of a sweep model holds the whole sweep."""
    loaded = load_model(model)
    if loaded.measuring and loaded.measuring.settings:
        return Protocol.from_json(loaded.measuring.settings)
    if loaded.measuring and loaded.measuring.protocol:
        return load_protocol(loaded.measuring.protocol)
    raise InputError(
        f"The model {loaded.name} names no measuring protocol. Apply it to a table instead."
    )


def save_model_protocol(model: AnyModel, path: str | Path) -> None:
    protocol = protocol_of(model)
    with replacing(path) as draft:
        draft.write_text(tomli_w.dumps(json.loads(protocol.to_json())), encoding="utf-8")


def _read(table: Table | None) -> pd.DataFrame | None:
    return None if table is None else read_table(table)


def _adjusted(recipe: Recipe, settings: TrainingSettings) -> Recipe:
    given = {name: getattr(settings, name) for name in ("scheme", "folds", "repeats")}
    changed = {name: value for name, value in given.items() if value is not None}
    return replace(recipe, validation=replace(recipe.validation, **changed))


def _with_values(table: Table | None, values: dict[str, Any] | None) -> pd.DataFrame:
    if table is None and not values:
        raise InputError("Give a table, or the values that the model needs.")
    frame = pd.DataFrame(index=[0]) if table is None else read_table(table)
    if not values:
        return frame
    typed = read_table(pd.DataFrame([{find_column(frame, k) or k: v for k, v in values.items()}]))
    units = {name: unit for name, unit in stated_units(frame).items() if name not in typed}
    frame = frame.assign(**{name: typed[name].iloc[0] for name in typed})
    frame.attrs["units"] = units | stated_units(typed)
    return frame


def _apply(
    model: TrainedModel,
    table: Table | None,
    clinical: Table | None,
    values: dict[str, Any] | None,
    settings: CohortSettings,
) -> Application:
    frame = _with_values(table, values)
    id_column = settings.id or (model.id_column if model.id_column in frame else "")
    settings = replace(settings, id=id_column, setting=model.setting, outcome=model.outcome.name)
    cases = load_cases(frame, _read(clinical), settings, per_slice=model.recipe.per_slice)
    return Application(model, cases)
