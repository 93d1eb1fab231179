"""The layout of a batch's results, and what it keeps of each case."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from bonequant.io.atomic import file_name, replacing
from bonequant.io.contents import Contents, checksum, digest
from bonequant.settings.errors import FileInUse, InputError
from bonequant.settings.presets import check_version

FORMAT_VERSION = 2
REJECTED = "rejected"  # the folder for the rows of rejected cases
_SPARE = " (new)"
_DESCRIPTION = "batch.json"


def is_batch_folder(path: Path) -> bool:
    return (path / _DESCRIPTION).is_file()


@dataclass(frozen=True)
class BatchFolder:
    path: Path

    def table(self, name: str) -> Path:
        """The newest features, failures, cases or predictions."""
        return _newest(self.path / f"{name}.csv")

    def save_table(self, name: str, write: Callable[[Path], None]) -> None:
        _save_or_spare(self.path / f"{name}.csv", write)

    def save_key(self, write: Callable[[Path], None]) -> None:
        _save_or_spare(self._key, write)

    def spare_notes(self) -> list[str]:
        spares = [*sorted(self.path.glob(f"*{_SPARE}.csv")), _spare(self._key)]
        return [
            f"{spare.name.replace(_SPARE, '')} is open in another program, and is out of date. "
            f"The new table is '{spare.name}'."
            for spare in spares
            if spare.is_file()
        ]

    def decisions(self) -> dict[str, dict[str, str]]:
        """By case: the user's `decision`, and the `subject` of the result that it was made on."""
        return _load_whole(self.path / "decisions.json")

    def store_decisions(self, decisions: dict[str, dict[str, str]]) -> None:
        _store(self.path / "decisions.json", decisions)

    def mark_as_current(self) -> None:
        """Keep an earlier release, which knows no decisions, from running into this folder."""
        _store(self.path / _DESCRIPTION, self.description() | {"format_version": FORMAT_VERSION})

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = filelock.FileLock(self.path / "progress" / "lock")
        try:
            lock.acquire(timeout=2)
        except filelock.Timeout as error:
            raise InputError(f"Another run is writing to {self.path}. Wait, or stop it.") from error
        except OSError as error:
            raise InputError(f"Could not write to {self.path}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    @property
    def key(self) -> Path:
        """Beside the folder, so that sharing the results shares no patient's name."""
        return _newest(self._key)

    @property
    def _key(self) -> Path:
        return self.path.with_name(f"{self.path.name}-key.csv")

    @property
    def segmentations(self) -> Path:
        return self.path / "segmentations"

    def index(self) -> dict[str, str]:
        """The stamp of the scan that each segmentation's file name stands for."""
        return _load_whole(self.segmentations / "index.json")

    def store_index(self, index: dict[str, str]) -> None:
        _store(self.segmentations / "index.json", index)

    def contents(self) -> Contents:
        return Contents(_load(self.path / "progress" / "contents.json"))

    def store_contents(self, contents: Contents) -> None:
        _store(self.path / "progress" / "contents.json", contents.known)

    def segmentation(self, case: str) -> Path:
        return self._file("segmentations", case, ".seg.nrrd")

    def _file(self, folder: str, case: str, suffix: str) -> Path:
        name = file_name(case)[:60]
        # Two cases whose names become alike must not share a segmentation.
        return (
            self.path / folder / (name + ("" if name == case else f"-{digest(case)[:8]}") + suffix)
        )

    def description(self) -> dict[str, Any]:
        if not is_batch_folder(self.path):
            raise InputError(f"{self.path} is not a batch's folder: it has no {_DESCRIPTION}.")
        stored = _load(self.path / _DESCRIPTION)
        check_version(stored.get("format_version"), FORMAT_VERSION, str(self.path / _DESCRIPTION))
        return stored

    def check_usable(self) -> None:
        """Refuse a newer release's folder, and one where the run would replace the user's files."""
        if is_batch_folder(self.path):
            self.description()
            return
        tables = map(self.table, ("features", "failures", "cases", "predictions"))
        foreign_key = self.key.is_file() and not self.key.read_bytes().startswith(b"case,person,")
        for path in (*tables, self.path / "segmentations", *([self.key] if foreign_key else [])):
            if path.exists():
                raise InputError(f"{path} exists and is not from a batch. Choose another folder.")

    def start(self, description: dict[str, Any]) -> None:
        _store(self.path / _DESCRIPTION, {"format_version": FORMAT_VERSION} | description)
        for folder in (self.path, self.path / "progress", self.path / "segmentations"):
            for draft in folder.glob(".writing-*"):  # left by a run that was killed
                shutil.rmtree(draft, ignore_errors=True)

    # A result has two lines, so that its heading can be read without its rows.

    def store_result(self, case: str, heading: dict[str, Any], rows: list[Any]) -> None:
        _store(self._file("progress", case, ".result.jsonl"), heading, rows)

    def heading(self, case: str) -> dict[str, Any]:
        return _load(self._file("progress", case, ".result.jsonl"))

    def rows(self, case: str) -> list[list[Any]]:
        path = self._file("progress", case, ".result.jsonl")
        try:
            return list(json.loads(path.read_bytes().splitlines()[1]))
        except (OSError, ValueError, IndexError) as error:
            raise InputError(f"{path} is damaged. Delete it and run the batch again.") from error

    # A segmentation is the segmenter's only while it has a checksum that the batch noted.
    # Any other file is a correction, so losing the note can never cost the user's work.

    def made_from(self, path: Path, scan: str = "") -> dict[str, str] | None:
        """The stamps of the scan and segmenter behind an untouched segmentation.

        Should several scans have the very same one, those of `scan` are preferred.
        """
        if not path.is_file():
            return None
        own = checksum(path)
        of_format_1 = self.path / "progress" / path.name.replace(".seg.nrrd", ".segmented.json")
        by_scan = _load(self._note(own))
        return by_scan.get(scan) or next(iter(by_scan.values()), _load(of_format_1).get(own))

    def is_corrected(self, case: str) -> bool:
        path = self.segmentation(case)
        return path.is_file() and self.made_from(path) is None

    def note_segmentation(self, path: Path, made_from: dict[str, str]) -> None:
        note = self._note(checksum(path))
        _store(note, _load(note) | {made_from["scan"]: made_from})

    def note_correction(self, case: str) -> None:
        """What the user saves is theirs, even if it equals what the segmenter made."""
        self._note(checksum(self.segmentation(case))).unlink(missing_ok=True)
        self._file("progress", case, ".segmented.json").unlink(missing_ok=True)

    def _note(self, own: str) -> Path:
        return self.path / "progress" / "segmented" / f"{own[:20]}.json"


def _spare(table: Path) -> Path:
    return table.with_stem(table.stem + _SPARE)


def _newest(table: Path) -> Path:
    return _spare(table) if _spare(table).is_file() else table


def _save_or_spare(table: Path, write: Callable[[Path], None]) -> None:
    """Have `write` save a table, or a spare beside it while Excel has the table open."""
    try:
        write(table)
        _spare(table).unlink(missing_ok=True)
    except (FileInUse, PermissionError):
        write(_spare(table))


def _store(path: Path, *lines: Any) -> None:
    with replacing(path) as draft:
        draft.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")


def _load(path: Path) -> dict[str, Any]:
    """The first line of a file. One that is absent or damaged reads as empty."""
    try:
        with path.open("rb") as file:
            return dict(json.loads(file.readline()))
    except (OSError, ValueError, TypeError):
        return {}


def _load_whole(path: Path) -> dict[str, Any]:
    """For what the user's work depends on, and so must not pass as empty if it is damaged."""
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged. Restore it from a copy, or delete it.") from error
