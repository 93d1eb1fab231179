"""Testing a finished model on a cohort that had no part in making it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bonequant.classification.applying import with_inputs
from bonequant.classification.design import build_design
from bonequant.classification.inputs import has_enough
from bonequant.classification.model import TrainedModel
from bonequant.classification.predictors import sigmoid
from bonequant.classification.scoring import Scored, performance
from bonequant.classification.splits import Split
from bonequant.classification.study import Study
from bonequant.cohort.cohort import Cohort
from bonequant.cohort.loading import load_cohort
from bonequant.cohort.meanings import text_of
from bonequant.cohort.outcomes import Outcome
from bonequant.cohort.overlap import require_other_people
from bonequant.settings.errors import InputError
from bonequant.settings.recipe import Recipe
from bonequant.settings.training import CohortSettings


def load_external(
    study: Study,
    table: pd.DataFrame,
    clinical: pd.DataFrame | None,
    settings: CohortSettings,
    recipe: Recipe,
) -> Cohort:
    """The second cohort, which is checked before any time goes into training."""
    settings = replace(settings, group="", include=())
    cohort = load_cohort(
        table, clinical, settings, per_slice=recipe.per_slice, sweep=study.cohort.is_sweep
    )
    assert cohort.outcome is not None
    _require_same_coding(study.outcome, cohort.outcome)
    require_other_people(study.cohort, cohort)
    return cohort


def with_external(model: TrainedModel, cohort: Cohort) -> TrainedModel:
    if model.setting:
        cohort = cohort.keep(text_of(cohort.frame, "setting") == model.setting)
    cohort = with_inputs(model, cohort)
    cohort = cohort.keep(has_enough(model.used_inputs, cohort.frame))
    design, _ = build_design(cohort, model.inputs)
    if len(np.unique(design.truth)) < 2:
        raise InputError("The external cohort needs people of both classes.")
    rows = np.arange(len(design.subject))
    log_odds = design.by_subject(model.classifier.log_odds(design.x[0]), rows)
    everyone = Split(np.zeros(0, int), np.arange(len(design.truth)))
    scored = Scored(everyone, log_odds, sigmoid(log_odds) >= model.classifier.threshold)
    external = performance(design, [scored], "an external cohort")
    return replace(model, external=external)


def _require_same_coding(ours: Outcome, theirs: Outcome) -> None:
    """1 is positive beside 0, and may be negative beside 2."""
    if ours.positive.casefold() == theirs.positive.casefold():
        coded = ours.negative.isdigit() or theirs.negative.isdigit()
        if not coded or ours.negative == theirs.negative:
            return
    elif not {ours.positive, ours.negative} & {theirs.positive, theirs.negative}:
        return
    raise InputError(
        f"'{ours.name}' is coded {ours.negative}/{ours.positive} in training and "
        f"{theirs.negative}/{theirs.positive} in the external cohort. Code both alike, or in words."
    )
