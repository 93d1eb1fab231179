"""What the user says about a table, and how a model is to be trained on it."""

from dataclasses import dataclass, field
from typing import Literal

from bonequant.settings.column_plan import ColumnChoice
from bonequant.settings.errors import InputError
from bonequant.settings.recipe import Scheme

# Outcomes that are made from T-scores, with the rule of each.
WHO_OUTCOMES = {
    "osteoporosis": "lowest T-score ≤ −2.5",
    "osteopenia_or_worse": "lowest T-score < −1",
    "neck_osteoporosis": "femoral neck T-score ≤ −2.5",
    "neck_osteopenia_or_worse": "femoral neck T-score < −1",
}

Codes = dict[str, dict[str, str]]  # by column, such as {"sex": {"1": "male", "2": "female"}}


@dataclass(frozen=True, kw_only=True)
class CohortSettings:
    """Empty names are found from the table."""

    outcome: str = ""  # a column, or one of WHO_OUTCOMES
    positive: str = ""  # the outcome's positive value; several are separated by commas
    negative: str = ""  # its negative values, if it has more than two; any other is left out
    t_scores: tuple[str, ...] = ()  # the columns that a WHO outcome is made from
    id: str = ""  # the person's column
    group: str = ""  # the matched pair's column
    codes: Codes = field(default_factory=dict)
    include: tuple[str, ...] = ()  # columns that are features, although they look like leaks
    missing: dict[str, tuple[str, ...]] = field(default_factory=dict)  # codes such as -9, by column
    censored: Literal["", "limit", "half", "missing"] = ""  # what stands in for a value such as <5
    columns: dict[str, ColumnChoice] = field(default_factory=dict)  # the plan of the columns
    site: str = ""  # the one site to use, or "all"
    side: Literal["", "left", "right", "both"] = ""  # for scans with two sides and no index_side
    setting: str = ""  # the one sweep setting to use
    dates: tuple[str, ...] = ()  # the scan's and the clinical table's, to match by nearest date
    max_days: int = 365

    def __post_init__(self) -> None:
        if len(self.dates) > 2:
            raise InputError(f"'dates' names one column of each table, not {self.dates!r}.")
        if self.max_days < 0:
            raise InputError(f"'max_days' must be 0 or more, not {self.max_days!r}.")


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(CohortSettings):
    """`None` leaves a choice to the recipe."""

    name: str = ""
    recipe: str = "default"  # a built-in name or a file
    features: tuple[str, ...] = ()  # names, or patterns with *
    exclude: tuple[str, ...] = ()
    scheme: Scheme | None = None
    folds: int | None = None
    repeats: int | None = None
    seed: int = 0
    compare: bool = False  # also validate each of the recipe's feature sets and learners alone
    feature_sets: dict[str, tuple[str, ...]] = field(default_factory=dict)  # more to compare
    subgroups: str = ""  # a column, such as sex, within whose values the AUC is given too
    permutations: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, least in (("seed", 0), ("permutations", 0), ("repeats", 1), ("folds", 2)):
            value = getattr(self, name)
            if value is not None and value < least:
                raise InputError(f"'{name}' must be {least} or more, not {value!r}.")
