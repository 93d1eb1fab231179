"""A cohort as the statistics see it: one value per person."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from bonequant.cohort.cohort import Cohort
from bonequant.cohort.features import Selection, choose_features, without_cut_values
from bonequant.cohort.meanings import is_number, require_column
from bonequant.cohort.plan import DXA
from bonequant.settings.errors import InputError
from bonequant.settings.stats import StatisticsSettings


@dataclass(frozen=True, eq=False)
class People:
    frame: pd.DataFrame
    variables: list[str]
    references: list[str]  # DXA values: never predictors, but worth correlating with
    covariates: list[str]
    notes: list[str]
    selection: Selection

    @classmethod
    def of(cls, cohort: Cohort, settings: StatisticsSettings) -> "People":
        if not settings.features:
            cohort = without_cut_values(cohort)
        chosen = choose_features(cohort, settings.features, settings.exclude, for_model=False)
        variables, plan = chosen.settled().features, chosen.plan
        frame = cohort.per_person()
        if cohort.copies >= len(frame) / 4:
            raise InputError(
                f"{cohort.copies} of {len(frame)} people's values nearly equal another's, so "
                "p-values would be too small. Give the rows of one person the same id."
            )
        dxa = [n for n in plan if plan[n].role == "outcome_source" or plan[n].why == DXA]
        references = [] if settings.features else [n for n in dxa if _is_continuous(frame[n])]
        covariates = [
            require_column(cohort.frame, name, "a covariate") for name in settings.covariates
        ]
        if question := next(filter(None, (plan[name].question for name in covariates)), ""):
            raise InputError(question)
        notes = list(cohort.notes)
        if len(frame) < len(cohort.frame):
            notes.append(f"{len(cohort.frame)} rows are averaged to {len(frame)} people.")
        if cohort.truth is not None and frame["truth"].nunique() < 2:
            raise InputError("Everybody has the same outcome, so there are no groups to compare.")
        if cohort.pair is not None and cohort.truth is not None:
            complete = frame.groupby("pair")["truth"].transform("nunique") == 2
            if not complete.any():
                raise InputError(
                    "No matched pair holds both outcomes, so paired tests cannot be made. "
                    "Check the pair column, or remove it if the study is not matched."
                )
            if not complete.all():
                notes.append(f"People in no test, for lack of a match: {(~complete).sum()}.")
        if cohort.pair is None:
            frame = frame.drop(columns="pair", errors="ignore")
        return cls(frame, variables, references, covariates, notes, chosen)

    @property
    def truth(self) -> pd.Series:
        return self.frame["truth"].astype(bool)

    @property
    def pair(self) -> pd.Series | None:
        return self.frame.get("pair")

    @cached_property
    def numbers(self) -> list[str]:
        """The variables that are quantities. A 0/1 column is a category."""
        return [name for name in self.variables if _is_continuous(self.frame[name])]

    @cached_property
    def covariate_terms(self) -> pd.DataFrame:
        given = self.frame[self.covariates].dropna()
        return pd.get_dummies(given, drop_first=True, dtype=float).astype(float)


def _is_continuous(column: pd.Series) -> bool:
    return is_number(column) and not set(column.dropna()) <= {0, 1, 2}
