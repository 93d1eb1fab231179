"""The work on one case, as a worker process or a cluster's node does it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import bonequant
from bonequant.api.files import read_image, read_regions, region_corners, write_regions
from bonequant.batch.cases import PlannedCase
from bonequant.batch.flags import review_notes
from bonequant.batch.folder import BatchFolder
from bonequant.image import Image
from bonequant.io.atomic import replacing
from bonequant.io.privacy import without_identity
from bonequant.io.table_writing import plain_rows
from bonequant.regions import Regions
from bonequant.settings.batch import BatchSettings
from bonequant.settings.errors import BoneQuantError, InputError, MissingPackage
from bonequant.settings.protocol import Protocol


@dataclass(frozen=True, kw_only=True)
class Method:
    """What all cases of a run share."""

    settings: BatchSettings
    protocol: Protocol
    labels: dict[int, str]
    folder: BatchFolder
    version: str = bonequant.__version__


@dataclass(frozen=True, kw_only=True, slots=True)
class Job:
    case: PlannedCase
    method: Method
    regions: Path | None  # None if the scan is to be segmented
    made_from: dict[str, str]  # the stamps to note with that segmentation
    origin: str  # a stamp of the regions, or of the segmenter that makes them
    subject: str  # a stamp of the scan and its regions, which a reviewer decides on
    fingerprint: str  # of everything that its result depends on


@dataclass(frozen=True, kw_only=True)
class Outcome:
    failure: str = ""
    columns: list[str] = field(default_factory=list)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    notes: tuple[str, ...] = ()  # what a reviewer should look at


def run_job(job: Job) -> Outcome:
    """A fault of this case becomes its outcome. One that every case would meet is raised."""
    if job.method.version != bonequant.__version__:
        raise MissingPackage(
            f"A worker has BoneQuant {bonequant.__version__}, and this run {job.method.version}. "
            "Install the same release on the cluster."
        )
    try:
        return _measure(job)
    except MissingPackage:
        raise
    except BoneQuantError as error:
        return Outcome(failure=str(error))
    except MemoryError:
        return Outcome(failure="There was too little memory. Use fewer workers, or crop the scan.")
    except Exception as error:  # noqa: BLE001 - one odd scan must not end a cohort's run
        return Outcome(failure=f"Unexpected {type(error).__name__}: {error}")


def _measure(job: Job) -> Outcome:
    from bonequant.api.measuring import measure

    image = _read_scan(job.case, job.method.settings, job.regions)
    source = job.regions or _segment(image, job)
    regions = read_regions(source, labels=job.method.labels, like=image.grid)
    if job.case.private:
        regions = without_identity(regions, (*job.method.labels.values(), *job.case.about.exclude))
    empty = InputError("The segmentation is empty, or lies outside the scan.")
    if not regions.segments:
        raise empty
    about = replace(job.case.about, name=job.case.name)
    table = measure(image, regions, protocol=job.method.protocol, case=about)
    if not table["voxels"].gt(0).any():
        raise InputError(f"{empty} {table['note'].iloc[0]}.")
    notes = (*regions.notes, *review_notes(table, job.method.protocol, regions))
    return Outcome(columns=list(table.columns), rows=plain_rows(table), notes=notes)


def _read_scan(case: PlannedCase, settings: BatchSettings, regions: Path | None) -> Image:
    source: Any = case.scan
    if case.files:
        from bonequant.io.dicom import read_series
        from bonequant.io.dicom_series import choose_series, find_series

        source = read_series(
            choose_series(find_series(map(Path, case.files)), None), around=region_corners(regions)
        )
    image = read_image(
        source, units=settings.units, calibration=settings.calibration, voxel_mm=settings.voxel_mm
    )
    return replace(image, name=case.name)


def _segment(image: Image, job: Job) -> Regions:
    from bonequant.api.segmenting import segment

    settings, folder, name = job.method.settings, job.method.folder, job.case.name
    regions = segment(image, model=settings.segmenter, device=settings.device)
    with replacing(folder.segmentation(name)) as draft:
        write_regions(regions, draft)
        if folder.is_corrected(name):
            raise InputError("A correction was saved during segmenting. Run again to measure it.")
        folder.note_segmentation(draft, job.made_from)
    return regions
