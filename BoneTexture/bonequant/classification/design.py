"""A cohort as the arrays that validation works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bonequant.classification.inputs import Input, encode, owners
from bonequant.classification.predictors import group_means
from bonequant.cohort.cohort import Cohort
from bonequant.cohort.meanings import text_of
from bonequant.cohort.people import groups_of
from bonequant.image import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Design:
    """A subject is a person with one outcome. Someone whose knees differ is two, in one group."""

    x: Array  # by sweep setting, row and column
    subject: Array  # by row
    truth: Array  # by subject
    person: Array  # by subject
    group: Array  # by subject: those that no split may part
    categorical: Array  # by column
    settings: tuple[str, ...] = ("",)

    @cached_property
    def _rows(self) -> list[Array]:
        order = np.argsort(self.subject, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.subject))[:-1])

    @property
    def has_repeats(self) -> bool:
        return len(self.subject) > len(self.truth)

    def rows_of(self, subjects: Array) -> Array:
        return np.concatenate([self._rows[n] for n in subjects]) if self.has_repeats else subjects

    def by_subject(self, scores: Array, rows: Array) -> Array:
        """The mean score of each subject, for the rows of sorted subjects."""
        return group_means(scores, self.subject[rows]) if self.has_repeats else scores

    def people(self, subjects: Array) -> int:
        return len(np.unique(self.person[subjects]))


def build_design(cohort: Cohort, inputs: Sequence[Input]) -> tuple[Design, pd.Series]:
    """The design, and the id of each subject."""
    assert cohort.truth is not None
    frame = cohort.frame
    labels = text_of(frame, "setting" if cohort.is_sweep else "")
    setting, settings = pd.factorize(labels)
    # The same scan has a row in each setting.
    scan = [text_of(frame, name) for name in ("scan_number", "side", "visit", "site")]
    key = [cohort.person, cohort.truth, *scan]
    turn = frame.groupby([*key, labels], sort=False).cumcount()
    row = frame.groupby([*key, turn], sort=False).ngroup().to_numpy()
    encoded = encode(inputs, frame)
    x = np.full((len(settings), row.max() + 1, encoded.shape[1]), np.nan)
    x[setting, row] = encoded

    subject = frame.groupby(key[:2], sort=False).ngroup().to_numpy()
    first = np.unique(subject, return_index=True)[1]
    together = groups_of(cohort)
    design = Design(
        x=x,
        subject=subject[np.unique(row, return_index=True)[1]],
        truth=cohort.truth.to_numpy(dtype=bool)[first],
        person=pd.factorize(cohort.person.iloc[first])[0],
        group=pd.factorize(together.iloc[first])[0],
        categorical=np.array([bool(item.categories) for item in inputs])[owners(inputs)],
        settings=tuple(settings),
    )
    return design, cohort.person.iloc[first].reset_index(drop=True)
