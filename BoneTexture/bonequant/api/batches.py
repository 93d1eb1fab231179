"""Measuring a cohort, and going back to its cases."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bonequant.api.files import write_table
from bonequant.batch.belonging import follow_scans
from bonequant.batch.cases import NO_REGIONS, PlannedCase
from bonequant.batch.folder import REJECTED, BatchFolder, is_batch_folder
from bonequant.batch.jobs import Method
from bonequant.batch.planning import plan_cases
from bonequant.batch.reviewing import (
    batch_cases,
    earlier_scans,
    open_case,
    review_case,
    save_correction,
)
from bonequant.batch.running import pending_jobs, run
from bonequant.batch.tables import Ledger
from bonequant.io.contents import checksum
from bonequant.io.label_names import read_label_names
from bonequant.settings.batch import BatchSettings
from bonequant.settings.errors import InputError
from bonequant.settings.plain import to_plain
from bonequant.settings.progress import Progress, silent, span
from bonequant.settings.protocol import Protocol, load_protocol
from bonequant.settings.segmenting import find_segmenter, read_spec

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "BatchResult",
    "batch_cases",
    "open_case",
    "plan_batch",
    "review_case",
    "run_batch",
    "save_correction",
]

_DEFAULTS = BatchSettings()


@dataclass(frozen=True, kw_only=True)
class BatchResult:
    """The files written, each an empty text if there is none, and how the cases fared."""

    folder: str
    features: str
    failures: str
    predictions: str
    key: str  # joins pseudonyms to patients; it lies outside the folder
    measured: int  # the cases that have values, rejected ones too
    reused: int  # those of them that an earlier run measured
    failed: int
    notes: tuple[str, ...] = ()


def plan_batch(
    source: Any, settings: BatchSettings = _DEFAULTS, progress: Progress = silent
) -> pd.DataFrame:
    """The cases of a folder or manifest, with the series and regions that a run would take.

    The plan is itself a manifest: edit it and run it.
    """
    import pandas as pd

    cases = plan_cases(source, settings, progress)
    segmenter = _segmenter(settings, _protocol(settings), cases)
    return pd.DataFrame([_plan_row(case, segmenter) for case in cases])


def will_segment(source: Any, settings: BatchSettings, progress: Progress = silent) -> bool:
    """Whether a run would use a U-Net, and so need torch."""
    protocol = _protocol(settings)
    if settings.segmenter or not protocol.segmenter:
        return bool(settings.segmenter)
    return bool(_segmenter(settings, protocol, plan_cases(source, settings, progress)))


def _plan_row(case: PlannedCase, segmenter: str) -> dict[str, Any]:
    about = case.about
    tidy = {"site": about.site, "index_side": about.index_side, "exclude": ";".join(about.exclude)}
    optional = case.directions if case.problem else tidy  # what could not be read stays as typed
    return {
        "case": case.name,
        "scan": str(case.scan or ""),
        "series": case.series_summary or case.series,
        "regions": str(case.regions or ""),
        "pairing": case.pairing or (segmenter and f"segmenter {Path(segmenter).stem}"),
        "problem": case.problem or ("" if case.regions or segmenter else NO_REGIONS),
        **{name: text for name, text in optional.items() if text},
        **case.columns,
    }


def run_batch(
    source: Any,
    output: str | Path,
    settings: BatchSettings = _DEFAULTS,
    progress: Progress = silent,
    *,
    on_plan: Callable[[list[dict[str, Any]]], None] | None = None,
) -> BatchResult:
    """Segment, measure and classify every case of a folder or manifest into the folder `output`.

    Run again, it redoes only the cases that failed or whose files or settings have changed.
    `on_plan` is given the rows of the plan before any case is started.
    """
    folder = BatchFolder(Path(output).expanduser().resolve())
    if isinstance(source, str | Path) and Path(source).expanduser().resolve() == folder.path:
        raise InputError("The results need a folder of their own, which may lie in the scans'.")
    folder.check_usable()
    protocol = _protocol(settings)
    labels = read_label_names(settings.labels) if settings.labels else {}
    contents = folder.contents()
    cases = plan_cases(source, settings, span(progress, 0, 0.01), contents)
    settings = replace(settings, segmenter=_segmenter(settings, protocol, cases))
    if on_plan:
        on_plan([_plan_row(case, settings.segmenter) for case in cases])
    method = Method(settings=settings, protocol=protocol, labels=labels, folder=folder)
    ledger = Ledger(folder, cases)
    with folder.locked():
        for done, case in enumerate(cases):
            progress(0.01 + 0.01 * done / len(cases), "Recognising the scans")
            case.take_stamp(contents)
        unmatched = (
            follow_scans(folder, cases, earlier_scans(folder))
            if is_batch_folder(folder.path)
            else []
        )
        jobs = pending_jobs(ledger, method, contents, span(progress, 0.02, 0.03))
        reused = len(ledger.columns)
        if set(ledger.failures.values()) == {NO_REGIONS} and not (jobs or reused):
            raise InputError("No scan has a segmentation. Add them, or choose a segmenter.")
        folder.start(_description(method))
        folder.store_contents(contents)
        if not folder.index():
            follow_scans(folder, cases, {})
        ledger.write_key()
        with _predictions_kept_true(folder):
            run(jobs, ledger, method, span(progress, 0.03, 0.98))
        rejected = ledger.rejected
        classifying = bool(settings.model) and len(ledger.columns) > len(rejected)
        if classifying:
            progress(0.98, "Classifying")
            _classify(folder, settings.model, "")
        if settings.model and rejected:
            with suppress(InputError):  # they may have been rejected for that very fault
                _classify(folder, settings.model, f"{REJECTED}/")
    unsure = sum(bool(text) and not ledger.decisions[c] for c, text in ledger.reviews.items())
    notes = [f"Cases to review: {unsure}. See cases.csv."] if unsure else []
    notes += [f"Rejected cases, kept out of the tables: {len(rejected)}."] if rejected else []
    return BatchResult(
        folder=str(folder.path),
        features=str(folder.table("features")),
        failures=str(folder.table("failures")),
        predictions=str(folder.table("predictions")) if classifying else "",
        key=str(folder.key) if any(case.private for case in cases) else "",
        measured=len(ledger.columns),
        reused=reused,
        failed=len(ledger.failures),
        notes=(*notes, *unmatched, *folder.spare_notes()),
    )


def _protocol(settings: BatchSettings) -> Protocol:
    protocol = load_protocol(settings.protocol)
    if settings.model:
        from bonequant.api.modelling import load_model, protocol_of

        model = load_model(settings.model)  # a bad model is refused before the cohort is measured
        protocol = protocol if settings.protocol else protocol_of(model)
    return protocol.adjusted(sweep=settings.sweep, already_trabecular=settings.already_trabecular)


def _segmenter(settings: BatchSettings, protocol: Protocol, cases: list[PlannedCase]) -> str:
    """The protocol's steps in only where nothing is segmented: a lost mask must be noticed."""
    name = settings.segmenter or ("" if any(case.regions for case in cases) else protocol.segmenter)
    if name:
        read_spec(name)
    # Workers on a cluster have the built-in weights elsewhere, and another working folder.
    return str(Path(name).resolve()) if name and find_segmenter(name) == Path(name) else name


def _description(method: Method) -> dict[str, Any]:
    settings = method.settings
    files = {
        name: Path(getattr(settings, name)).name for name in ("protocol", "segmenter", "model")
    }
    return {
        "version": method.version,
        "settings": to_plain(replace(settings, labels=None, scheduler="")) | files,
        "protocol": method.protocol.to_json(),
        "labels": method.labels,
    }


@contextmanager
def _predictions_kept_true(folder: BatchFolder) -> Iterator[None]:
    """Earlier predictions stay, but not under their own name once their features have changed."""

    def features() -> str:
        return checksum(folder.table("features")) if folder.table("features").is_file() else ""

    before = features() if folder.table("predictions").is_file() else None
    try:
        yield
    finally:
        if before is not None and before != features():
            names = (f"predictions-outdated-{number}.csv" for number in count(1))
            free = next(name for name in names if not (folder.path / name).exists())
            folder.table(f"{REJECTED}/predictions").unlink(missing_ok=True)
            with suppress(PermissionError):  # open in Excel
                folder.table("predictions").rename(folder.path / free)


def _classify(folder: BatchFolder, model: str, prefix: str) -> None:
    """Classify the features in the folder, or with a prefix those in a folder inside it."""
    from bonequant.api.modelling import predict

    try:
        predictions = predict(model, folder.table(f"{prefix}features"))
    except InputError as error:
        raise InputError(f"The cases are measured, but could not be classified. {error}") from error
    folder.save_table(f"{prefix}predictions", lambda to: write_table(predictions, to))
