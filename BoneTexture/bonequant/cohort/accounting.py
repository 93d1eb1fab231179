"""A plan of the columns as rows to show, as lines of text, and as a file to give again."""

from pathlib import Path
from typing import Any

import tomli_w

from bonequant.cohort.features import NOT_NAMED, SPARSE
from bonequant.cohort.meanings import some
from bonequant.cohort.plan import Plan, PlannedColumn
from bonequant.io.atomic import replacing
from bonequant.settings.column_plan import FORMAT_VERSION


def plan_rows(plan: Plan) -> list[dict[str, Any]]:
    """A question is shown only where it stands in the way."""
    return [
        {"column": name, "role": column.role, "why": column.why, "unit": column.unit}
        | {"missing": list(column.missing)}
        | {"question": column.question if column.role == "feature" else ""}
        for name, column in plan.items()
    ]


def left_out_lines(left_out: dict[str, str], title: str) -> list[str]:
    return [
        f"{title} ({why}): {some((name for name in left_out if left_out[name] == why), 30)}"
        for why in dict.fromkeys(left_out.values())
    ]


def write_plan(plan: Plan, outcome: str, path: str | Path) -> None:
    columns = {name: _entry(column) for name, column in plan.items()}
    content = {"format_version": FORMAT_VERSION, "outcome": outcome, "columns": columns}
    with replacing(path) as draft:
        draft.write_text(tomli_w.dumps(content), encoding="utf-8")


def _entry(column: PlannedColumn) -> dict[str, Any]:
    """A role in the file is the user's word. So one that is still open, or that depends on what
    the table is used for, is not written."""
    is_open = column.question or column.on_request or column.why in (NOT_NAMED, SPARSE)
    entry = {"role": "" if is_open and not column.is_chosen else column.role}
    every = entry | {"unit": column.unit, "missing": list(column.missing)}
    return {key: value for key, value in every.items() if value}
