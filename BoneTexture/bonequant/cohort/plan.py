"""The plan of a table's columns: the role, unit and missing codes of each.

Training, prediction and statistics all read a table through it. The user's word comes first. A
name may suggest a role, which the values must bear out. What stays open becomes a question, and
a column with a question cannot be used.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bonequant.cohort import hints
from bonequant.cohort.cleaning import Cleaned, clean
from bonequant.cohort.meanings import distinct, find_column, is_number, meaning
from bonequant.cohort.pivoting import OPPOSITE
from bonequant.names import is_unnamed
from bonequant.quantities import conversion, split_unit, standard_unit
from bonequant.settings.column_plan import ColumnChoice, Role
from bonequant.settings.columns import FLAGS, IDENTITY, PROVENANCE
from bonequant.settings.errors import InputError
from bonequant.settings.training import CohortSettings

MAX_CATEGORIES = 20
AN_ID, DXA, CHOSEN = "an id", "a DXA value", "as chosen"
_OF_THE_SCAN = {*IDENTITY, *FLAGS, *PROVENANCE, "visit", "scan", "regions", "exclude"}


@dataclass(frozen=True)
class PlannedColumn:
    role: Role
    why: str = ""
    unit: str = ""
    missing: tuple[str, ...] = ()
    question: str = ""
    on_request: bool = False  # no default feature, but a pattern may find it

    @property
    def is_chosen(self) -> bool:
        return self.why == CHOSEN


Plan = dict[str, PlannedColumn]


def with_role(plan: Plan, names: Sequence[str], role: Role, why: str) -> Plan:
    return plan | {name: replace(plan[name], role=role, why=why, question="") for name in names}


def having_role(plan: Plan, role: Role) -> list[str]:
    return [name for name, column in plan.items() if column.role == role]


def choices_for(columns: Sequence[str], settings: CohortSettings) -> dict[str, ColumnChoice]:
    """All that the user has said about these columns, under the table's own spelling."""
    said = dict(settings.columns)
    choices = {found: said[name] for name in said if (found := find_column(columns, name))}

    def change(name: str, **fields: object) -> None:
        if found := find_column(columns, name):
            choices[found] = replace(choices.get(found, ColumnChoice()), **fields)  # type: ignore[arg-type]

    for name, codes in settings.missing.items():
        change(name, missing=codes)
    for name in settings.include:
        change(name, role="feature")
    for name, role in ((settings.id, "person"), (settings.group, "pair")):
        if name:
            change(name, role=role)
    return choices


def id_columns(table: pd.DataFrame, settings: CohortSettings) -> list[str]:
    """The columns that identify someone, by the user's word or their names, the surest first."""
    roles = {name: choice.role for name, choice in choices_for(list(table), settings).items()}
    suggested = {name: hints.person_rank(name) for name in table if not roles.get(name)}
    suggested.pop(find_column(table, settings.outcome) or "", None)
    ranks = {n: r for n, r in suggested.items() if r is not None and _could_be_ids(table[n])}
    named = find_column(table, settings.id) if settings.id else None
    for name, role in roles.items():
        if role in ("person", "case"):
            ranks[name] = hints.CASE_RANK if role == "case" else -2 if name == named else -1
    # A placeholder, such as REMOVED in every row, tells nobody apart.
    return sorted(ranks, key=lambda n: (ranks[n] >= 0 and table[n].nunique() < 2, ranks[n]))


def _could_be_ids(column: pd.Series) -> bool:
    """Not if it is empty or has fractions, nor if `case` or `patient` merely says yes or no."""
    if (
        is_number(column)
        and column.nunique() > 2
        and column.round(2).ne(column)[column.notna()].any()
    ):
        return False
    values = {meaning(value) for value in distinct(column)}
    two_answers = values in ({"yes", "no"}, {"case", "control"})
    return bool(values) and not two_answers and not (values == {"0", "1"} and len(column) > 4)


def make_plan(
    table: pd.DataFrame, measured: Sequence[str], units: Mapping[str, str], settings: CohortSettings
) -> tuple[pd.DataFrame, Plan]:
    """The table with numbers as floats and categories spelled by meaning, and its plan.

    `units` are those that the reader found in the cells. Which columns the outcome is made from,
    and which repeat a person, is added once the rows are labelled.
    """
    choices, ids = choices_for(list(table), settings), id_columns(table, settings)
    outcome = find_column(table, settings.outcome) if settings.outcome else None
    plan, columns = _plan_measured(table, measured), {}
    clinical = [name for name in table if name not in plan]
    has_dxa = any(map(hints.suggests_dxa, clinical))
    for name in clinical:
        choice = choices.get(name, ColumnChoice())
        as_written = name in (*ids, outcome, *IDENTITY, *FLAGS, *PROVENANCE)
        cleaned = (
            Cleaned(table[name]) if as_written else clean(table[name], choice.missing, settings)
        )
        columns[name], unit = _in_unit(cleaned.values, units.get(name, ""), choice.unit)
        if name in ids:
            role, why = _id_role(name, ids)
        else:
            role, why = _role(table[name], columns[name], has_dxa)
        question = cleaned.question or _namesake_question(name, table)
        plan[name] = PlannedColumn(role, why, unit, choice.missing or cleaned.missing, question)
    for name, choice in choices.items():
        if choice.role and name not in ids:
            plan[name] = replace(plan[name], role=choice.role, why=CHOSEN, on_request=False)
            if plan[name].question == _namesake_question(name, table):
                plan[name] = replace(plan[name], question="")
    frame = pd.concat([table[list(measured)], *columns.values()], axis=1)[list(table)].copy()
    return frame, {name: plan[name] for name in table}


def _id_role(name: str, ids: list[str]) -> tuple[Role, str]:
    if name == ids[0]:
        return "person", "the person's id"
    return ("case" if (hints.person_rank(name) or 0) >= hints.CASE_RANK else "ignored"), AN_ID


def _role(written: pd.Series, values: pd.Series, has_dxa: bool) -> tuple[Role, str]:
    name = str(values.name)
    whole = not is_number(values) or bool((values.dropna() % 1 == 0).all())
    if hints.suggests_scanner(name):
        return "scan", "a scanner setting"
    if name in _OF_THE_SCAN or name == "scan_number":
        return "scan", "it describes the row"
    if hints.suggests_record(name):
        return "scan", "a record of the measurement"
    if hints.suggests_pair(name) and values.notna().any():
        return "pair", "the matched pair"
    if hints.suggests_id(name) and (whole or not is_number(written)):
        return "ignored", AN_ID
    if written.dtype.kind == "M" or hints.suggests_date(name):
        return "ignored", "a date"
    if hints.suggests_dxa(name) or (has_dxa and hints.suggests_dxa_geometry(name)):
        return "ignored", DXA
    return "feature", ""


def _in_unit(values: pd.Series, in_cells: str, chosen: str) -> tuple[pd.Series, str]:
    """The user's unit stands in where none is stated, and cells in another one are converted."""
    name = str(values.name)
    stated = in_cells or split_unit(name)[1]
    if not chosen or not stated or not is_number(values):
        return values, stated or standard_unit(chosen)
    factor = conversion(stated, chosen)
    if factor is None or (factor != 1 and not in_cells):
        raise InputError(
            f"The table gives '{name}' in {stated}, and the plan of its columns says {chosen}. "
            "Correct one of them."
        )
    return values * factor, standard_unit(chosen)


def _namesake_question(name: str, table: pd.DataFrame) -> str:
    found = re.fullmatch(r"(.*) #\d+", name)
    if not found or not {f"{found[1]} #1", f"{found[1]} #2"} <= set(table):
        return ""
    return (
        f"Several columns are called '{found[1]}'. Give each its own name, or say which to use "
        f"with --include or --exclude, as '{name}'."
    )


def _plan_measured(table: pd.DataFrame, measured: Sequence[str]) -> Plan:
    """BoneQuant's own columns, which are called `region.part.feature`."""
    parts = {name: name.rpartition(".")[0] for name in measured}
    regions = {part.removeprefix(OPPOSITE).partition(".")[0] for part in parts.values()}
    cut_share = cut_parts(table).mean().to_dict()
    mostly_cut = {part for part in parts.values() if cut_share.get(part, 0) > 0.5}
    if mostly_cut == set(parts.values()):
        mostly_cut = set()  # a slab, as in HR-pQCT, cuts every bone alike
    plan = {}
    for name, part in parts.items():
        if hints.suggests_record(name.rpartition(".")[2]):
            plan[name] = PlannedColumn("scan", "a record of the measurement")
            continue
        if name.startswith(OPPOSITE):
            why = "the opposite side"
        elif is_unnamed(part.partition(".")[0]) and len(regions) > 1:
            why = "an unnamed bone, which is another in each scan"
        elif part in mostly_cut:
            why = "cut by the scan's edge"
        else:
            why = ""
        plan[name] = PlannedColumn("ignored" if why else "feature", why, on_request=bool(why))
    return plan


def cut_parts(table: pd.DataFrame) -> pd.DataFrame:
    """For each row, and each part such as `talus.whole`: whether the scan's edge cuts it."""
    if "scan_number" not in table:
        return pd.DataFrame(index=table.index)
    return table["cut_by_edge"].fillna("").astype(str).str.get_dummies("|").astype(np.bool_)
