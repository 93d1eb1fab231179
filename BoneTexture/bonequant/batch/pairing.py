"""Telling segmentations from scans by their names, and pairing them."""

import re
from collections import defaultdict
from pathlib import Path

from bonequant.batch.cases import PlannedCase
from bonequant.io.formats import ending, stem

_MASK_WORD = re.compile(r"(seg|segmentation|label|labelmap|mask|msk|roi|contour)s?(tr|ts)?")
_SCAN_WORD = re.compile(r"(image|img|scan|volume|dicom|ct|mr|mri)s?(tr|ts)?")

Key = tuple[str, ...]


def is_segmentation(path: Path, root: Path) -> bool:
    """By its ending, a word such as "mask" in its name, or a folder such as "labels" above it."""
    *folders, name = _parts(path, root)
    words = _words(name) + [word for folder in folders for word in _words(folder)[-1:]]
    return ending(path) == "seg.nrrd" or any(map(_MASK_WORD.fullmatch, words))


def case_name(path: Path, root: Path) -> str:
    """The path below `root`, without parts that say nothing: p1/ct.nii.gz is p1."""
    parts = _parts(path, root)
    telling = [part for part in parts if not all(map(_SCAN_WORD.fullmatch, _words(part)))]
    kept = [
        part
        for index, part in enumerate(telling)
        if not any(set(_words(part)) <= set(_words(later)) for later in telling[index + 1 :])
    ]
    return "_".join(kept or parts or [root.name])


def pair(cases: list[tuple[PlannedCase, Path]], masks: list[Path], root: Path) -> list[Path]:
    """Give each case, known by its file or folder, its regions. Return the masks left over."""
    keys = {_key(place, root) for _, place in cases}
    by_key: dict[Key, list[Path]] = defaultdict(list)
    loose: dict[Path, list[Path]] = defaultdict(list)
    for mask in masks:
        (by_key[key] if (key := _key(mask, root)) in keys else loose[mask.parent]).append(mask)
    for folder in loose:
        if folder != root and is_segmentation(folder, root):
            by_key[_key(folder, root)].append(folder)
    neighbours: dict[Path, int] = defaultdict(int)
    for _, place in cases:
        neighbours[_home(place)] += 1

    used: set[Path] = set()
    for case, place in cases:
        found, how = by_key.get(_key(place, root), []), "same name"
        if not found and neighbours[_home(place)] == 1 and _home(place) != root:
            found, how = loose.get(_home(place), []), "same folder"
            if not found and place.is_dir():  # a study's folder, which may hold it further down
                found = [mask for at in loose if at.is_relative_to(place) for mask in loose[at]]
        if len(found) > 1:
            case.rivals = found
            names = ", ".join(path.name for path in found)
            case.problem = f"Several segmentations fit ({names}). Name the right one in a manifest."
        elif found:
            case.regions, case.pairing = found[0], "folder of masks" if found[0].is_dir() else how
        used.update(found)
    _refuse_shared([case for case, _ in cases])
    return [mask for mask in masks if mask not in used and mask.parent not in used]


def _refuse_shared(cases: list[PlannedCase]) -> None:
    claims = defaultdict(list)
    for case in cases:
        if case.regions:
            claims[case.regions].append(case)
    for path, claimants in claims.items():
        for case in claimants if len(claimants) > 1 else ():
            case.problem = f"{path.name} fits {len(claimants)} scans. Pair them in a manifest."


def _home(place: Path) -> Path:
    return place if place.is_dir() else place.parent


def _parts(path: Path, root: Path) -> list[str]:
    parts = list(path.relative_to(root).parts)
    return [*parts[:-1], stem(path)] if parts else []


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _key(path: Path, root: Path) -> Key:
    """The words that a scan and its segmentation share."""
    key: list[str] = []
    for part in _parts(path, root):
        words = _words(re.sub(r"(?<=\d)_0000$", "", part))  # nnU-Net's channel number
        words = [w for w in words if not (_MASK_WORD.fullmatch(w) or _SCAN_WORD.fullmatch(w))]
        key = words if words[: len(key)] == key else key + words
    return tuple(key)
