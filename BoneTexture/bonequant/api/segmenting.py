"""Segmenting a scan, and training a segmenter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bonequant.api.files import read_image, read_regions
from bonequant.image import Image
from bonequant.io.layers import outline_stamp
from bonequant.regions import Regions
from bonequant.segmentation.training.scans import TrainingScan
from bonequant.settings.errors import InputError, MissingPackage
from bonequant.settings.progress import Progress, silent, span
from bonequant.settings.segmenter_training import Epoch, SegmenterTraining
from bonequant.settings.segmenting import SUFFIX, find_segmenter, read_spec
from bonequant.settings.units import Units

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class TrainedSegmenter:
    path: str
    scores: pd.DataFrame  # a row for each test scan and label
    history: pd.DataFrame  # a row for each epoch
    notes: tuple[str, ...]


def segment(
    scan: Any,
    *,
    model: str | Path,
    units: Units | str | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Regions:
    """Segment a scan with `cortex`, `bones`, `foot`, `hip` or a segmenter file.

    `scan` is a path, a SimpleITK image or an `Image`. What needs review is in the result's `notes`.
    """
    kind = read_spec(model).kind
    progress(0.0, "Reading the scan")
    image = read_image(scan, units=units, progress=span(progress, 0, 0.03))
    progress(0.03, "Loading the network")
    with needing_torch():
        from bonequant.segmentation.devices import on_device
        from bonequant.segmentation.segmenter import load_segmenter
    if kind == "clinical":
        from bonequant.segmentation.clinical.segment import segment_clinical as run
    else:
        from bonequant.segmentation.apply import apply_segmenter as run
    segmenter, rest = load_segmenter(model), span(progress, 0.05, 1)
    regions = on_device(device, lambda where: run(image, segmenter, device=where, progress=rest))
    return replace(regions, as_made=outline_stamp(regions))


def train_segmenter(
    scans: str | Path | Sequence[tuple[Any, Any, str]],
    output: str | Path,
    *,
    settings: SegmenterTraining | None = None,
    resume: bool | None = None,
    on_epoch: Callable[[Epoch], None] | None = None,
    progress: Progress = silent,
) -> TrainedSegmenter:
    """Train or fine-tune a segmenter, and write it to `output`.

    `scans` is a batch manifest or folder, or a list of (scan, regions, patient). A training that
    was stopped goes on where it was: `resume=True` insists on that, and `False` starts afresh.
    """
    settings, path = settings or SegmenterTraining(), Path(output)
    if path.suffix != SUFFIX:
        raise InputError(f"A segmenter's file name must end in {SUFFIX}, unlike {path.name}.")
    if settings.start_from and find_segmenter(settings.start_from).resolve() == path.resolve():
        raise InputError(f"The output would replace {path}, which it starts from. Rename it.")
    training, notes = _listed(scans) if isinstance(scans, str | Path) else (_given(scans), [])
    if not training:
        raise InputError("There are no scans to train on. Add scans with their segmentations.")
    if unknown := [scan.name for scan in training if not scan.patient]:
        raise InputError(f"Name the patient of {', '.join(unknown)}: scans are split by patient.")
    with needing_torch():
        from bonequant.segmentation.training.study import train
    scores, history, more = train(
        training, path, settings, resume, on_epoch or (lambda epoch: None), progress
    )
    return TrainedSegmenter(str(path), scores, history, (*notes, *more))


def _read_pair(scan: Any, regions: Any, series: str | None = None) -> tuple[Image, Regions]:
    return read_image(scan, series=series), read_regions(regions)


def _given(scans: Sequence[tuple[Any, Any, str]]) -> list[TrainingScan]:
    names = [
        Path(scan).name if isinstance(scan, str | Path) else getattr(scan, "name", "scan")
        for scan, _, _ in scans
    ]
    unique = [n if names.count(n) == 1 else f"{n} #{i}" for i, n in enumerate(names, start=1)]
    return [
        TrainingScan(name, str(patient).strip(), partial(_read_pair, scan, regions))
        for name, (scan, regions, patient) in zip(unique, scans, strict=True)
    ]


def _listed(source: str | Path) -> tuple[list[TrainingScan], list[str]]:
    """The cases of a manifest or folder, and notes on them."""
    from bonequant.api.batches import plan_batch

    rows = plan_batch(source).fillna("").to_dict("records")
    if lacking := [row["case"] for row in rows if not row["regions"]]:
        raise InputError(
            f"There is no segmentation for {', '.join(lacking)}. Put each beside its scan as "
            "NAME.seg.nrrd, or list it in a manifest's column 'regions'."
        )
    if problems := [f"{row['case']}: {row['problem']}" for row in rows if row["problem"]]:
        raise InputError(" ".join(problems))
    scans = [
        TrainingScan(
            row["case"],
            row.get("person") or row["case"],
            partial(_read_pair, row["scan"], row["regions"], row["series"] or None),
        )
        for row in rows
    ]
    note = "Scans with no 'person' in a manifest were each taken to be of another patient."
    return scans, [] if all(row.get("person") for row in rows) else [note]


@contextmanager
def needing_torch() -> Iterator[None]:
    try:
        yield
    except (ImportError, OSError) as error:
        raise MissingPackage(
            f"Segmenting needs torch and MONAI, which failed to load ({error}). Install them again."
        ) from error
