"""Going back to the cases of a batch, to look at them or correct them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bonequant.api.files import read_image, read_regions, write_regions
from bonequant.batch.cases import PlannedCase
from bonequant.batch.decisions import DECISIONS, FAILED, set_aside
from bonequant.batch.folder import BatchFolder
from bonequant.batch.tables import CASE_COLUMNS
from bonequant.image import Image
from bonequant.io.contents import Contents
from bonequant.io.formats import ending, existing
from bonequant.io.privacy import is_pseudonym, without_identity
from bonequant.io.stacks import is_stack
from bonequant.io.table_rows import read_rows, unquote
from bonequant.io.table_writing import write_rows
from bonequant.regions import Regions
from bonequant.settings.batch import BatchSettings
from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain

if TYPE_CHECKING:
    import pandas as pd


def batch_cases(folder: str | Path) -> pd.DataFrame:
    """Each case's status and files. `correction` is where a corrected segmentation belongs."""
    import pandas as pd

    results = _open(folder)
    return pd.DataFrame([_with_segmentation(results, row) for row in _rows(results)])


def features_file(folder: str | Path) -> str:
    """features.csv, or the newer table beside it if it was open in Excel during a run."""
    return str(_open(folder).table("features"))


def open_case(folder: str | Path, case: str) -> tuple[Image, Regions | None]:
    """A case's scan and regions, as the batch measures them."""
    results = _open(folder)
    row = _with_segmentation(results, _row(results, case))
    if not row["scan"]:
        raise InputError(
            f"The scan of '{case}' is unknown. Is {results.key.name} beside the folder?"
        )
    _require_same_scan(results, row)
    stored = results.description()
    settings = from_plain(BatchSettings, stored["settings"])
    series = row["series"].partition(": ")[0] or None
    image = read_image(
        row["scan"],
        units=settings.units,
        calibration=settings.calibration,
        series=series,
        voxel_mm=settings.voxel_mm,
        around=row["regions"] or None,
    )
    labels = {int(label): name for label, name in stored["labels"].items()}
    found = row["regions"] and Path(row["regions"]).exists()
    regions = (
        _fit_to_share(results, case, read_regions(row["regions"], labels=labels, like=image.grid))
        if found
        else None
    )
    return replace(image, name=case), regions


def save_correction(folder: str | Path, case: str, regions: Regions | str | Path) -> str:
    """Keep a corrected segmentation, which later runs measure and never replace."""
    results = _open(folder)
    _require_same_scan(results, _row(results, case))
    write_regions(_fit_to_share(results, case, read_regions(regions)), results.segmentation(case))
    results.note_correction(case)
    if _row(results, case)["decision"] == "accepted":  # the new segments are yet to be judged
        review_case(folder, case, "")
    return str(results.segmentation(case))


def review_case(folder: str | Path, case: str, decision: str) -> list[str]:
    """Keep the decision "accepted" or "rejected" on a case, or with "" take it back.

    A rejected case's rows move from the features and predictions to the folder `rejected`. The
    decision lapses when the case's scan or segments change. Gives notes on tables that are in use.
    """
    if decision not in DECISIONS:
        raise InputError(f"The decision must be accepted, rejected or empty, not {decision!r}.")
    results = _open(folder)
    with results.locked():
        before = _with_segmentation(results, _row(results, case))
        if decision == "accepted" and before["status"] != "measured":
            raise InputError(f"'{case}' has no current values to accept. Run the batch first.")
        failed = before["status"] == "failed"
        subject = FAILED if failed else results.heading(case).get("subject", "")
        results.mark_as_current()
        stored = results.decisions()
        others = {
            n: own
            for n, own in stored.items()
            if failed or own["subject"] != subject or not subject
        }
        results.store_decisions(others | {case: {"decision": decision, "subject": subject}})
        rows = _records(results.table("cases"))
        rows = [row | {"decision": decision} if row["case"] == case else row for row in rows]
        if "rejected" in (decision, before["decision"]):
            rejected = {row["case"] for row in rows if row.get("decision") == "rejected"}
            for name in ("features", "predictions"):
                set_aside(results, name, [row["case"] for row in rows], rejected)
        cells = [[row.get(name) for name in CASE_COLUMNS] for row in rows]
        results.save_table("cases", lambda to: write_rows(to, CASE_COLUMNS, cells))
    return results.spare_notes()


def earlier_scans(results: BatchFolder) -> dict[str, str]:
    """The path of each case's scan in the last run."""
    ran = results.table("cases").is_file()
    return {row["case"]: row["scan"] for row in _rows(results)} if ran else {}


def _require_same_scan(results: BatchFolder, row: dict[str, Any]) -> None:
    """Else a correction would be drawn on one scan, and kept for another."""
    expected = results.index().get(results.segmentation(row["case"]).name)
    if not (expected and row["scan"] and Path(row["scan"]).exists()):
        return
    case = PlannedCase(name=row["case"], scan=Path(row["scan"]))
    if not (ending(path := Path(row["scan"])) or is_stack(path)):
        from bonequant.io.dicom import series_at

        case.take_series(series_at(path, row["series"].partition(": ")[0] or None))
    case.take_stamp(results.contents())
    if case.stamp != expected:
        raise InputError(
            f"The scan of '{row['case']}' has changed since the run. Run the batch again."
        )


def _fit_to_share(results: BatchFolder, case: str, regions: Regions) -> Regions:
    """A private case is one whose scan cases.csv does not give."""
    public = {row["case"] for row in _records(results.table("cases")) if row["scan"]}
    if case in public and not is_pseudonym(case):
        return regions
    return without_identity(regions, results.description()["labels"].values())


def _open(folder: str | Path) -> BatchFolder:
    results = BatchFolder(existing(folder).resolve())
    results.description()
    return results


def _records(path: Path) -> list[dict[str, Any]]:
    names, *rows = read_rows(existing(path)).rows
    return [dict(zip(names, map(unquote, row), strict=False)) for row in rows]


def _rows(results: BatchFolder) -> list[dict[str, Any]]:
    keyed = _records(results.key) if results.key.is_file() else []
    paths = {row["case"]: {name: row[name] for name in ("scan", "regions")} for row in keyed}
    rows = [row | {"decision": row.get("decision", "")} for row in _records(results.table("cases"))]
    return [row if row["scan"] else row | paths.get(row["case"], {}) for row in rows]


def _row(results: BatchFolder, case: str) -> dict[str, Any]:
    row = next((row for row in _rows(results) if row["case"] == case), None)
    if row is None:
        raise InputError(f"{results.path.name} has no case '{case}'. See its cases.csv.")
    return row


def _with_segmentation(results: BatchFolder, row: dict[str, Any]) -> dict[str, Any]:
    saved, corrected = results.segmentation(row["case"]), results.is_corrected(row["case"])
    in_use = corrected or (saved.is_file() and not row["regions"])
    regions = str(saved) if in_use else row["regions"]
    if corrected and row["status"] == "measured":
        # A result of format 1 does not say which regions it has, but its row says if corrected.
        stamp = Contents().of_regions(saved)
        unstated = stamp if row["corrected"].lower() == "true" else ""
        if results.heading(row["case"]).get("regions", unstated) != stamp:
            row = row | {"status": "waiting", "reason": "Its correction is yet to be measured."}
    return row | {"corrected": corrected, "regions": regions, "correction": str(saved)}
