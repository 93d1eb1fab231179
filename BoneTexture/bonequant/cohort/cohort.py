"""A study's tables as one row per case, with the person and the outcome of each."""

from dataclasses import dataclass, field, replace

import pandas as pd

from bonequant.cohort.meanings import is_number, text_of
from bonequant.cohort.outcomes import Outcome
from bonequant.cohort.plan import Plan
from bonequant.settings.errors import InputError


@dataclass(frozen=True, kw_only=True, eq=False)
class Cohort:
    frame: pd.DataFrame  # numbers are floats, and categories are spelled by meaning
    plan: Plan
    person: pd.Series
    id_column: str = ""
    measured: list[str] = field(default_factory=list)  # the columns that come from scans
    pair: pd.Series | None = None
    tied: pd.Series | None = None  # a label that people share who are too alike to be parted
    copies: int = 0  # how many people nearly equal another
    truth: pd.Series | None = None
    outcome: Outcome | None = None
    notes: list[str] = field(default_factory=list)  # these name nobody
    unmatched: dict[str, list[str]] = field(default_factory=dict)  # ids, by what they lack
    dropped: dict[str, int] = field(default_factory=dict)  # people, by reason

    @property
    def is_sweep(self) -> bool:
        settings = text_of(self.frame, "setting")
        return bool(settings.groupby(self.person).nunique().median() > 1)

    @property
    def together(self) -> pd.Series:
        return self.person if self.tied is None else self.tied

    def keep(self, rows: pd.Series, reason: str = "") -> "Cohort":
        """Some of the rows. People who lose all of theirs are counted under `reason`."""
        lost = self.person.nunique() - self.person[rows].nunique()
        return replace(
            self,
            frame=self.frame[rows],
            person=self.person[rows],
            pair=None if self.pair is None else self.pair[rows],
            tied=None if self.tied is None else self.tied[rows],
            truth=None if self.truth is None else self.truth[rows],
            dropped=self.dropped | ({reason: lost} if lost and reason else {}),
        )

    def per_person(self) -> pd.DataFrame:
        """One row per person: the mean of each number, and the first of each category."""
        known = {"person": self.person, "pair": self.pair, "truth": self.truth}
        who = pd.DataFrame({name: column for name, column in known.items() if column is not None})
        if self.truth is not None and self.truth.groupby(self.person).nunique().max() > 1:
            raise InputError(
                "Some people have rows with different outcomes. Keep one side or visit of each."
            )
        rest = self.frame.drop(columns=list(who), errors="ignore")
        numbers = [name for name in rest if is_number(rest[name])]
        others = pd.concat([who, rest.drop(columns=numbers)], axis=1)
        blocks = [
            others.groupby(self.person, sort=False).first(),
            rest[numbers].groupby(self.person, sort=False).mean(),
        ]
        return pd.concat(blocks, axis=1)[[*who, *rest]].reset_index(drop=True)
