"""The table of group comparisons."""

from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from bonequant.cohort.meanings import as_text
from bonequant.settings.progress import Progress
from bonequant.settings.stats import StatisticsSettings
from bonequant.stats import categories, numbers
from bonequant.stats.people import People

_FIRST = ("variable", "n_positive", "n_negative", "test", "p", "p_adjusted")


def compare_groups(
    people: People, settings: StatisticsSettings, progress: Progress
) -> pd.DataFrame:
    rows = _compare_numbers(people, settings, progress)
    table = pd.DataFrame(rows.get(n) or _compare_category(n, people) for n in people.variables)
    table = table.reindex(columns=list(dict.fromkeys([*_FIRST, *table, "note"])))
    for column in ("p", "p_with_covariates"):
        if column in table and (known := table[column].dropna()).size:
            corrected = multipletests(known, method=settings.correction)[1]
            table[f"{column}_adjusted"] = pd.Series(corrected, known.index)
    table["note"] = table.pop("note").astype(object).fillna("")
    return table


def _compare_numbers(
    people: People, settings: StatisticsSettings, progress: Progress
) -> dict[str, dict[str, Any]]:
    """A texture study has thousands, so what needs pandas is done for all of them at once."""
    values, truth, pair = people.frame[people.numbers].copy(), people.truth, people.pair
    groups = {"positive": values[truth], "negative": values[~truth]}
    counts = [own.count().rename(f"n_{group}") for group, own in groups.items()]
    summaries = [numbers.summaries(own, group) for group, own in groups.items()]
    rows = pd.concat([*counts, *summaries], axis=1).to_dict("index")
    samples = groups.values() if pair is None else [numbers.within_pairs(values, truth, pair)]
    test: Any = numbers.independent if pair is None else numbers.paired
    columns = zip(rows.items(), *(sample.to_numpy().T for sample in samples), strict=True)
    for number, ((name, row), *given) in enumerate(columns):
        progress(number / len(rows), "Comparing the groups")
        known = [column[~np.isnan(column)] for column in given]
        row |= {"variable": name} | test(*known, settings.test)
        if people.covariates and name not in people.covariates and "p" in row:
            row |= numbers.adjusted(values[name], people.covariate_terms, truth, pair)
    return rows


def _compare_category(name: str, people: People) -> dict[str, Any]:
    values = as_text(people.frame[name].dropna())
    truth, pair = people.truth[values.index], people.pair
    row = {"variable": name, "n_positive": int(truth.sum()), "n_negative": int((~truth).sum())}
    row |= categories.summary(values[truth], "positive")
    row |= categories.summary(values[~truth], "negative")
    if pair is None:
        return row | categories.independent(values, truth)
    return row | categories.paired(values, truth, pair)
