"""Joining a clinical table to measured features."""

import re
from itertools import product

import pandas as pd

from bonequant.cohort.hints import CASE_RANK, person_rank
from bonequant.cohort.meanings import (
    as_text,
    by_meaning,
    distinct,
    find_column,
    require_column,
    side_of,
    some,
    text_of,
)
from bonequant.cohort.plan import choices_for, id_columns
from bonequant.io.tables import stated_units
from bonequant.quantities import split_unit
from bonequant.settings.errors import InputError
from bonequant.settings.training import CohortSettings

_FEW_VALUES = 10


def join_clinical(
    table: pd.DataFrame, clinical: pd.DataFrame, settings: CohortSettings
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Every row of `table` with its clinical values, and the ids that found no partner."""
    clinical = clinical.drop_duplicates().reset_index(drop=True)
    _require_same_units(table, clinical)
    our_id, their_id = _shared_id(table, clinical, settings)
    ours, theirs = _comparable(table[our_id], clinical[their_id])
    left, right = pd.DataFrame({"key": ours}), pd.DataFrame({"key": theirs})
    if theirs[theirs != ""].duplicated().any():
        for name in {"visit", "site", "side"} & set(table) & set(clinical):
            spell = side_of if name == "side" else str.lower
            left[name], right[name] = (text_of(t, name).map(spell) for t in (table, clinical))
    right = right[theirs != ""].reset_index(names="row")
    if settings.dates:
        partner = _nearest(left, right, table, clinical, settings)
    else:
        _refuse_repeats(right, as_text(clinical[their_id]))
        partner = left.merge(right, how="left", on=list(left))["row"]
    if partner.isna().all():
        raise InputError(
            f"No row of the clinical table ('{their_id}': {some(distinct(clinical[their_id]), 3)}) "
            f"matches a scan ('{our_id}': {some(distinct(table[our_id]), 3)}). Check the ids, "
            "and the dates if you match by them."
        )
    unmatched = {
        "no clinical row": distinct(table.loc[partner.isna().to_numpy(), our_id]),
        "no scan": distinct(clinical.loc[~theirs.isin(ours), their_id]),
    }
    values = clinical.reindex(partner.fillna(-1).astype(int)).set_axis(table.index)
    shared_key = [their_id, *settings.dates, "note"]
    values = values.drop(columns=[name for name in shared_key if name in table and name in values])
    return _combine(table, values, settings), {why: ids for why, ids in unmatched.items() if ids}


def _require_same_units(table: pd.DataFrame, clinical: pd.DataFrame) -> None:
    for name in table.columns.intersection(clinical.columns):
        ours, theirs = (stated_units(t).get(name, split_unit(name)[1]) for t in (table, clinical))
        if ours != theirs:
            raise InputError(
                f"Both tables have '{name}', in different units. Remove or rename one."
            )


def _shared_id(
    table: pd.DataFrame, clinical: pd.DataFrame, settings: CohortSettings
) -> tuple[str, str]:
    """The column of each table to join on. Two readings that pair the rows differently stop it."""
    ours, theirs = _candidates(table, clinical, settings), _candidates(clinical, table, settings)
    for names, which in ((ours, "table"), (theirs, "clinical table")):
        if not names:
            raise InputError(
                f"The {which} has no column 'case', 'person' or 'id'. Name it with --id."
            )
    partners = {(a, b): _partners(table[a], clinical[b]) for a, b in product(ours, theirs)}
    matched = {pair: found.count() for pair, found in partners.items()}
    if not (best := max(matched.values())):
        return ours[0], theirs[0]
    readings = [pair for pair in partners if 2 * matched[pair] >= best]
    named = [pair for pair in readings if settings.id and find_column(pair[:1], settings.id)]
    readings = named or readings
    readings = [(a, b) for a, b in readings if find_column([a], b)] or readings
    # A case is finer than a person, who may have several.
    chosen = max(readings, key=lambda pair: (clinical[pair[1]].nunique(), matched[pair]))
    for other in readings:
        rows = partners[chosen].dropna().astype(int)
        keys, their_keys = _comparable(table[other[0]], clinical[other[1]])
        keys, their_keys = keys[rows.index].to_numpy(), their_keys[rows].to_numpy()
        if ((keys != their_keys) & (keys != "") & (their_keys != "")).any():
            raise InputError(
                f"The tables can be joined in two ways, which pair different people: '{chosen[0]}' "
                f"to the clinical table's '{chosen[1]}', or '{other[0]}' to its '{other[1]}'. Name "
                "the id that both share with --id, or give it one name in both."
            )
    return chosen


def _candidates(table: pd.DataFrame, other: pd.DataFrame, settings: CohortSettings) -> list[str]:
    """Columns named as ids, and those whose values name the other table's rows one by one."""
    named = id_columns(table, settings)
    decided = {name for name, said in choices_for(list(table), settings).items() if said.role}
    found = []
    for name in (name for name in table if name not in {*named, *decided}):
        column, twin = table[name], find_column(other, name)
        if column.dtype.kind in "fMb" or column.nunique() < _FEW_VALUES:
            continue
        in_both = twin is not None and (column.is_unique or other[twin].is_unique)
        only_labels = column.dtype.kind not in "iu" and column.is_unique and not named
        if in_both or only_labels:
            found.append(name)
    # A row's number is no id that two tables share, if there is any other.
    ids = [name for name in named if (person_rank(name) or 0) <= CASE_RANK]
    return [*(ids or named), *found]


def _partners(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    """For each of our rows, the first row of theirs with its id."""
    ours, theirs = _comparable(ours, theirs)
    rows = theirs[theirs != ""].drop_duplicates()
    return ours.map(dict(zip(rows, rows.index, strict=True))).astype(float)


def _comparable(*columns: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Spreadsheets turn 007 into 7, so zeros and capitals count only if they tell ids apart."""
    first, second = texts = [as_text(column) for column in columns]
    loose = [text.map(lambda id: re.sub(r"^0+(?=\d+$)", "", id).casefold()) for text in texts]
    if all(a.nunique() == b.nunique() for a, b in zip(texts, loose, strict=True)):
        first, second = loose
    return first.astype(object), second.astype(object)


def _refuse_repeats(right: pd.DataFrame, ids: pd.Series) -> None:
    repeated = right["row"][right.drop(columns="row").duplicated()]
    if len(repeated):
        raise InputError(
            f"The clinical table has several rows for {some(distinct(ids[repeated]))}. Keep one "
            "each, or name both tables' date columns with --dates to match the nearest."
        )


def _nearest(
    left: pd.DataFrame,
    right: pd.DataFrame,
    table: pd.DataFrame,
    clinical: pd.DataFrame,
    settings: CohortSettings,
) -> pd.Series:
    keys = list(left)
    scans = left.assign(day=_days(table, settings.dates[0])).reset_index(names="scan")
    visits = right.assign(day=_days(clinical, settings.dates[-1])[right["row"]].to_numpy()).dropna()
    _refuse_repeats(visits, visits.set_index("row")["key"])
    pairs = scans.merge(visits, on=keys)
    pairs["gap"] = (pairs["day_x"] - pairs["day_y"]).abs()
    near = pairs[pairs["gap"] <= settings.max_days].sort_values(["gap", "day_y"])
    return near.drop_duplicates("scan").set_index("scan")["row"].reindex(left.index)


def _days(table: pd.DataFrame, name: str) -> pd.Series:
    text = as_text(table[require_column(table, name, "the date")])
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if len(unread := text[dates.isna() & (text != "")]):
        raise InputError(f"'{name}' holds the date {unread.iloc[0]!r}. Write dates as 2024-12-31.")
    return (dates - pd.Timestamp(0, tz="UTC")).dt.days.astype(float)


def _combine(table: pd.DataFrame, values: pd.DataFrame, settings: CohortSettings) -> pd.DataFrame:
    """A column that both tables have is filled from either, and they must not disagree."""
    shared = [name for name in values if name in table]
    table = table.copy()
    for name in shared:
        ours, theirs = (as_text(by_meaning(t[name], settings.codes)) for t in (table, values))
        if name in ("side", "index_side"):
            ours, theirs = ours.map(side_of), theirs.map(side_of)
        if (clash := (ours != theirs) & (ours != "") & (theirs != "")).any():
            raise InputError(
                f"Both tables have a column '{name}', and they disagree ({ours[clash].iloc[0]!r} "
                f"and {theirs[clash].iloc[0]!r}). Remove or rename one."
                + (" Call the side under study 'index_side'." if name == "side" else "")
            )
        table[name] = as_text(table[name]).where(ours != "", as_text(values[name]))
    return pd.concat([table, values.drop(columns=shared)], axis=1)
