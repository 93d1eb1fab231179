"""Training a model on tables in the scene or in files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from bonequant.settings.errors import InputError
from bonequant.settings.training import TrainingSettings
from bonequant_slicer.tasks import Task
from bonequant_slicer.worker import call
from BoneTextureLib.actions.tables import table_argument


def preview_training(
    table: Any, *, clinical: Any = None, settings: TrainingSettings | None = None, **changes: Any
) -> Task[dict[str, Any]]:
    """The outcomes that the tables offer and, given one, the people and features to be used."""
    return call(
        "api.modelling.preview_training",
        cohort_table(table),
        clinical=table_argument(clinical),
        settings=replace(settings or TrainingSettings(), **changes),
    )


def plan_columns(
    table: Any,
    *,
    clinical: Any = None,
    settings: TrainingSettings | None = None,
    save: str | Path | None = None,
    **changes: Any,
) -> Task[dict[str, Any]]:
    """The role, unit and missing codes of each column, and the questions that stop training."""
    return call(
        "api.columns.plan_columns",
        cohort_table(table),
        clinical=table_argument(clinical),
        settings=replace(settings or TrainingSettings(), **changes),
        save=save and Path(save),
    )


def train(
    table: Any,
    path: str | Path,
    *,
    clinical: Any = None,
    external: Any = None,
    external_clinical: Any = None,
    settings: TrainingSettings | None = None,
    **changes: Any,
) -> Task[dict[str, Any]]:
    """Train and validate a model, write it to `path`, and give its description.

    Tables are nodes or files. Other keywords, such as `outcome` and `recipe`, change `settings`.
    """
    return call(
        "api.modelling.train_to_file",
        cohort_table(table),
        Path(path),
        clinical=table_argument(clinical),
        external=table_argument(external),
        external_clinical=table_argument(external_clinical),
        settings=replace(settings or TrainingSettings(), **changes),
    )


def plot_model(model: str | Path, folder: str | Path) -> Task[dict[str, Path]]:
    """Write a model's plots as PNG files, and give their paths by name."""
    files = yield from call("api.modelling.plot_model", model, Path(folder))
    return {name: Path(path) for name, path in files.items()}


def cohort_table(table: Any) -> Any:
    if table is None:
        raise InputError(_("Choose a table of features first, such as a batch's features.csv."))
    return table_argument(table)
