"""Comparisons on the same folds, and the check that the scanner does not explain the outcome."""

import re
from math import erfc, sqrt
from typing import Literal

import numpy as np
import pandas as pd

from bonequant.classification import roc
from bonequant.classification.design import Design
from bonequant.classification.results import Comparison, Estimate, finite
from bonequant.classification.scoring import (
    Scored,
    auc_estimate,
    inflation_of,
    known,
    mean_placements,
)
from bonequant.cohort.cohort import Cohort
from bonequant.cohort.hints import suggests_scanner
from bonequant.cohort.meanings import as_text, distinct, is_number
from bonequant.image import Array

_CONFOUNDED_AUC = 0.6
_CONFOUNDED_P = 0.01


def against_model(
    design: Design,
    kind: Literal["features", "learner", "baseline"],
    name: str,
    other: list[Scored],
    model: list[Scored],
) -> Comparison:
    """DeLong's test between the scores that two models gave on the same splits."""
    theirs, ours = mean_placements(design, other), mean_placements(design, model)
    inflations = inflation_of(design, other), inflation_of(design, model)
    test = roc.difference_from(*known(design, theirs - ours), max(inflations))
    return Comparison(
        kind=kind,
        name=name,
        n=design.people(np.flatnonzero(~np.isnan(theirs))),
        auc=auc_estimate(design, theirs, inflations[0]),
        difference=Estimate.of(test.difference, test.low, test.high),
        p=finite(test.p),
    )


def subgroups(design: Design, scored: list[Scored], labels: pd.Series) -> list[Comparison]:
    """The model's AUC within each value of `labels`, and against that among the other values."""
    found, inflation = [], inflation_of(design, scored)
    for label in distinct(labels):
        members = (labels == label).to_numpy()
        inside = mean_placements(design, scored, members)
        outside = mean_placements(design, scored, ~members & (labels != "").to_numpy())
        own, others = (auc_estimate(design, s, inflation) for s in (inside, outside))
        difference = p = None
        if own.value is not None and others.value is not None:
            gap = own.value - others.value
            variances = [roc.variance_from(*known(design, s)) for s in (inside, outside)]
            error = sqrt(inflation * sum(variances))
            if error > 0:
                difference = Estimate.of(gap, gap - roc.Z_95 * error, gap + roc.Z_95 * error)
                p = erfc(abs(gap) / error / sqrt(2))
        name, n = f"{labels.name} {label}", design.people(np.flatnonzero(~np.isnan(inside)))
        found.append(
            Comparison(kind="subgroup", name=name, n=n, auc=own, difference=difference, p=p)
        )
    return found


def scanner_warnings(cohort: Cohort) -> list[str]:
    assert cohort.truth is not None
    first = ~cohort.person.duplicated()
    warnings = []
    for name in cohort.frame:
        is_source = cohort.plan[name].role == "outcome_source"
        if not is_source and (suggests_scanner(name) or name.lower() == "site"):
            area, p = _association(cohort.frame[name][first], cohort.truth[first].to_numpy())
            if area >= _CONFOUNDED_AUC and p < _CONFOUNDED_P:
                warnings.append(
                    f"The scanner setting '{name}' alone predicts the outcome (AUC {area:.2f}). "
                    "The model may have learned the scanner and not the bone."
                )
    return warnings


def _association(column: pd.Series, truth: Array) -> tuple[float, float]:
    """How well one column ranks the outcome, and how often shuffled outcomes do as well."""
    level, levels = pd.factorize(as_text(column))
    if len(levels) < 2:
        return 0.5, 1.0
    rng = np.random.default_rng(0)
    outcomes = [truth, *(rng.permutation(truth) for _ in range(399))]
    sizes = column if is_number(column) else as_text(column).map(_voxel_volume).astype(float)
    if len(levels) > 5 and sizes.notna().all():
        areas = [0.5 + abs(roc.auc(sizes, outcome) - 0.5) for outcome in outcomes]
    else:
        counts = np.bincount(level)
        areas = [roc.auc((np.bincount(level, o) / counts)[level], o) for o in outcomes]
    return areas[0], float(np.mean(np.array(areas) >= areas[0] - 1e-12))


def _voxel_volume(text: str) -> float:
    lengths = re.findall(r"\d+\.?\d*", text)
    return float(np.prod(np.array(lengths, dtype=float))) if lengths else np.nan
