"""Keeping a patient's identity out of everything that we write.

A name, an id or a birth date can be spelled in more ways than any search finds. So nothing is
searched for. Beside a scanner's files, a case is never named after a path, and a segment's name
keeps only the words that are known to be no one's name.
"""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from bonequant.io.formats import ending
from bonequant.names import KNOWN, parse_name
from bonequant.regions import Regions

FROM_SCANNER = {"source": "scanner"}  # in the header of an image from DICOM or Scanco files

_LOOKED_AT = 200  # entries of a folder
_ANATOMY = """
    acetabulum acetabular ankle arch atlas axis bone bones calcaneum capitate carpal cartilage
    cervical clavicle clavicula coccyx condyle cortex cortical cancellous costal cranium diaphysis
    disc elbow endosteal epiphysis femoral foot hamate hand head heel humerus iliac ilium ischium
    joint knee leg lumbar lunate malleolus mandible marrow maxilla meniscus metacarpal metaphysis
    mc mt neck pedicle pelvis periosteal phalanx pisiform plate plateau pubis rib sacrum scaphoid
    scapula sesamoid shaft shoulder skull spine sternum subchondral tarsal thoracic toe tooth
    trabecular trapezium trapezoid triquetrum trochanter vertebra vertebrae body wrist finger
    air aorta blood fat muscle water tissue soft cort trab
    left right lt rt medial lateral anterior posterior superior inferior proximal distal middle
    upper lower inner outer central first second third fourth fifth whole total of the and
    box control cyst defect fracture fractured graft healthy implant insert island label labels
    layer lesion lytic mask masks metal metastasis normal phantom reference region rod roi sample
    sclerotic screw seg segment segmentation sphere tumor tumour unnamed voi volume
"""
_SAFE_WORDS = {*_ANATOMY.split(), *(word for region in KNOWN for word in region.split("_"))}
_STAND_IN = re.compile(r"(?<![^\W_])x[0-9a-f]{3}(?![^\W_])")


def pseudonym(prefix: str, seed: str) -> str:
    """A stable name. `seed` must be too long to guess, as a DICOM UID is and an id is not."""
    return f"{prefix}-{hashlib.sha256(seed.encode()).hexdigest()[:10]}"


def is_pseudonym(name: str) -> bool:
    return bool(re.fullmatch(r"case-[0-9a-f]{10}", name))


def is_from_scanner(header: Mapping[str, str]) -> bool:
    return FROM_SCANNER.items() <= header.items()


def lies_beside_dicom(path: Path) -> bool:
    """Converters write into the DICOM folder, and name their file after the patient."""
    others = (at for at in islice(path.parent.iterdir(), _LOOKED_AT) if not ending(at))
    return any(map(_is_dicom, islice(filter(Path.is_file, others), 10)))


def _is_dicom(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM"
    except OSError:
        return False


def without_identity(regions: Regions, typed: Collection[str] = ()) -> Regions:
    """Segments are often named after their files, and files after the patient.

    Any word that is not anatomy gets a stand-in such as `x3f2`, which is the same in every case
    and too short to tell the word. Names that the user has `typed` for this run stay.
    """
    names: dict[str, str] = {}
    for name in regions.names:
        safe = name if name in typed or parse_name(name).region in KNOWN else _safe_name(name)
        tries = (safe if number == 1 else f"{safe}_{number}" for number in count(1))
        names.setdefault(name, next(text for text in tries if text not in names.values()))
    segments = tuple(replace(segment, name=names[segment.name]) for segment in regions.segments)
    return replace(regions, segments=segments)


def _safe_name(name: str) -> str:
    def replaced(found: re.Match[str]) -> str:
        word = found[0].casefold()
        if word in _SAFE_WORDS or (len(word) == 1 and word.isascii()):
            return found[0]
        # One small number counts something. Several may be a date.
        if word.isdigit() and len(word) <= 3 and len(re.findall(r"\d+", plain)) <= 2:
            return found[0]
        return found[0] if _STAND_IN.fullmatch(word) else f"x{pseudonym('', word)[1:4]}"

    plain = _STAND_IN.sub("", name)
    return re.sub(rf"{_STAND_IN.pattern}|\d+|[^\W\d_]+", replaced, name)
