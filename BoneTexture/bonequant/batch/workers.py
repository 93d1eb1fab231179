"""Running jobs in processes on this computer, or on a Dask cluster."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from itertools import islice
from math import prod

import psutil

from bonequant.batch.jobs import Job, Outcome, run_job
from bonequant.io.volume_files import read_grid
from bonequant.settings.batch import BatchSettings
from bonequant.settings.errors import BoneQuantError, InputError, MissingPackage

# None is yielded several times a second while nothing finishes, so that a cancel is noticed.
Finished = Generator[tuple[Job, Outcome] | None, None, None]

# A worker's memory, in bytes: for its packages, and for each voxel of its scan.
_MEASURING_NEEDS = (300e6, 10)
_SEGMENTING_NEEDS = (1500e6, 16)
_CARD_NEEDS = 2000e6  # on a graphics card, whatever the scan's size, since it goes in tiles
_CORES_PER_SEGMENTER = 4
_THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_QUEUED_ON_CLUSTER = 1000
_CRASHED = Outcome(failure="Its worker stopped abruptly. The scan may be too large for the memory.")


def run_jobs(jobs: list[Job], settings: BatchSettings) -> Finished:
    if not jobs:
        return
    yield from (
        _on_cluster(jobs, settings.scheduler) if settings.scheduler else _here(jobs, settings)
    )


def fit_workers(*, cores: int, free_bytes: float, voxels: int, segmenting: bool) -> int:
    fixed, per_voxel = _SEGMENTING_NEEDS if segmenting else _MEASURING_NEEDS
    by_cores = cores // _CORES_PER_SEGMENTER if segmenting else cores
    return max(1, min(by_cores, int(0.8 * free_bytes / (fixed + per_voxel * voxels))))


def _here(jobs: list[Job], settings: BatchSettings) -> Finished:
    from joblib import cpu_count

    cores = cpu_count()  # it heeds the limits of containers and of SLURM
    workers = settings.workers or fit_workers(
        cores=cores,
        free_bytes=psutil.virtual_memory().available,
        voxels=max(map(_voxels, jobs)),
        segmenting=any(job.regions is None for job in jobs),
    )
    workers = min(workers, len(jobs))
    if workers > 1 and not settings.workers and any(job.regions is None for job in jobs):
        workers = min(workers, _workers_on_card(settings.device) or workers)
    waiting = iter(jobs)
    while True:
        with _pool(workers, threads=max(1, cores // workers)) as pool:
            suspects = yield from _feed(pool, waiting, 2 * workers)
        if not suspects:
            return
        # A crash takes every running job with it. Run alone, only the culprit crashes again.
        for job in suspects:
            with _pool(1, threads=cores) as pool:
                if (yield from _feed(pool, iter([job]), 1)):
                    yield job, _CRASHED


def _workers_on_card(device: str) -> int | None:
    """How many workers the graphics card has memory for, or None if they use no card."""
    from bonequant.api.segmenting import needing_torch

    with needing_torch():
        from bonequant.segmentation.devices import free_card_bytes
    free = free_card_bytes(device)
    return None if free is None else max(1, int(free / _CARD_NEEDS))


def _voxels(job: Job) -> int:
    with suppress(InputError):  # its own job reports a damaged header
        if job.case.scan and not job.case.voxels:
            return prod(read_grid(job.case.scan).shape)
    return job.case.voxels


@contextmanager
def _pool(workers: int, *, threads: int) -> Iterator[Executor]:
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    from joblib.externals.loky import ProcessPoolExecutor

    limits = dict.fromkeys(_THREAD_LIMITS, str(threads))
    pool = ProcessPoolExecutor(workers, initializer=_end_with, initargs=(os.getpid(),), env=limits)
    # loky renews a worker whose memory has grown, as a large scan makes it. No case is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """Stop this worker when the run is killed, rather than leave it working unseen."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl+C, the run itself stops its workers
    threading.Thread(target=watch, daemon=True).start()


def _feed(
    executor: Executor,
    waiting: Iterator[Job],
    at_once: int,
    outcome: Callable[[Future[Outcome]], Outcome] = Future.result,
) -> Generator[tuple[Job, Outcome] | None, None, list[Job]]:
    """Keep `at_once` jobs under way. If the pool breaks, return those that were."""
    running: dict[Future[Outcome], Job] = {}
    while True:
        for job in islice(waiting, at_once - len(running)):
            try:
                running[executor.submit(run_job, job)] = job
            except BrokenProcessPool:
                return [*running.values(), job]
        if not running:
            return []
        yield None
        for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
            try:
                result = outcome(future)
            except BrokenProcessPool:
                return list(running.values())
            yield running.pop(future), result


def _on_cluster(jobs: list[Job], address: str) -> Finished:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise MissingPackage("A cluster needs Dask: pip install 'bonequant[cluster]'.") from error

    def outcome(future: Future[Outcome]) -> Outcome:
        try:
            return future.result()
        except KilledWorker:  # Dask has already tried it on several workers
            return _CRASHED
        except (CancelledError, OSError) as error:
            raise BoneQuantError(
                f"The cluster at {address} is gone. Run again to resume."
            ) from error

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{address}'. Give its address as tcp://HOST:PORT."
        ) from error
    with client:
        yield from _feed(client.get_executor(pure=False), iter(jobs), _QUEUED_ON_CLUSTER, outcome)
