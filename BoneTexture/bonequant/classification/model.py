"""The two kinds of model. Both hold data only."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from bonequant.classification.inputs import Input, owners
from bonequant.classification.predictors import Classifier
from bonequant.classification.results import (
    CohortSummary,
    Comparison,
    Measuring,
    Performance,
    Permutation,
    Sweep,
)
from bonequant.cohort.outcomes import Outcome
from bonequant.settings.errors import InputError
from bonequant.settings.recipe import Recipe

NOTICE = "BoneQuant is research software. Its results are not a diagnosis."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Model:
    name: str = "model"
    description: str = ""

    def predict(self: Any, table: Any = None, **options: Any) -> Any:
        """`bonequant.predict`, with this model."""
        import bonequant

        return bonequant.predict(self, table, **options)

    def save(self: Any, path: str | Path) -> None:
        from bonequant.classification.storing import write_model

        write_model(self, Path(path))

    def __repr__(self: Any) -> str:
        from bonequant.classification.describing import model_text

        return "\n".join(model_text(self))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TrainedModel(_Model):
    software: str
    outcome: Outcome
    inputs: tuple[Input, ...]
    measuring: Measuring | None  # None if the table did not say how it was made
    setting: str = ""  # the sweep setting that it chose
    id_column: str = ""
    recipe: Recipe
    seed: int
    learner: str
    cohort: CohortSummary
    validation: Performance
    external: Performance | None = None
    importance: dict[str, float]
    comparisons: tuple[Comparison, ...] = ()
    permutation: Permutation | None = None
    sweep: Sweep | None = None
    warnings: tuple[str, ...] = ()
    classifier: Classifier

    # These name people, so they are never saved.
    unmatched: dict[str, list[str]] = field(default_factory=dict)
    held_out: Any = None  # a table of each person's outcome and mean held-out probability

    @property
    def used_inputs(self) -> tuple[Input, ...]:
        """Those that its probabilities depend on. Training may have given the others no weight."""
        used = set(owners(self.inputs)[self.classifier.used_columns])
        return tuple(item for n, item in enumerate(self.inputs) if n in used) or self.inputs

    @property
    def sites(self) -> list[str]:
        """The sites that its inputs are named after. A scan cannot tell which of them it shows."""
        regions = {item.name.partition(".")[0] for item in self.inputs if item.source == "scan"}
        return [site for site in self.measuring.site if site in regions] if self.measuring else []


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    sensitivity: float
    specificity: float
    auc: float


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A bone is positive when its value is below the cut-off."""

    outcome: str
    region: str
    cutoff: float
    status: Literal["tested", "failed", "untested"] = "untested"
    training: Accuracy | None = None
    test: Accuracy | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RuleModel(_Model):
    source: str = ""
    conditions: str = ""
    measuring: Measuring
    part: str
    feature: str = "mean"
    least_age: float = 0
    too_close: float = 0  # a value nearer than this to its cut-off is neither positive nor negative
    outcomes: dict[str, str]  # what each stands for
    rules: tuple[Rule, ...]

    def __post_init__(self) -> None:
        if not self.rules or {rule.outcome for rule in self.rules} - set(self.outcomes):
            raise InputError("A model needs rules, and each rule's outcome must be in [outcomes].")

    @property
    def regions(self) -> list[str]:
        return list(dict.fromkeys(rule.region for rule in self.rules))


Model = TrainedModel | RuleModel
