"""Finding the cases in a folder of scans and DICOM studies."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bonequant.batch.cases import PlannedCase
from bonequant.batch.folder import is_batch_folder
from bonequant.batch.pairing import case_name, is_segmentation, pair
from bonequant.io.formats import is_volume
from bonequant.io.stacks import is_stack
from bonequant.settings.errors import InputError
from bonequant.settings.progress import Progress

_NEVER_DICOM = (".csv", ".tsv", ".xlsx", ".txt", ".json", ".toml", ".raw", ".zraw", ".html", ".png")
_SLICES = (".tif", ".tiff", ".bmp")


def discover(root: Path, rule: str, progress: Progress) -> list[PlannedCase]:
    volumes: list[Path] = []
    branches: dict[str, list[str]] = defaultdict(list)  # possible DICOM files, by top folder
    pictures: set[Path] = set()
    for path in _walk(root):
        if is_volume(path):
            volumes.append(path)
        elif path.suffix.lower() in _SLICES:
            pictures.add(path.parent)
        elif path.suffix.lower() not in _NEVER_DICOM:
            branches[next(iter(path.parent.relative_to(root).parts), "")].append(str(path))
    volumes += sorted(filter(is_stack, pictures))
    masks = [path for path in volumes if is_segmentation(path, root)]
    scans = sorted(set(volumes).difference(masks))
    placed = [(PlannedCase(name=case_name(path, root), scan=path), path) for path in scans]
    studies = _studies(root, branches, rule, progress) if branches else []
    placed += _placed_studies(studies, root)
    cases = [case for case, _ in placed]
    cases += [_orphan(mask, root) for mask in pair(placed, masks, root)]
    for case in cases:  # a file that was made from a study may be named after its patient
        case.private = bool(studies)
    return cases


def _walk(root: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(root, followlinks=True):
        here = Path(folder)
        below[:] = sorted(name for name in below if _worth_entering(here / name))
        yield from (here / name for name in sorted(names) if not name.startswith("."))


def _worth_entering(folder: Path) -> bool:
    loops = folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve())
    return not (folder.name.startswith(".") or loops or is_batch_folder(folder))


def _studies(
    root: Path, branches: dict[str, list[str]], rule: str, progress: Progress
) -> list[PlannedCase]:
    """One case for each study. Headers are read a top folder at a time, to bound the memory."""
    found: dict[str, PlannedCase] = {}
    spread: dict[str, list[str]] = defaultdict(list)
    for done, (branch, files) in enumerate(branches.items()):
        reported = _reporting(files, progress, done / len(branches))
        for case in _read_studies(reported, rule, root / branch):
            found[case.study] = case
            spread[case.study].append(branch)
    for study, tops in spread.items():
        if len(tops) > 1:
            reported = _reporting([file for top in tops for file in branches[top]], progress, 1)
            found[study] = next(c for c in _read_studies(reported, rule, root) if c.study == study)
    return list(found.values())


def _reporting(files: list[str], progress: Progress, done: float) -> Iterator[Path]:
    for number, file in enumerate(files):
        if number % 100 == 0:
            progress(done, "Reading DICOM headers")
        yield Path(file)


def _read_studies(files: Iterator[Path], rule: str, branch: Path) -> Iterator[PlannedCase]:
    from bonequant.io.dicom_series import choose_series, find_series

    studies = defaultdict(list)
    try:
        for series in find_series(files):
            studies[series.study or series.uid].append(series)
    except InputError as error:
        yield PlannedCase(name="", scan=branch, problem=str(error), study=str(branch))
    for volumes in studies.values():
        folders = {frame.path.parent for series in volumes for frame in series.frames}
        case = PlannedCase(name="", scan=Path(os.path.commonpath(list(folders))))
        case.take_patient(volumes[0])
        try:
            case.take_series(choose_series(volumes, rule))
        except InputError as error:
            case.problem = str(error)
        yield case


def _placed_studies(studies: list[PlannedCase], root: Path) -> Iterator[tuple[PlannedCase, Path]]:
    """Each study, and for pairing it the highest folder that holds no other one."""
    holds: dict[Path, int] = defaultdict(int)
    lines = []
    for case in studies:
        parts = Path(case.scan or root).relative_to(root).parts
        lines.append([root.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)])
        for folder in lines[-1]:
            holds[folder] += 1
    for case, line in zip(studies, lines, strict=True):
        own = [folder for folder in line[1:] or line if holds[folder] == 1]
        if not own and case.files:  # in a folder of several studies, a file stands for its series
            case.scan = Path(case.files[0])
        yield case, own[0] if own else Path(case.scan or root)


def _orphan(mask: Path, root: Path) -> PlannedCase:
    problem = "This segmentation has no scan of the same name. Pair it in a manifest."
    name = mask.relative_to(root).as_posix()
    return PlannedCase(name=name, scan=None, regions=mask, problem=problem)
