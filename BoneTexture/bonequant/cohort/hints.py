"""What a column's name suggests. No role follows from a name unless the values bear it out."""

import re
from typing import Literal

from bonequant.cohort.meanings import simple_name
from bonequant.io.tables import UNNAMED
from bonequant.quantities import split_unit

Site = Literal["neck", "hip", "spine", "lowest", "vertebra", "other", "unclear"]

_NUMBERED = "_?(id|no|nr|num|number|code|name)"
# In order of preference: a person's column beats that of a scan or a row.
_PERSON_NAMES = (
    "person",
    f"(person|patient|subject|participant|donor|animal)({_NUMBERED})?",
    f"(pat|pt|subj?){_NUMBERED}|id_(person|patient|subject)|mrn|seqn|pid|eid",
    f"id|name|(study|record){_NUMBERED}",
    f"case({_NUMBERED})?",
    rf"{UNNAMED}1|unnamed_0",
)
CASE_RANK = 4  # from here on, a name stands for a scan or a row
_OTHER_IDS = r"(.*_)?(id|uid|mrn|name|initials|accession)|id_.*|unnamed.*|index|row|no|nr|number"

_SCANNER = (
    r"kvp?|mas|voxel_(mm|size).*|(slice_thickness|pixel_spacing|tube_[a-z]+)(_.*)?|scanner.*"
    r"|manufacturer.*|vendor|(convolution_|recon\w*_)?kernel|segmenter|calibration"
)
_RECORDS = (
    r"(.*_)?diagnostics_.*|(.*_)?(voxels|glcm_pairs|margin_mm|island_mm3|bone_length_mm"
    r"|shaft_seen_mm|trabecular_fraction|slices)"
)
_DXA = r"z_?(score|wert)|(^|_)(tbs|de?xa|dxx|frax)|(?<!v)bm[dc]"
# Hip structural analysis and areas, which are computed from the DXA image.
_DXA_GEOMETRY = r"(csa|csmi|section_modulus|buckling_ratio|neck_width|cortical_thickness).*"

_SITES: dict[Site, str] = {
    "other": r"ward|troch|inter|shaft|radi|ulna|forearm|wrist|heel|calc|tbs|body|qus|qct|\bud\b",
    "spine": r"\bl ?1 ?(to )?l? ?4\b",
    "vertebra": r"\bl ?[1-5]|(?<=[a-z])l[1-5]",
    "neck": r"neck|\bfn",
    "hip": r"hip|\bth(t|\b)|total fem|fem\w* total",
    "lowest": r"\bmin|lowest|worst",
}
_SPINE = r"spine|lumbar|\bls(t|\b)"
_T_SCORE = r"(\b|neck|hip|spine|fn|th|ls|min|l[1-5])t ?(scores?|wert|value)\b"


def _words(name: str) -> str:
    """R writes `L spine BMD` as `L.spine.BMD`. Both give `l_spine_bmd`."""
    return "_".join(re.findall(r"[^\W_]+", simple_name(name)))


def person_rank(name: str) -> int | None:
    """How surely the name stands for a person, from 0 for the surest."""
    ranks = (n for n, pattern in enumerate(_PERSON_NAMES) if re.fullmatch(pattern, _words(name)))
    return next(ranks, None)


def names_a_person(name: str) -> bool:
    """Whether the column is a person's own id, unlike `id`, which may also count scans."""
    rank = person_rank(name)
    return rank is not None and rank < CASE_RANK - 1


def suggests_id(name: str) -> bool:
    return person_rank(name) is not None or bool(re.fullmatch(_OTHER_IDS, _words(name)))


def suggests_pair(name: str) -> bool:
    return _words(name) in ("pair", "pair_id", "pairid")


def suggests_scanner(name: str) -> bool:
    return bool(re.fullmatch(_SCANNER, _words(name)))


def suggests_record(name: str) -> bool:
    """Counts and diagnostics, which tell how a tool ran and nothing of the bone."""
    return bool(re.fullmatch(_RECORDS, _words(name)))


def suggests_date(name: str) -> bool:
    return bool(re.search(r"(^|_)(date|dob)(_|$)", _words(name)))


def suggests_dxa(name: str) -> bool:
    areal = split_unit(name)[1] == "g/cm²"
    return areal or t_score_site(name) is not None or bool(re.search(_DXA, _words(name)))


def suggests_dxa_geometry(name: str) -> bool:
    return bool(re.fullmatch(_DXA_GEOMETRY, _words(name)))


def t_score_site(name: str) -> Site | None:
    """Where a T-score was taken, or None if the name is not that of a T-score."""
    words = _words(name).replace("_", " ")
    sites = [site for site, pattern in _SITES.items() if re.search(pattern, words)]
    if re.search(_SPINE, words):
        sites.append("spine")
    if re.fullmatch(r"t( ?scores?)?", words):
        return "lowest" if words != "t" else None
    if re.search(_T_SCORE, words):
        return sites[0] if sites else "unclear"
    return sites[0] if sites and re.search(r"^t | t$", words) else None
