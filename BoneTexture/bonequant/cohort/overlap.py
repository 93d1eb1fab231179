"""Whether a second cohort shares people with the first."""

import numpy as np
import pandas as pd

from bonequant.cohort.cohort import Cohort
from bonequant.cohort.copies import near_copies, standardised
from bonequant.cohort.meanings import is_number, some
from bonequant.cohort.people import described_values
from bonequant.settings.errors import InputError

_REMEDY = "A test on people whom the model has seen is too good. Remove them from one table."


def require_other_people(training: Cohort, external: Cohort) -> None:
    ours, theirs = (_one_row_each(cohort) for cohort in (training, external))
    names = [n for n in described_values(training) if n in theirs]
    names = [name for name in names if is_number(ours[name]) == is_number(theirs[name])]
    both = pd.concat([ours[names], theirs[names]], ignore_index=True)
    pairs = np.sort(near_copies(both), axis=1)
    copies = pairs[(pairs[:, 0] < len(ours)) & (pairs[:, 1] >= len(ours)), 1] - len(ours)
    if not len(copies) and not ours[names].duplicated().any():  # as with a single feature
        equal = np.flatnonzero(both.duplicated()[len(ours) :])
        copies = equal if len(equal) >= max(5, 10 * len(theirs) / len(ours)) else copies
    if len(copies):
        raise InputError(
            f"The external cohort shares people with the training set: the values of "
            f"{some(theirs.index[np.unique(copies)], 5)} repeat those of a training row. {_REMEDY}"
        )
    shared = ours.index.intersection(theirs.index)
    if not (training.id_column and external.id_column and len(shared)):
        return
    # Two hospitals may both count their patients from 1. Then equal ids have unrelated values.
    count_alike = min(ours.index, key=_natural) == min(theirs.index, key=_natural)
    x = standardised(both)
    first, second = (
        x[ours.index.get_indexer(shared)],
        x[len(ours) + theirs.index.get_indexer(shared)],
    )
    agreement = (first * second).sum(axis=1) - (first * np.roll(second, 1, axis=0)).sum(axis=1)
    related = len(shared) > 2 and agreement.mean() > 3.5 * agreement.std() / np.sqrt(len(shared))
    if related or not count_alike:
        raise InputError(
            f"The external cohort shares people with the training set: {some(shared, 5)}. "
            f"{_REMEDY} If they are other people, give them other ids."
        )


def _one_row_each(cohort: Cohort) -> pd.DataFrame:
    return cohort.frame.set_axis(cohort.person.to_numpy())[~cohort.person.duplicated().to_numpy()]


def _natural(id: str) -> tuple[int, str]:
    return len(id), id
