"""Names as a reader wants them: "Left calcaneus" for `calcaneus_left`. Standard library only."""

from bonequant.names import KNOWN, Name, parse_name
from bonequant.settings.columns import describe_column

_REGIONS = {"hip": "hip bone"}
_PARTS = {"site_33": "33% site"}
_PLACES = {
    ("hip", "ar"): "acetabular roof",
    ("femur", "fhr_1"): "femoral head, towards the neck",
    ("femur", "fhr_2"): "femoral head, towards the joint",
}
_OUTCOMES = {
    "neck_osteoporosis": "femoral neck osteoporosis",
    "neck_osteopenia_or_worse": "femoral neck osteopenia or worse",
}


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this keeps the capitals of "L1" or "GLCM"."""
    return text[:1].upper() + text[1:]


def spaced(name: str) -> str:
    return name.replace("_", " ")


def region_words(region: str) -> str:
    return _REGIONS.get(region, spaced(region))


def part_words(part: str) -> str:
    if part.startswith("layer_"):
        return f"layer at {part.removeprefix('layer_')}%"
    return _PARTS.get(part, spaced(part))


def name_words(name: Name | str) -> str:
    """A part or a segment, as in "Right tibia, distal third"."""
    region, side, part = parse_name(name) if isinstance(name, str) else name
    if (region, part) in _PLACES:
        return capitalised(f"{side} {_PLACES[region, part]}".strip())
    bone = f"{side} {region_words(region)}".strip()
    return capitalised(bone if part == "whole" else f"{bone}, {part_words(part)}")


def outcome_words(outcome: str) -> str:
    return _OUTCOMES.get(outcome, spaced(outcome))


def input_words(name: str) -> str:
    """A model's input, which is a clinical column or is named like `talus.trabecular.mean`."""
    region, *rest = name.split(".")
    if len(rest) < 2 or not (region in KNOWN or rest[0] in ("whole", "cortical", "trabecular")):
        return capitalised(spaced(name))
    label = describe_column(rest[-1]).label
    return f"{name_words(Name(region, '', rest[0]))}: {label}"
