"""Whether a case has what its protocol is for, and what a reviewer should look at in it."""

from typing import Any

from bonequant.names import METATARSALS, TARSALS, Name
from bonequant.regions import Regions
from bonequant.settings.errors import InputError
from bonequant.settings.protocol import Protocol
from bonequant.words import name_words

# By a protocol's segmenter: what to call its bones, and those of which a case must have one.
_WANTED = {
    "foot": ("bone of the foot or ankle", (*TARSALS, *METATARSALS, "tibia", "fibula")),
    "hip": ("femur or hip bone", ("femur", "hip")),
}


def review_notes(table: Any, protocol: Protocol, regions: Regions) -> list[str]:
    """The remarks on a case's feature table. A case without the protocol's bones is refused.

    Segments that the user drew or named may be meant as they are, so those get only a remark.
    """
    notes = []
    if protocol.segmenter in _WANTED:
        what, wanted = _WANTED[protocol.segmenter]
        if not table.loc[table["voxels"] > 0, "region"].isin(wanted).any():
            if regions.segmenter:
                raise InputError(f"No {what} was found. Check that the scan shows one.")
            notes.append(f"No segment is named as a {what}.")
    wholes = table[table["part"] == "whole"].drop_duplicates(["region", "side"])
    lost = (wholes["voxels"] == 0) & wholes["note"].str.startswith("The segment")
    for remark, bones in (
        ("Holds metal", wholes["metal"]),
        ("Not like a bone", wholes["misplaced"]),
        ("Empty or outside the scan", lost),
    ):
        if bones.any():
            names = wholes.loc[bones, ["region", "side"]].itertuples(index=False)
            notes.append(f"{remark}: {', '.join(name_words(Name(*name)) for name in names)}.")
    return notes
