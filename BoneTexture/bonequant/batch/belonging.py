"""Keeping each saved segmentation with the scan that it was made on, whatever that is called now.

`segmentations/index.json` says which scan each file name stood for in the last run. A file whose
name now stands for another scan, or whose scan has another name, waits in `unmatched/` under its
scan's stamp, and comes back as soon as a run has that scan.
"""

from itertools import count
from pathlib import Path

from bonequant.batch.cases import PlannedCase
from bonequant.batch.folder import BatchFolder

_ENDING = ".seg.nrrd"


def follow_scans(
    folder: BatchFolder, cases: list[PlannedCase], earlier_scans: dict[str, str]
) -> list[str]:
    """Move the segmentations to where this run's cases look for them, and give notes.

    `earlier_scans` has each case's path in the last run, for a folder of format 1 has no index.
    """
    now = {folder.segmentation(case.name).name: case.stamp for case in cases if case.stamp}
    index = folder.index() or _index_from_paths(folder, cases, earlier_scans)
    waiting = folder.segmentations / "unmatched"
    displaced = []
    for name, stamp in index.items():
        path = folder.segmentations / name
        misplaced = now[name] != stamp if name in now else stamp in now.values()
        if misplaced and path.is_file():
            displaced.append(_park(path, waiting, stamp))
    folder.store_index(index | now)
    for case in cases:
        own = sorted(waiting.glob(f"{case.stamp}-*{_ENDING}")) if case.stamp else []
        corrections = [path for path in own if folder.made_from(path) is None]
        target = folder.segmentation(case.name)
        wanted = corrections or ([] if target.is_file() else own)
        if wanted and not folder.is_corrected(case.name):
            wanted[-1].replace(target)
    left = [path for path in displaced if path.is_file() and folder.made_from(path) is None]
    note = (
        f"Corrections whose scan has changed or gone: {len(left)}. They are not used, and are kept "
        "in segmentations/unmatched until a run has their scan again."
    )
    return [note] if left else []


def _park(path: Path, waiting: Path, stamp: str) -> Path:
    waiting.mkdir(exist_ok=True)
    taken = (n for n in count(1) if not any(waiting.glob(f"{stamp}-{n:03}-*")))
    return path.rename(waiting / f"{stamp}-{next(taken):03}-segments{_ENDING}")


def _index_from_paths(
    folder: BatchFolder, cases: list[PlannedCase], earlier_scans: dict[str, str]
) -> dict[str, str]:
    """A case is taken to be the scan at its earlier path, if only one case has that path."""
    at: dict[str, list[PlannedCase]] = {}
    for case in cases:
        at.setdefault(str(case.scan), []).append(case)
    found = {name: at.get(path, []) for name, path in earlier_scans.items()}
    return {folder.segmentation(n).name: own[0].stamp for n, own in found.items() if len(own) == 1}
