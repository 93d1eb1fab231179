"""Validating a recipe on a study, and fitting the model that is kept."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np
import pandas as pd
from numpy.random import default_rng
from threadpoolctl import threadpool_limits

from bonequant import __version__
from bonequant.classification import comparing, scoring
from bonequant.classification.design import Design, build_design
from bonequant.classification.inputs import Input, owners
from bonequant.classification.model import TrainedModel
from bonequant.classification.predictors import Classifier, sigmoid
from bonequant.classification.results import Performance
from bonequant.classification.splits import describe_scheme, outer_splits
from bonequant.classification.study import Study, describe_inputs, inputs_at
from bonequant.classification.tuning import Tuner
from bonequant.classification.validating import (
    Run,
    permutation_test,
    shares,
    sweep_alone,
    validate,
)
from bonequant.cohort.features import choose_features
from bonequant.cohort.meanings import as_text, distinct, require_column
from bonequant.cohort.plan import MAX_CATEGORIES
from bonequant.image import Array
from bonequant.settings.errors import InputError
from bonequant.settings.progress import Progress, span
from bonequant.settings.recipe import Recipe
from bonequant.settings.training import TrainingSettings

Rival = tuple[Literal["features", "learner"], str, Design, Recipe]


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Threads go to the splits. One for BLAS also makes results the same on any number of cores."""
    with threadpool_limits(1, "blas"), warnings.catch_warnings():
        # The perceptron and the SVM stop at a set number of steps on purpose.
        warnings.filterwarnings(
            "ignore", "(?s).*(lbfgs failed to converge|Solver terminated early)"
        )
        yield


@quiet_libraries()
def train_model(
    study: Study, recipe: Recipe, settings: TrainingSettings, progress: Progress
) -> TrainedModel:
    seed = settings.seed
    design, ids = build_design(study.cohort, study.inputs)
    splits = outer_splits(design, recipe.validation, default_rng([seed, 0]))
    rivals, labels = _rivals(study, design, recipe, settings), _subgroups(study, ids, settings)
    swept = len(design.settings) > 1
    steps = _spans(progress, [1, *[1] * len(rivals), 0.3 * swept, settings.permutations, 0.05])

    run = validate(design, recipe, splits, seed, next(steps))
    comparisons = [] if labels is None else comparing.subgroups(design, run.scored, labels)
    for kind, name, its_design, its_recipe in rivals:
        scored = validate(its_design, its_recipe, splits, seed, next(steps)).scored
        comparisons.append(comparing.against_model(design, kind, name, scored, run.scored))
    sweeping, permuting, finishing = steps
    sweep = sweep_alone(design, recipe, run, seed, sweeping) if swept else None
    permutation = None
    if count := settings.permutations:
        observed = scoring.mean_auc(design, run.scored)
        permutation = permutation_test(design, recipe, observed, count, seed, permuting)

    tuner = Tuner(
        design, recipe, default_rng([seed, 2]), lambda: finishing(0, "Fitting to everyone")
    )
    classifier, choice = tuner.fit(np.arange(len(design.truth)))
    validation = replace(
        scoring.performance(design, run.scored, describe_scheme(design, recipe.validation, splits)),
        chosen=shares(choice.learner.label for choice in run.choices),
    )
    cautions = (*comparing.scanner_warnings(study.cohort), *_chance(validation), *study.warnings)
    return TrainedModel(
        name=settings.name or f"{study.outcome.name} model",
        software=f"BoneQuant {__version__}",
        outcome=study.outcome,
        inputs=inputs_at(study, design.settings[choice.setting]),
        measuring=study.measuring,
        setting=design.settings[choice.setting] or settings.setting,
        id_column=study.cohort.id_column,
        recipe=recipe,
        seed=seed,
        learner=str(choice),
        cohort=study.summary,
        validation=validation,
        importance=_importance(classifier, design.x[choice.setting], study.inputs),
        comparisons=tuple(comparisons),
        permutation=permutation,
        sweep=sweep,
        warnings=cautions,
        classifier=classifier,
        unmatched=study.cohort.unmatched,
        held_out=_held_out(design, ids, run),
    )


def _spans(progress: Progress, weights: list[float]) -> Iterator[Progress]:
    ends = accumulate((weight / sum(weights) for weight in weights), initial=0.0)
    return (span(progress, start, end) for start, end in pairwise(ends))


def _rivals(
    study: Study, design: Design, recipe: Recipe, settings: TrainingSettings
) -> list[Rival]:
    """The other feature sets and the single learners that are to be validated too."""
    ours = recipe.feature_sets if settings.compare and not settings.features else {}
    rivals: list[Rival] = []
    for name, patterns in (ours | settings.feature_sets).items():
        if not patterns:
            raise InputError(f"The feature set '{name}' names no features.")
        chosen = choose_features(study.cohort, patterns, settings.exclude, for_model=True)
        inputs = describe_inputs(study.cohort, chosen.settled().features, recipe)
        rivals.append(("features", name, build_design(study.cohort, inputs)[0], recipe))
    if settings.compare and len(recipe.learners) > 1:
        for learner in recipe.learners:
            rivals.append(("learner", learner.label, design, replace(recipe, learners=(learner,))))
    return rivals


def _subgroups(study: Study, ids: pd.Series, settings: TrainingSettings) -> pd.Series | None:
    if not settings.subgroups:
        return None
    cohort = study.cohort
    name = require_column(cohort.frame, settings.subgroups, "the subgroups")
    is_source = cohort.plan[name].role == "outcome_source"
    if len(distinct(cohort.frame[name])) > MAX_CATEGORIES or is_source:
        raise InputError(f"'{name}' cannot give subgroups. Name a column of a few categories.")
    return as_text(ids.map(cohort.frame[name].groupby(cohort.person).first())).rename(name)


def _chance(validation: Performance) -> list[str]:
    low = validation.metrics["auc"].low
    if low is None or low <= 0.5:
        return ["The AUC's interval reaches 0.5: these data do not show that it beats chance."]
    return []


def _importance(classifier: Classifier, x: Array, inputs: tuple[Input, ...]) -> dict[str, float]:
    """How far each input moves the log-odds of a training row, on average."""
    rows = default_rng(0).permutation(len(x))[: max(20_000 // len(inputs), 20)]
    sizes = np.abs(classifier.effects(x[rows], owners(inputs))).mean(axis=0)
    return {inputs[n].name: round(float(sizes[n]), 6) for n in np.argsort(-sizes, kind="stable")}


def _held_out(design: Design, ids: pd.Series, run: Run) -> pd.DataFrame:
    tested = ((one.split.test, sigmoid(one.log_odds)) for one in run.scored if one.split.decides)
    chances = scoring.subject_means(design, tested)
    return pd.DataFrame({"person": ids, "positive": design.truth, "probability": chances})
