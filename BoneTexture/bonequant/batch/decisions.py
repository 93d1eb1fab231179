"""What the user has decided about a batch's cases, and keeping the rejected ones out of use."""

import csv
from pathlib import Path

from bonequant.batch.folder import REJECTED, BatchFolder
from bonequant.io.atomic import replacing
from bonequant.io.table_rows import read_rows, unquote

DECISIONS = ("accepted", "rejected", "")
FAILED = "failed"  # stands for the scan and segments of a case that has no result


def current_decision(stored: dict[str, str] | None, subject: str) -> str:
    """A decision holds for the scan and segments that it was made on, which `subject` names.

    A result of format 1 names none, so a decision on it holds until the case is corrected.
    """
    return stored["decision"] if stored and stored["subject"] in ("", subject) else ""


def set_aside(folder: BatchFolder, name: str, order: list[str], rejected: set[str]) -> None:
    """Part the rows of features or predictions between that table and its twin in `rejected/`.

    The cells are moved as text, so that no digit changes.
    """
    header: list[str] = []
    rows_of: dict[str, list[list[str]]] = {}
    for table in (name, f"{REJECTED}/{name}"):
        if folder.table(table).is_file():
            header, *rows = read_rows(folder.table(table)).rows
            own: dict[str, list[list[str]]] = {}
            for row in filter(any, rows):
                own.setdefault(unquote(row[0]), []).append(row)
            rows_of |= own
    if not header:
        return

    def write(table: str, cases: list[str]) -> None:
        def to(path: Path) -> None:
            with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([header, *(r for case in cases for r in rows_of[case])])

        folder.save_table(table, to)

    cases = [case for case in order if case in rows_of]
    # Every row is in the twin until the table is whole, so a kill in between loses none.
    write(f"{REJECTED}/{name}", cases)
    write(name, [case for case in cases if case not in rejected])
    write(f"{REJECTED}/{name}", [case for case in cases if case in rejected])
