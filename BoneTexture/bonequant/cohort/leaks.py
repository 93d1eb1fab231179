"""Columns that, alone or in a pair, nearly reproduce the outcome or what it is made from.

Such a column was most likely computed from the diagnosis, or noted after it. Only the user can
know, so each becomes a question. What BoneQuant measured itself is never suspect.
"""

from collections.abc import Iterator, Sequence
from math import lgamma, log

import numpy as np
import pandas as pd

from bonequant.cohort.cohort import Cohort
from bonequant.cohort.meanings import is_number
from bonequant.cohort.plan import DXA
from bonequant.cohort.screening import GIVES_AWAY
from bonequant.image import Array

# No real marker of a bone outcome comes near these.
_AUC_ALONE, _AUC_IN_A_PAIR = 0.985, 0.99
_AUC_OF_A_CATEGORY = 0.93  # a copy of the outcome in which one entry in fifteen differs
_GAIN_OF_A_PAIR = 15  # how many times fewer errors it makes; two real markers add up to less
_AUC_OF_A_SOURCE = 0.7
_EXPLAINED = 0.95  # R²
_LEAST_PEOPLE = 16
_PAIRS_TRIED = 10
_BLOCK = 256

Leak = tuple[tuple[str, ...], str]  # the columns, and what they reproduce


def leak_questions(cohort: Cohort, features: Sequence[str]) -> dict[str, str]:
    """By column, for those among `features` that are suspect."""
    questions: dict[str, str] = {}
    for names, what in _leaks(cohort, [n for n in features if n not in set(cohort.measured)]):
        who = f"'{names[0]}'" if len(names) == 1 else f"The pair '{names[0]}' and '{names[1]}'"
        for name in names:
            questions.setdefault(name, f"{who} nearly reproduces {what}.")
    return questions


def _leaks(cohort: Cohort, names: list[str]) -> Iterator[Leak]:
    assert cohort.truth is not None
    first = ~pd.concat([cohort.person, cohort.truth], axis=1).duplicated()
    frame, truth = cohort.frame[first], cohort.truth[first].to_numpy()
    if len(truth) < _LEAST_PEOPLE or not names:
        return
    numbers = [name for name in names if is_number(frame[name]) and frame[name].nunique() > 2]
    alone = list(_categories(frame[names], numbers, truth))
    x = frame[numbers].to_numpy(float)
    for name, values in zip(numbers, x.T, strict=True):
        if (area := _auc(values, truth, len(names), 1)) >= _AUC_ALONE:
            alone.append(((name,), f"the outcome (AUC {area:.3f})"))
        elif _is_cut(values, truth) or _is_cut(-values, truth):
            alone.append(((name,), "the outcome, since everyone beyond a sharp limit is positive"))
    sources = {name: frame[name].to_numpy(float) for name in _sources(cohort)}
    # A name alone does not make a column a source of this outcome.
    sources = {n: v for n, v in sources.items() if _auc(v, truth, 1, 0) >= _AUC_OF_A_SOURCE}
    for source, target in sources.items():
        explained = _explained(x, target)
        for index in np.flatnonzero(explained >= _EXPLAINED):
            alone.append(((numbers[index],), f"'{source}' (R² {explained[index]:.2f})"))
    yield from alone
    kept = [index for index, name in enumerate(numbers) if all(name not in n for n, _ in alone)]
    yield from _pairs([numbers[index] for index in kept], x[:, kept], truth, sources)


def _is_cut(values: Array, truth: Array) -> bool:
    """Whether the lowest values are all positive and the very next ones mostly are not.

    That marks one of several T-scores that make a diagnosis. A real risk falls off gradually.
    """
    ranked = truth[np.argsort(values, kind="stable")][: (~np.isnan(values)).sum()]
    if not (~ranked).any():
        return False
    run = int((values < np.sort(values)[np.argmin(ranked)]).sum())
    following = ranked[run : run + max(12, run // 4)]
    return run >= max(20, truth.sum() / 4) and following.mean() < 0.5


def _sources(cohort: Cohort) -> list[str]:
    """The outcome's sources and, since they stand for the same diagnosis, the other DXA values."""
    plan, frame = cohort.plan, cohort.frame
    names = [
        n for n in plan if plan[n].role == "outcome_source" or plan[n].why in (DXA, GIVES_AWAY)
    ]
    return [name for name in names if is_number(frame[name]) and frame[name].nunique() > 9]


def _categories(frame: pd.DataFrame, numbers: list[str], truth: Array) -> Iterator[Leak]:
    """Also a number's being filled in at all, as the date of a fracture is."""
    empty = frame.isna()
    for name in frame.columns[empty.any().to_numpy() | ~frame.columns.isin(numbers)]:
        levels = pd.factorize(empty[name] if name in numbers else frame[name])[0] + 1
        counts = np.bincount(levels)
        if (counts > 0).sum() <= len(truth) / 8:
            rates = (np.bincount(levels, truth) / np.maximum(counts, 1))[levels]
            limit = _AUC_OF_A_CATEGORY if (counts > 0).sum() <= 3 else _AUC_ALONE
            if (area := _auc(rates, truth, frame.shape[1], 1)) >= limit:
                how = " by being filled in" if name in numbers else ""
                yield (name,), f"the outcome{how} (AUC {area:.3f})"


def _pairs(names: list[str], x: Array, truth: Array, sources: dict[str, Array]) -> Iterator[Leak]:
    """Sums and differences, and by way of logarithms also ratios, such as content over area."""
    if len(names) < 2:
        return
    positive = np.nanmin(x, axis=0) > 0
    tests = len(names) ** 2
    for scale in (x, np.log(x, out=x.copy(), where=positive)):
        for pair in _likeliest_pairs(scale, truth.astype(float)):
            scores = (
                _fitted(scale[:, pair], truth),
                x[:, pair].min(axis=1),
                x[:, pair].max(axis=1),
            )
            area = max(_auc(score, truth, tests, 2) for score in scores)
            alone = max(_auc(column, truth, 1, 0) for column in x[:, pair].T)
            if area >= _AUC_IN_A_PAIR and (1 - area) * _GAIN_OF_A_PAIR <= 1 - alone:
                yield (names[pair[0]], names[pair[1]]), f"the outcome (AUC {area:.3f})"
        for source, target in sources.items():
            for pair in _likeliest_pairs(scale, target):
                share = _explained(_fitted(scale[:, pair], target)[:, None], target)[0]
                if share >= _EXPLAINED:
                    yield (names[pair[0]], names[pair[1]]), f"'{source}' (R² {share:.2f})"


def _likeliest_pairs(x: Array, target: Array) -> list[list[int]]:
    """The pairs of columns with the highest R² to `target`."""
    z = _z_scores(np.c_[x, target][~np.isnan(target)])
    z, r = z[:, :-1], z[:, -1] @ z[:, :-1] / len(z)
    best = []
    for start in range(0, len(r), _BLOCK):
        own = slice(start, start + _BLOCK)
        rho = z[:, own].T @ z / len(z)
        both = r[own, None] ** 2 + (r - rho * r[own, None]) ** 2 / (1 + 1e-6 - rho**2)
        np.fill_diagonal(both[:, own], -1)
        best += [(row.max(), start + n, int(row.argmax())) for n, row in enumerate(both)]
    pairs = dict.fromkeys(tuple(sorted(pair)) for _, *pair in sorted(best, reverse=True))
    return [list(pair) for pair in pairs][:_PAIRS_TRIED]


def _z_scores(x: Array) -> Array:
    columns = pd.DataFrame(x)
    return ((columns - columns.mean()) / columns.std(ddof=0)).fillna(0).to_numpy()


def _fitted(pair: Array, target: Array) -> Array:
    """The line through two columns that best gives `target`. For classes it is a logistic one."""
    known = ~np.isnan(np.c_[pair, target]).any(axis=1)
    terms, y = np.c_[_z_scores(pair[known]), np.ones(known.sum())], target[known].astype(float)
    weights = np.linalg.lstsq(terms, y - y.mean(), rcond=None)[0] if known.any() else np.zeros(3)
    for _ in range(10 if target.dtype == bool else 0):  # Newton's steps
        chance = 0.5 + 0.5 * np.tanh(terms @ weights / 2)
        curvature = (terms.T * (chance * (1 - chance))) @ terms + 1e-3 * np.eye(3)
        weights = weights + np.linalg.solve(curvature, terms.T @ (y - chance) - 1e-3 * weights)
    scores = np.full(len(target), np.nan)
    scores[known] = terms @ weights
    return scores


def _explained(x: Array, target: Array) -> Array:
    """Each column's R² with `target`, or 0 where too few people have both."""
    if not x.shape[1]:
        return np.zeros(0)
    known = ~np.isnan(x) & ~np.isnan(target)[:, None]
    ours, theirs = (_z_scores(np.where(known, v, np.nan)) for v in (x, target[:, None]))
    counts = known.sum(axis=0)
    return ((ours * theirs).sum(axis=0) / np.maximum(counts, 1)) ** 2 * (counts >= _LEAST_PEOPLE)


def _auc(scores: Array, truth: Array, tests: int, columns: int) -> float:
    """The AUC in either direction, or 0.5 where so many tests could part these people by chance."""
    known = ~np.isnan(scores)
    positives, count = int(truth[known].sum()), int(known.sum())
    negatives = count - positives
    labellings = lgamma(count + 1) - lgamma(positives + 1) - lgamma(negatives + 1)
    if not count or labellings < log(1_000 * tests) + 2 * columns * log(count):
        return 0.5
    ranks = pd.Series(scores[known]).rank().to_numpy()[truth[known]]
    area = (ranks.sum() - positives * (positives + 1) / 2) / (positives * negatives)
    return float(max(area, 1 - area))
