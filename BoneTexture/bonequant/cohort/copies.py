"""Finding rows that are one person from their values alone."""

import numpy as np
import pandas as pd

from bonequant.cohort.meanings import as_text, is_number
from bonequant.image import Array

_FALSE_ALARMS = 0.01  # how many chance findings a whole table may have
_MOST_NEIGHBOURS = 60
_MOST_SEARCHED = 20_000  # in a longer table, only exact copies are found
_BLOCK = 500


def standardised(frame: pd.DataFrame) -> Array:
    """Each column as ranks of mean 0 and variance 1, in which a missing value is 0."""
    codes = {n: pd.factorize(frame[n], sort=True)[0] for n in frame if not is_number(frame[n])}
    ranks = frame.assign(**codes).where(frame.notna()).astype(float).rank()
    return ((ranks - ranks.mean()) / ranks.std()).fillna(0).to_numpy()


def near_copies(frame: pd.DataFrame) -> Array:
    """Pairs of row numbers, (n, 2), that are far more alike than chance makes any two rows."""
    frame = frame.loc[:, frame.notna().mean() >= 0.5]
    rows = np.flatnonzero(frame.notna().mean(axis=1) >= 0.8)
    frame = frame.iloc[rows]
    if len(rows) < 10 or not _tells_rows_apart(frame):
        return np.zeros((0, 2), int)
    same = frame.groupby(list(frame), dropna=False, sort=False).ngroup().to_numpy()
    firsts = np.unique(same, return_index=True)[1]
    pairs = np.c_[np.arange(len(same)), firsts[same]]
    graded = frame.loc[:, [is_number(frame[name]) and frame[name].nunique() > 9 for name in frame]]
    if graded.shape[1] >= 4 and 10 <= len(firsts) <= _MOST_SEARCHED:
        x = standardised(graded.iloc[firsts])
        close = _close_pairs(x, _FALSE_ALARMS)
        if len(np.unique(close)) > len(x) / 2:  # most rows have a twin, so a likely one is real
            close = _close_pairs(x, len(x) / 100)
        pairs = np.r_[pairs, firsts[close]]
    return rows[pairs[pairs[:, 0] != pairs[:, 1]]]


def _tells_rows_apart(frame: pd.DataFrame) -> bool:
    """Whether two people would hardly ever have equal rows, even if the columns go together."""
    unique = frame.drop_duplicates()
    chances = []
    for name in unique:
        counts = unique[name].value_counts(dropna=False).to_numpy()
        chances.append(((counts * (counts - 1)).sum() + 0.1) / len(unique) ** 2)
    return bool(np.log(chances).sum() + 2 * np.log(len(frame)) < np.log(_FALSE_ALARMS / 100))


def _close_pairs(x: Array, false_alarms: float) -> Array:
    """Rows whose k nearest neighbours are followed by a gap that chance does not explain.

    Among random points in D dimensions, the k-th neighbour is nearer than r times the next
    with probability r^(Dk).
    """
    x = x.astype(np.float32)
    variances = np.linalg.svd(x, compute_uv=False) ** 2
    dimensions = variances.sum() ** 2 / (variances**2).sum()
    most = int(np.clip(len(x) // 4, 2, _MOST_NEIGHBOURS))
    ratios = (false_alarms / len(x)) ** (1 / (dimensions * np.arange(1, most)))
    if dimensions < 3.5:  # with so few, rounding alone makes some two people equal
        ratios[0] = 0
    near_enough = 0.35**2 * 2 * x.shape[1]  # squared, as a share of the usual distance
    lengths, pairs = (x**2).sum(axis=1), []
    for start in range(0, len(x), _BLOCK):
        own = np.arange(start, min(start + _BLOCK, len(x)))
        squares = lengths[own, None] + lengths - 2 * x[own] @ x.T
        squares[own - start, own] = np.inf
        nearest = np.sort(np.partition(squares, most - 1, axis=1)[:, :most], axis=1)
        gap = nearest[:, :-1] < np.minimum(ratios, 0.6) ** 2 * nearest[:, 1:]
        reach = np.where(gap & (nearest[:, :-1] < near_enough), nearest[:, :-1], -np.inf)
        pairs.append(
            np.argwhere(squares <= reach.max(axis=1, keepdims=True)) + np.array([start, 0])
        )
    return np.concatenate(pairs)


def marks_people(labels: pd.Series, x: Array, truth: Array | None) -> bool:
    """Whether rows with one label are more alike, in `x` or outcome, than those with the next.

    That is what sets an id apart from a quantity: people of one age resemble those a year older.
    """
    order = np.argsort(labels.to_numpy() if is_number(labels) else as_text(labels), kind="stable")
    order = order[labels.notna().to_numpy()[order]]
    in_order = labels.to_numpy()[order]
    same = in_order[1:] == in_order[:-1]
    if min(same.sum(), (~same).sum()) < 5:
        return False
    if truth is not None:
        agree = truth[order][1:] == truth[order][:-1]
        if agree[same].all() and max(agree[~same].mean(), 0.5) ** same.sum() < 1e-4:
            return True
    if x.shape[1] < 2:
        return False
    steps = (np.diff(x[order], axis=0) ** 2).mean(axis=1)
    within, between = steps[same], steps[~same]
    if np.median(within) < within.mean() / 4:  # some are copies and some strangers, as of one age
        return False
    error = steps.std() * np.sqrt(1 / len(within) + 1 / len(between))
    return bool(within.mean() < min(between.mean() / 2, between.mean() - 4 * error))
