"""What a model file says of its training and validation. Nothing here names a person."""

import math
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. What cannot be computed is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, *numbers: float) -> "Estimate":
        return cls(*(finite(number) for number in numbers))

    def __str__(self) -> str:
        if self.value is None:
            return "not defined"
        known = self.low is not None and self.high is not None
        return f"{self.value:.3f}" + (f" ({self.low:.3f} to {self.high:.3f})" if known else "")


def finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


@dataclass(frozen=True, kw_only=True)
class Measuring:
    """How the features were made. Each list holds the values seen in training."""

    protocol: str
    settings: str = ""  # the protocol as JSON
    settings_id: str = ""
    units: str = ""
    kvp: tuple[str, ...] = ()
    voxel_mm: tuple[str, ...] = ()
    kernel: tuple[str, ...] = ()
    contrast: tuple[str, ...] = ()
    spectral: tuple[str, ...] = ()
    segmenter: tuple[str, ...] = ()
    calibration: tuple[str, ...] = ()
    site: tuple[str, ...] = ()
    cut: tuple[str, ...] = ()  # the parts that the scan's edge usually cut


@dataclass(frozen=True, kw_only=True)
class CohortSummary:
    n: int  # people
    n_positive: int
    rows: int
    pairs: int
    left_out: dict[str, str]  # columns, with the reason
    missing: dict[str, float]  # the share of rows, by input
    dropped: dict[str, int]  # people, by reason


@dataclass(frozen=True, kw_only=True)
class Performance:
    """Figures from people whom the model that scored them had not seen."""

    scheme: str
    n: int
    n_positive: int
    metrics: dict[str, Estimate]
    majority_baseline: float
    confusion: dict[str, float]  # people, averaged over the repeats
    roc: dict[str, list[float]]
    calibration: dict[str, list[float]]
    chosen: dict[str, float] = field(default_factory=dict)  # the share of folds, by learner


@dataclass(frozen=True, kw_only=True)
class Comparison:
    kind: Literal["features", "learner", "subgroup", "baseline"]
    name: str
    n: int
    auc: Estimate
    difference: Estimate | None = None  # minus the model's AUC, or for a subgroup the others'
    p: float | None = None


@dataclass(frozen=True, kw_only=True)
class Permutation:
    p: float
    permutations: int


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """Each setting validated alone. The best of these is luck as well as merit."""

    learner: str
    settings: list[str]
    accuracy: list[float]
    auc: list[float]
    chosen: dict[str, float]  # the share of folds, by setting
    best_setting: str
    best_accuracy: float
    best_auc: float
