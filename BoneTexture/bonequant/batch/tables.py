"""The tables of a batch's folder, written from its cases' results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bonequant.batch.cases import PlannedCase
from bonequant.batch.decisions import FAILED, current_decision
from bonequant.batch.folder import REJECTED, BatchFolder
from bonequant.io.table_writing import write_rows
from bonequant.settings.columns import FLAGS, IDENTITY, PROVENANCE

CASE_COLUMNS = (
    *("case", "status", "reason", "corrected", "review"),
    *("series", "scan", "regions", "decision"),
)
_KEY_COLUMNS = ("case", "person", "patient_id", "patient_name", "study_date", "scan", "regions")
_PEOPLE = ("person", "pair", "visit")


@dataclass
class Ledger:
    """Where each case of a run stands. Rows stay on disk, so memory does not grow with them."""

    folder: BatchFolder
    cases: list[PlannedCase]
    corrected: set[str] = field(default_factory=set)
    failures: dict[str, str] = field(default_factory=dict)
    reviews: dict[str, str] = field(default_factory=dict)
    decisions: dict[str, str] = field(default_factory=dict)  # those that still hold
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of the measured cases
    _layouts: dict[tuple[str, ...], tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._stored_decisions = self.folder.decisions()
        # A decision is about a scan and its segments, and follows them to another name.
        self._by_subject = {
            own["subject"]: own["decision"] for own in self._stored_decisions.values()
        }
        self._by_subject.pop(FAILED, None)

    @property
    def rejected(self) -> set[str]:
        """The measured cases that the user has rejected."""
        return {name for name in self.columns if self.decisions[name] == "rejected"}

    def measured(self, case: PlannedCase, heading: dict[str, Any]) -> None:
        layout = tuple(heading["columns"])
        self.columns[case.name] = self._layouts.setdefault(layout, layout)
        self.reviews[case.name] = "; ".join(heading["notes"])
        self._recall_decision(case, heading["subject"])

    def failed(self, case: PlannedCase, reason: str) -> None:
        self.failures[case.name] = " ".join(case.concealed(reason).split())
        self._recall_decision(case, FAILED)

    def write(self) -> None:
        self._write_features()
        failed = [[c.name, self.failures[c.name]] for c in self.cases if c.name in self.failures]
        rows = [self._case_row(case) for case in self.cases]
        self.folder.save_table("failures", lambda to: write_rows(to, ("case", "reason"), failed))
        self.folder.save_table("cases", lambda to: write_rows(to, CASE_COLUMNS, rows))

    def write_key(self) -> None:
        rows = [_key_row(case) for case in self.cases if case.private]
        if rows:
            self.folder.save_key(lambda to: write_rows(to, _KEY_COLUMNS, rows))

    def _recall_decision(self, case: PlannedCase, subject: str) -> None:
        own = current_decision(self._stored_decisions.get(case.name), subject)
        self.decisions[case.name] = own or self._by_subject.get(subject, "")

    def _case_row(self, case: PlannedCase) -> list[Any]:
        name = case.name
        status = "measured" if name in self.columns else "waiting"
        return [
            name,
            "failed" if name in self.failures else status,
            self.failures.get(name),
            name in self.corrected,
            self.reviews.get(name),
            case.series_facts,
            *([None, None] if case.private else _paths(case)),
            self.decisions.get(name),
        ]

    def _write_features(self) -> None:
        done = [case for case in self.cases if case.name in self.columns]
        layouts = dict.fromkeys(self.columns[case.name] for case in done)
        own = dict.fromkeys(name for layout in layouts for name in layout) or {"case": None}
        given = dict.fromkeys(name for case in self.cases for name in case.columns)
        taken = {*own, *IDENTITY, *FLAGS, *PROVENANCE}
        carried = {name: f"clinical_{name}" if name in taken else name for name in given}
        names = [
            "case",
            *(name for name in _PEOPLE if name in carried),
            *(name for name in IDENTITY[1:] if name in own),
            *(name for name in own if name not in IDENTITY + FLAGS + PROVENANCE),
            # Training takes what stands before the flags as measured.
            *(name for name in FLAGS if name in own),
            *(name for name in carried.values() if name not in _PEOPLE),
            *(name for name in PROVENANCE if name in own),
        ]

        def save(table: str, cases: list[PlannedCase]) -> None:
            self.folder.save_table(
                table, lambda to: write_rows(to, names, self._rows(cases, names, carried))
            )

        rejected = self.rejected
        save("features", [case for case in done if case.name not in rejected])
        if rejected or self.folder.table(f"{REJECTED}/features").exists():
            save(f"{REJECTED}/features", [case for case in done if case.name in rejected])

    def _rows(
        self, done: list[PlannedCase], names: list[str], carried: dict[str, str]
    ) -> Iterator[list[Any]]:
        for case in done:
            shared = {carried[name]: value for name, value in case.columns.items()}
            for row in self.folder.rows(case.name):
                values = dict(zip(self.columns[case.name], row, strict=True)) | shared
                yield [values.get(name) for name in names]


def _paths(case: PlannedCase) -> list[str]:
    return [str(path) if isinstance(path, Path) else "" for path in (case.scan, case.regions)]


def _key_row(case: PlannedCase) -> list[Any]:
    patient = (case.patient.get("PatientID"), case.patient.get("PatientName"))
    date = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", case.date)
    return [case.name, case.columns.get("person"), *patient, date, *_paths(case)]
