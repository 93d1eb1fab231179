"""One run of a batch: deciding what is left to do, and keeping each result as it arrives."""

import time
from contextlib import closing

from bonequant.batch.cases import NO_REGIONS, PlannedCase
from bonequant.batch.jobs import Job, Method, Outcome
from bonequant.batch.tables import Ledger
from bonequant.batch.workers import run_jobs
from bonequant.io.contents import Contents, checksum, digest
from bonequant.settings.plain import to_plain
from bonequant.settings.progress import Progress
from bonequant.settings.segmenting import find_segmenter

_SECONDS_BETWEEN_TABLES = 10


def pending_jobs(
    ledger: Ledger, method: Method, contents: Contents, progress: Progress
) -> list[Job]:
    """Enter finished and hopeless cases in the ledger, and give the jobs for the others."""
    settings = method.settings
    reading = [settings.units, to_plain(settings.calibration), *filter(None, [settings.voxel_mm])]
    shared = digest(
        method.version,
        method.protocol.to_json(),
        method.protocol.settings_id,
        method.labels,
        reading,
    )
    # Weights are known by content, since installing a release again gives them a new date.
    segmenter = settings.segmenter and digest(checksum(find_segmenter(settings.segmenter)), reading)
    jobs = []
    for done, case in enumerate(ledger.cases):
        progress(done / len(ledger.cases), "Looking for finished cases")
        if method.folder.is_corrected(case.name):
            ledger.corrected.add(case.name)
        job = _job(case, method, contents, shared, segmenter)
        heading = method.folder.heading(case.name)
        if case.problem or not (job.regions or segmenter):
            ledger.failed(case, case.problem or NO_REGIONS)
        elif job.regions and heading.get("fingerprint") == job.fingerprint:
            ledger.measured(case, heading)
        else:
            jobs.append(job)
    return jobs


def _job(case: PlannedCase, method: Method, contents: Contents, shared: str, segmenter: str) -> Job:
    """A correction comes first, then the regions given, then the segmenter's."""
    saved = method.folder.segmentation(case.name)
    regions = saved if method.folder.is_corrected(case.name) else case.regions
    made_from = {"scan": case.stamp, "segmenter": segmenter}
    origin = contents.of_regions(regions)
    if regions is None:
        earlier = method.folder.made_from(saved, case.stamp) or {}
        if earlier and earlier["scan"] == case.stamp_of_format_1():
            earlier["scan"] = case.stamp
            method.folder.note_segmentation(saved, earlier)
        made_from["segmenter"] = origin = segmenter or earlier.get("segmenter", "")
        regions = saved if earlier == made_from else None
    subject = digest(made_from["scan"], origin)
    return Job(
        case=case,
        method=method,
        regions=regions,
        made_from=made_from,
        origin=origin,
        subject=subject,
        fingerprint=digest(shared, subject, to_plain(case.about), case.name, case.private),
    )


def run(jobs: list[Job], ledger: Ledger, method: Method, progress: Progress) -> None:
    """Work through the jobs. The tables are up to date afterwards, even after a cancel."""
    clock = _Clock(len(jobs))
    next_tables = 0.0
    try:
        with closing(run_jobs(jobs, method.settings)) as results:
            for result in results:
                if result:
                    _keep(*result, ledger)
                    clock.tick()
                if (start := time.monotonic()) > next_tables:
                    ledger.write()
                    # Rewriting a long table takes at most a twentieth of the run.
                    pause = max(_SECONDS_BETWEEN_TABLES, 20 * (time.monotonic() - start))
                    next_tables = start + pause
                done, failed = len(ledger.columns) + len(ledger.failures), len(ledger.failures)
                status = f"{done} of {len(ledger.cases)} cases" + (
                    f", {failed} failed" if failed else ""
                )
                progress(clock.done / len(jobs), status + clock.time_left())
    finally:
        ledger.write()


def _keep(job: Job, outcome: Outcome, ledger: Ledger) -> None:
    if outcome.failure:
        ledger.failed(job.case, outcome.failure)
        return
    heading = {
        "fingerprint": job.fingerprint,
        "subject": job.subject,
        "regions": job.origin,
        "columns": outcome.columns,
        "notes": outcome.notes,
    }
    ledger.folder.store_result(job.case.name, heading, outcome.rows)
    ledger.measured(job.case, heading)


class _Clock:
    def __init__(self, total: int) -> None:
        self.total, self.done = total, 0
        self.start = self.last = time.monotonic()

    def tick(self) -> None:
        self.done += 1
        self.last = time.monotonic()

    def time_left(self) -> str:
        if not 0 < self.done < self.total:
            return ""
        seconds = (self.last - self.start) / self.done * (self.total - self.done)
        if seconds < 90:
            return f", about {max(seconds, 1):.0f} s left"
        return (
            f", about {seconds / 60:.0f} min left"
            if seconds < 5400
            else f", about {seconds / 3600:.1f} h left"
        )
