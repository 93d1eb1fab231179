"""Training a segmenter from start to finish: plan, split, fit, score and save."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
import torch

from bonequant.segmentation.devices import choose_device, on_device
from bonequant.segmentation.segmenter import Segmenter
from bonequant.segmentation.training.checkpoint import Checkpoint
from bonequant.segmentation.training.fitting import Fitting
from bonequant.segmentation.training.patches import Example
from bonequant.segmentation.training.planning import Outline, starting_point
from bonequant.segmentation.training.scans import TrainingScan, as_classes
from bonequant.segmentation.training.scoring import score_scan
from bonequant.segmentation.training.splits import Split, split_patients
from bonequant.settings.errors import InputError
from bonequant.settings.plain import to_plain
from bonequant.settings.progress import Progress, span
from bonequant.settings.segmenter_training import Epoch, SegmenterTraining

SCORE_COLUMNS = [
    *("case", "patient", "fold", "label", "dice", "iou", "accuracy"),
    *("hausdorff_mm", "surface_mm", "inner_hausdorff_mm", "inner_surface_mm", "note"),
]


def train(
    scans: Sequence[TrainingScan],
    output: Path,
    settings: SegmenterTraining,
    resume: bool | None,
    on_epoch: Callable[[Epoch], None],
    progress: Progress,
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Write the model, and give the test scores, the loss curve and what the user should know."""
    splits = split_patients((scan.patient for scan in scans), settings)
    choose_device(settings.device)  # a card that cannot be used is refused before scans are read
    start, examples = _prepare(scans, settings, output.stem, span(progress, 0, 0.05))
    checkpoint = Checkpoint.open(
        output.with_name(f"{output.name}.checkpoint"),
        _fingerprint(start, scans, examples, settings),
        resume,
    )
    for epoch in checkpoint.history:
        on_epoch(epoch)

    def fit(device: torch.device) -> Segmenter:
        """If the card's memory runs out, the processor goes on from the checkpoint."""
        fitting = Fitting(start, settings, device, checkpoint, on_epoch)
        return _fit_folds(fitting, scans, examples, splits, span(progress, 0.05, 1))

    model = on_device(settings.device, fit)
    model.save(output)
    checkpoint.path.unlink()
    scores = pd.DataFrame(checkpoint.scores, columns=SCORE_COLUMNS)
    return (
        scores,
        pd.DataFrame(to_plain(checkpoint.history)),
        _notes(model, scans, examples, splits),
    )


def _fit_folds(
    fitting: Fitting,
    scans: Sequence[TrainingScan],
    examples: Sequence[Example],
    splits: Sequence[Split],
    progress: Progress,
) -> Segmenter:
    """Fit and score each fold that the checkpoint has not finished, and give the last model."""

    def of(patients: list[str]) -> list[Example]:
        return [e for scan, e in zip(scans, examples, strict=True) if scan.patient in patients]

    checkpoint = fitting.checkpoint
    first = checkpoint.history[-1].fold if checkpoint.history else 1
    for fold, split in list(enumerate(splits, start=1))[first - 1 :]:
        share = span(progress, (fold - 1) / len(splits), fold / len(splits))
        model = fitting.run(
            fold, of(split.training), of(split.validation or split.training), span(share, 0, 0.9)
        )
        tests = [scan for scan in scans if scan.patient in split.test]
        checkpoint.scores = [row for row in checkpoint.scores if row["fold"] < fold]
        for index, scan in enumerate(tests):
            part = span(span(share, 0.9, 1), index / len(tests), (index + 1) / len(tests))
            with _naming(scan):
                rows = score_scan(scan, model, fitting.device, part)
            about = {"case": scan.name, "patient": scan.patient, "fold": fold}
            checkpoint.scores += [about | row for row in rows]
    return model


def _prepare(
    scans: Sequence[TrainingScan], settings: SegmenterTraining, name: str, progress: Progress
) -> tuple[Segmenter, list[Example]]:
    outlines, examples = [], []
    for index, scan in enumerate(scans):
        progress(index / len(scans) / 2, "Reading the scans")
        with _naming(scan):
            outlines.append(Outline.of(*scan.load()))
    start = starting_point(outlines, settings, name)
    for index, scan in enumerate(scans):
        progress(0.5 + index / len(scans) / 2, "Preparing the scans")
        with _naming(scan):
            image, regions = scan.load()
            examples.append(Example.of(image, as_classes(image, regions, start.spec), start.spec))
    return start, examples


@contextmanager
def _naming(scan: TrainingScan) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{scan.name}: {error}") from error


def _fingerprint(
    start: Segmenter,
    scans: Sequence[TrainingScan],
    examples: Sequence[Example],
    settings: SegmenterTraining,
) -> str:
    plan = (
        start.identity,
        start.spec,
        replace(settings, device="auto"),
        [s.patient for s in scans],
    )
    digest = hashlib.sha256(json.dumps(to_plain(plan)).encode())
    for example in examples:
        digest.update(example.values.tobytes())
        digest.update(example.classes.tobytes())
    return digest.hexdigest()


def _notes(
    model: Segmenter,
    scans: Sequence[TrainingScan],
    examples: Sequence[Example],
    splits: Sequence[Split],
) -> list[str]:
    notes = []
    for number, label in enumerate(model.spec.labels, start=1):
        lacking = [s.name for s, e in zip(scans, examples, strict=True) if number not in e.anchors]
        if lacking:
            notes.append(f"{label} was learnt as absent from {', '.join(lacking)}.")
    if not all(split.validation for split in splits):
        notes.append(
            "With fewer than 3 patients to learn from, the validation loss is that of the "
            "training scans, and cannot show overfitting."
        )
    if not any(split.test for split in splits):
        notes.append("No patient was held out, so there are no scores.")
    return notes
