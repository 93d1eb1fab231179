"""What the user says about a table's columns, and the file that keeps it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from bonequant.settings.errors import InputError
from bonequant.settings.presets import read_settings

FORMAT_VERSION = 1

Role = Literal["person", "case", "pair", "outcome_source", "feature", "scan", "ignored"]
ROLE_LABELS: dict[Role, str] = {
    "person": "Person",
    "case": "Case",
    "pair": "Matched pair",
    "outcome_source": "Outcome source",
    "feature": "Feature",
    "scan": "Describes the scan",
    "ignored": "Ignored",
}


@dataclass(frozen=True, kw_only=True)
class ColumnChoice:
    """What is left out is found from the table."""

    role: Role | None = None
    unit: str = ""
    missing: tuple[str, ...] | None = None  # the codes for a missing value, such as -9


@dataclass(frozen=True, kw_only=True)
class PlanFile:
    outcome: str = ""  # a column that is a fair feature for one outcome may give another away
    columns: dict[str, ColumnChoice] = field(default_factory=dict)


def read_plan(path: str | Path, outcome: str = "") -> dict[str, ColumnChoice]:
    """The choices in a saved plan, by column. `outcome` is the one that they will be used for."""
    if not Path(path).is_file():
        raise InputError(f"There is no plan of columns at {path}.")
    plan = read_settings(PlanFile, Path(path), version=FORMAT_VERSION)
    if outcome and plan.outcome.casefold() not in ("", outcome.casefold()):
        raise InputError(
            f"{Path(path).name} was made for the outcome '{plan.outcome}', not '{outcome}'. Make a "
            "new plan, or check its roles and change its line 'outcome'."
        )
    return plan.columns
