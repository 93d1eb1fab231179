"""Models and their results, as plain data and as lines of text."""

from dataclasses import replace
from math import log
from typing import Any

import numpy as np
import pandas as pd

from bonequant.classification.inputs import Input, owners
from bonequant.classification.model import NOTICE, Model, RuleModel, TrainedModel
from bonequant.classification.predictors import Linear
from bonequant.classification.results import CohortSummary, Performance
from bonequant.classification.storing import PRIVATE, kind_of
from bonequant.cohort.accounting import left_out_lines
from bonequant.cohort.meanings import some
from bonequant.cohort.outcomes import Outcome
from bonequant.settings.plain import to_plain
from bonequant.settings.units import units_label
from bonequant.words import outcome_words

METRIC_NAMES = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}
_MOST_CASES = 10


def describe(model: Model) -> dict[str, Any]:
    common = {"kind": kind_of(model), "notice": NOTICE, "text": model_text(model)}
    if isinstance(model, RuleModel):
        unit = units_label(model.measuring.units)
        names = [f"{region}.{model.part}.{model.feature}" for region in model.regions]
        inputs = [Input(name=name, source="scan", unit=unit) for name in names]
        needed = {"inputs": to_plain(inputs), "needs": to_plain(inputs)}
        return common | to_plain(model) | needed | {"sites": [], "warnings": []}
    auc = model.validation.metrics["auc"]
    headline = {"auc": auc.value, "auc_ci": [auc.low, auc.high]}
    counts = {"n": model.cohort.n, "n_positive": model.cohort.n_positive}
    stored = {k: v for k, v in to_plain(model).items() if k not in (*PRIVATE, "classifier")}
    extras = {
        "features": [item.name for item in model.inputs],
        "needs": to_plain(model.used_inputs),
        "threshold": model.classifier.threshold,
        "sites": model.sites,
        "per_slice": model.recipe.per_slice,
    }
    return headline | counts | common | stored | extras


def model_text(model: Model) -> list[str]:
    lines = [model.name, *filter(None, [model.description])]
    if isinstance(model, RuleModel):
        statuses = [rule.status for rule in model.rules]
        counts = ", ".join(f"{statuses.count(s)} {s}" for s in ("tested", "failed", "untested"))
        return [
            *lines,
            f"Source: {model.source}",
            f"Conditions: {model.conditions}",
            *(f"Outcome {outcome_words(name)}: {rule}" for name, rule in model.outcomes.items()),
            f"Rules: {counts}",
        ]
    lines += cohort_text(model.outcome, model.cohort, model.inputs)
    if len(model.used_inputs) < len(model.inputs):
        lines.append(f"Of these, it needs: {some((item.name for item in model.used_inputs), 40)}")
    if measuring := model.measuring:
        units = units_label(measuring.units)
        lines.append(f"Measured with: {measuring.protocol} ({measuring.settings_id}), in {units}")
    lines += [f"Sweep setting: {model.setting}"] if model.setting else []
    lines.append(f"Learner: {model.learner}, from the recipe {model.recipe.name}")
    lines.append(f"Positive from a probability of {model.classifier.threshold:.3f}{_cutoff(model)}")
    for figures in filter(None, (model.validation, model.external)):
        lines += _performance_text(figures)
    lines += _further_text(model)
    return lines + [f"Warning: {warning}" for warning in model.warnings]


def cohort_text(outcome: Outcome, cohort: CohortSummary, inputs: tuple[Input, ...]) -> list[str]:
    meaning = outcome.rule or f"{outcome.name} = {outcome.positive}"
    lines = [f"Positive: {meaning}, in {cohort.n_positive:,} of {cohort.n:,} people"]
    lines += [f"People left out, with {why}: {count:,}" for why, count in cohort.dropped.items()]
    lines.append(f"Features ({len(inputs):,}): {some(map(_input_text, inputs), 40)}")
    return lines + left_out_lines(cohort.left_out, "Not features")


def unmatched_text(unmatched: dict[str, list[str]]) -> list[str]:
    return [f"Not matched, with {why}: {some(ids, 20)}" for why, ids in unmatched.items()]


def _input_text(item: Input) -> str:
    if item.categories:
        return f"{item.name} [{'/'.join(item.categories)}]"
    return f"{item.name} [{item.low:g} to {f'{item.high:g} {item.unit}'.strip()}]"


def _cutoff(model: TrainedModel) -> str:
    """Where one number decides alone, the threshold in that number's own units."""
    classifier = model.classifier
    line, steps, chance = classifier.predictor, classifier.preparation, classifier.threshold
    if not isinstance(line, Linear) or line.squares is not None or not 0 < chance < 1:
        return ""
    if len(used := np.flatnonzero(line.weights)) != 1:
        return ""
    item, weight = model.inputs[owners(model.inputs)[steps.columns[used[0]]]], line.weights[used[0]]
    if item.categories or item.bins:
        return ""
    score = (log(chance / (1 - chance)) - classifier.offset) / classifier.slope
    value = steps.centre[used[0]] + steps.scale[used[0]] * (score - line.intercept) / weight
    return f", which is {item.name} {'≥' if weight > 0 else '≤'} {value:.5g} {item.unit}".rstrip()


def _performance_text(figures: Performance) -> list[str]:
    people = f"{figures.n:,} people, {figures.n_positive:,} positive"
    lines = [f"Validated by {figures.scheme} ({people}), with 95% intervals:"]
    for name, estimate in figures.metrics.items():
        baseline = f"; always calling the larger class gives {figures.majority_baseline:.3f}"
        lines.append(
            f"  {METRIC_NAMES[name]:<22}{estimate}{baseline if name == 'accuracy' else ''}"
        )
    return lines


def _further_text(model: TrainedModel) -> list[str]:
    lines = []
    for other in model.comparisons:
        test = f", difference {other.difference}, p = {other.p:.2g}" if other.p is not None else ""
        lines.append(f"AUC of {other.kind} '{other.name}' ({other.n:,} people): {other.auc}{test}")
    if test_result := model.permutation:
        lines.append(f"Permutation test: p = {test_result.p:.3g} in {test_result.permutations:,}")
    if sweep := model.sweep:
        honest = replace(model.validation.metrics["accuracy"], low=None)
        lines.append(
            f"Accuracy is {honest} with the setting chosen in the folds: report that. The best "
            f"of {len(sweep.settings)} settings, picked afterwards, is {sweep.best_accuracy:.3f} "
            f"({sweep.best_setting}), which overstates."
        )
    strongest = [f"{name} {size:.2f}" for name, size in model.importance.items() if size][:5]
    return [*lines, f"Strongest inputs, in mean log-odds: {', '.join(strongest) or 'none'}"]


def predictions_text(model: Model, result: pd.DataFrame) -> list[str]:
    """The headline of each case, and the notice once."""
    who = list(result.columns[: result.columns.get_loc("side") + 1])
    cases = result.drop_duplicates([*who, "outcome"]) if isinstance(model, RuleModel) else result
    shown = cases.head(_MOST_CASES * cases["outcome"].nunique())
    lines = []
    for row in shown.to_dict("records"):
        if isinstance(model, RuleModel):
            text = row["summary"]
        elif row["prediction"]:
            text = (
                f"{row['prediction']}, probability {row['probability']:.3f} "
                f"(threshold {row['threshold']:.3f}). {row['note']}"
            )
        else:
            text = row["note"]
        name = " ".join(str(row[key]) for key in who if row[key])
        lines.append(f"{name}, {outcome_words(row['outcome'])}: {text}".strip())
    if len(cases) > len(shown):
        lines.append(f"… and {len(cases) - len(shown):,} more in the table.")
    if isinstance(model, RuleModel):
        judged = result[result["note"] != ""]
        for note, rows in list(judged.groupby("note", sort=False))[:_MOST_CASES]:
            lines.append(f"{some(rows['region'].unique())}: {note}")
    return [*lines, *caveats(model)]


def caveats(model: Model) -> list[str]:
    """What holds for every prediction of a model. The notice comes last."""
    if isinstance(model, RuleModel):
        return [f"One rule alone is no diagnosis. They hold for: {model.conditions}", NOTICE]
    return [NOTICE]
