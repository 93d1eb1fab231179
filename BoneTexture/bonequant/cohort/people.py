"""Who is who: the rows that are one person, and the people whom no fold may part."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bonequant.cohort import hints
from bonequant.cohort.cohort import Cohort
from bonequant.cohort.copies import marks_people, near_copies, standardised
from bonequant.cohort.meanings import as_text, is_number, simple_name, text_of
from bonequant.cohort.plan import AN_ID, DXA, having_role, with_role
from bonequant.image import Array
from bonequant.settings.errors import InputError

_MOST_WITHOUT_ID = 0.1
_MOST_ROWS_OF_ONE = 4  # more rows with different outcomes are a centre or a family, not a person
_MOST_COMPARED = 200  # columns


def row_ids(frame: pd.DataFrame, id_column: str) -> pd.Series:
    """Each row's id. A row without one is a person of its own."""
    person = text_of(frame, id_column)
    cases = text_of(frame, "case" if id_column else "")
    for fallback in (cases, as_text(frame.index.to_series() + 1).radd("row ")):
        person = person.where(person != "", fallback)
    return person


def find_people(cohort: Cohort) -> Cohort:
    """Join the rows that repeat a person, by any id or by their values."""
    _require_ids(cohort)
    cohort = _by_copies(_by_other_ids(cohort))
    for name in having_role(cohort.plan, "pair")[:1]:
        cohort = _with_pairs(cohort, name)
    return cohort


def described_values(cohort: Cohort) -> pd.DataFrame:
    """The columns that tell what someone is like, or an even sample of them if they are many."""
    plan = cohort.plan
    names = [n for n in plan if plan[n].role == "feature" or plan[n].why == DXA]
    names = [name for name in names if not _is_label(cohort.frame[name])]
    return cohort.frame[names[:: len(names) // _MOST_COMPARED + 1]]


def _is_label(column: pd.Series) -> bool:
    return not is_number(column) and column.nunique() > 9


def _require_ids(cohort: Cohort) -> None:
    ids = text_of(cohort.frame, cohort.id_column)
    without = (ids == "") & (text_of(cohort.frame, "case") == "")
    if cohort.id_column and without.mean() > _MOST_WITHOUT_ID:
        raise InputError(
            f"{without.sum()} rows have no '{cohort.id_column}'. They may belong to the person "
            "above, as merged cells do in a CSV file, or to someone else. Fill the ids in."
        )


def _by_other_ids(cohort: Cohort) -> Cohort:
    """An id that repeats across people joins them, whatever its column is called."""
    frame, plan, measured = cohort.frame, cohort.plan, set(cohort.measured)
    open_to_it = (n for n in plan if plan[n].why in ("", AN_ID) or plan[n].role == "person")
    names = [n for n in open_to_it if n not in measured and _could_repeat_people(frame[n])]
    names.sort(key=lambda name: (is_number(frame[name]), -frame[name].nunique()))
    while name := _first_repeating_id(cohort, names):
        cohort, names = _joined_by(cohort, name), names[names.index(name) + 1 :]
    return cohort


def _first_repeating_id(cohort: Cohort, names: list[str]) -> str:
    first = ~cohort.person.duplicated()
    values = described_values(cohort)[first]
    x = standardised(values) if names else np.zeros(0)
    truth = None if cohort.truth is None else cohort.truth[first].to_numpy()
    for name in names:
        labels = cohort.frame.loc[first, name]
        if _could_repeat_people(labels) and (
            _is_named_as_person(cohort, name)
            or marks_people(labels, x[:, values.columns != name], truth)
        ):
            return name
    return ""


def _joined_by(cohort: Cohort, name: str) -> Cohort:
    labels = as_text(cohort.frame[name])
    mixed = cohort.truth is not None and cohort.truth.groupby(labels).nunique().mean() > 1.2
    many = cohort.person.nunique() > _MOST_ROWS_OF_ONE * labels.nunique()
    if mixed and many and not _is_named_as_person(cohort, name):
        return replace(
            cohort,
            tied=_merged(cohort.together, labels),
            plan=with_role(cohort.plan, [name], "ignored", AN_ID),
            notes=[*cohort.notes, f"Rows with the same '{name}' are alike, so no fold parts them."],
        )
    return replace(
        cohort,
        person=_merged(cohort.person if cohort.id_column else _or(labels, cohort.person), labels),
        id_column=cohort.id_column or name,
        plan=with_role(cohort.plan, [name], "person", "the person's id"),
        notes=[*cohort.notes, f"Rows with the same '{name}' are taken to be one person."],
    )


def _or(labels: pd.Series, fallback: pd.Series) -> pd.Series:
    return labels.where(labels != "", fallback)


def _could_repeat_people(labels: pd.Series) -> bool:
    whole = not is_number(labels) or bool((labels.dropna() % 1 == 0).all())
    return whole and 8 <= labels.nunique() < labels.count()


def _is_named_as_person(cohort: Cohort, name: str) -> bool:
    """A hospital number that repeats is one person. A name that does may be two."""
    rank = hints.person_rank(name)
    personal = rank is not None and rank < hints.CASE_RANK and "name" not in simple_name(name)
    varied = cohort.frame[name].nunique() >= cohort.person.nunique() / _MOST_ROWS_OF_ONE
    return cohort.plan[name].role == "person" or (personal and varied)


def _by_copies(cohort: Cohort) -> Cohort:
    """Without ids, copies are one person. With ids that differ, they only stay in one fold."""
    first = ~cohort.person.duplicated()
    people = cohort.person[first]
    pairs = near_copies(described_values(cohort)[first])
    if not len(pairs):
        return cohort
    group = cohort.person.map(dict(zip(people, _components(pairs, len(people)), strict=True)))
    count = len(np.unique(pairs))
    if not cohort.id_column and count >= len(people) / 4:
        note = f"{count} rows are copies or near copies. Each set is taken to be one person."
        return replace(cohort, person=_merged(cohort.person, group), notes=[*cohort.notes, note])
    note = f"{count} people's values nearly equal another's. Check that nobody is entered twice."
    tied = _merged(cohort.together, group)
    return replace(cohort, tied=tied, copies=count, notes=[*cohort.notes, note])


def _with_pairs(cohort: Cohort, name: str) -> Cohort:
    pair = as_text(cohort.frame[name])
    given = pair.where(pair != "").groupby(cohort.person)
    if given.nunique().max() > 1:
        raise InputError(f"A person has several values of '{name}'. Each belongs to one pair.")
    pair = given.transform("first").astype(object)
    return replace(cohort, pair=pair.where(pair.notna(), cohort.person.radd("only ")))


def groups_of(cohort: Cohort) -> pd.Series:
    """For each row, a label that all rows share which no fold may part from it."""
    groups = _merged(cohort.person, cohort.together)
    return groups if cohort.pair is None else _merged(groups, cohort.pair)


def _merged(labels: pd.Series, others: pd.Series) -> pd.Series:
    """`labels`, in which rows that share one of the `others` take the first one's label."""
    rows, pairs = np.arange(len(labels)), []
    for column in (labels, others):
        text = as_text(column)
        code, _ = pd.factorize(text)
        firsts = np.unique(code, return_index=True)[1]
        pairs.append(np.c_[rows, firsts[code]][(text != "").to_numpy()])
    component = _components(np.concatenate(pairs), len(rows))
    return labels.groupby(component).transform("first")


def _components(pairs: Array, count: int) -> Array:
    # Applying a model comes by this file too, and needs no scipy.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return connected_components(links, directed=False)[1]
