"""Segment names, as people and other tools spell them. Standard library only."""

import re
from typing import NamedTuple

TARSALS = (
    "talus",
    "calcaneus",
    "navicular",
    "cuboid",
    "medial_cuneiform",
    "intermediate_cuneiform",
    "lateral_cuneiform",
)
METATARSALS = tuple(f"metatarsal_{number}" for number in range(1, 6))
CARTILAGES = (
    "femoral_cartilage",
    "tibial_cartilage",
    "medial_tibial_cartilage",
    "lateral_tibial_cartilage",
    "patellar_cartilage",
)
KNOWN = (
    *TARSALS,
    *METATARSALS,
    *("tibia", "fibula", "femur", "hip", "radius", "ulna", "patella"),
    *CARTILAGES,
)

_LEFT = "left links linke linker gauche izquierdo izquierda sinistro sinistra sinister esquerdo 左"
_RIGHT = "right rechts rechte rechter droit droite derecho derecha destro destra dexter direito 右"
_SIDES = dict.fromkeys(_LEFT.split(), "left") | dict.fromkeys(_RIGHT.split(), "right")
_SHORT_SIDES = dict.fromkeys(("l", "lt", "li"), "left") | dict.fromkeys(("r", "rt", "re"), "right")
_PARTS = {
    "cortical": "cortical",
    "cortex": "cortical",
    "trabecular": "trabecular",
    "cancellous": "trabecular",
}
_ORDINALS = ("first 1st i", "second 2nd ii", "third 3rd iii", "fourth 4th iv", "fifth 5th v")
_WORDS = {word: str(n) for n, words in enumerate(_ORDINALS, 1) for word in words.split()} | {
    "calcaneum": "calcaneus",
    "middle": "intermediate",
    "med": "medial",
    "lat": "lateral",
    "mt": "metatarsal",
    "coxae": "hip",
    "coxal": "hip",
    "innominate": "hip",
}
_FILLERS = {"bone", "os", "of", "the"}
_REGION_OF_WORDS = {frozenset(region.split("_")): region for region in KNOWN} | {
    frozenset({"cuneiform", "1"}): "medial_cuneiform",
    frozenset({"cuneiform", "2"}): "intermediate_cuneiform",
    frozenset({"cuneiform", "3"}): "lateral_cuneiform",
    frozenset({"cartilage", "femur"}): "femoral_cartilage",
    frozenset({"cartilage", "tibia"}): "tibial_cartilage",
    frozenset({"cartilage", "patella"}): "patellar_cartilage",
}


class Name(NamedTuple):
    region: str
    side: str = ""
    part: str = "whole"

    @property
    def text(self) -> str:
        """The segment name, such as `calcaneus_left_trabecular`."""
        part = "" if self.part == "whole" else self.part
        return "_".join(word for word in (self.region, self.side, part) if word)


def parse_name(text: str) -> Name:
    """Split a segment's name into region, side and part. An unknown region keeps its spelling."""
    words = [word for word in re.split(r"[\s_,()]+", text) if word]
    side, rest = _take(words, _SIDES)
    part, rest = _take(rest, _PARTS)
    pieces = re.findall(r"\d(?:st|nd|rd|th)|[^\W\d_]+|\d+|[^\w\s.-]", " ".join(rest))
    known_side, pieces = (side, pieces) if side else _take(pieces, _SIDES | _SHORT_SIDES)
    key = frozenset(_WORDS.get(piece.lower(), piece.lower()) for piece in pieces) - _FILLERS
    if key in _REGION_OF_WORDS:
        return Name(_REGION_OF_WORDS[key], known_side, part or "whole")
    region = ("_".join(rest) or "bone") if side or part else text.strip()
    return Name(region or "unnamed", side, part or "whole")


def side_word(text: str) -> str:
    """Gives "left" or "right" for a word that means one of them, and else nothing."""
    return (_SIDES | _SHORT_SIDES).get(text.strip(" .").lower(), "")


def is_unnamed(region: str) -> bool:
    """Whether a segmenter only numbered this bone. `bone_3` is another bone in every scan."""
    return bool(re.fullmatch(r"bone_\d+( #\d+)?", region))


def _take(words: list[str], meanings: dict[str, str]) -> tuple[str, list[str]]:
    """The meaning of the one word that has one, and the other words."""
    found = [word for word in words if word.lower() in meanings]
    if len(found) != 1:
        return "", words
    return meanings[found[0].lower()], [word for word in words if word != found[0]]
