"""From the user's regions to the parts that a protocol measures."""

from dataclasses import replace
from pkgutil import resolve_name

from bonequant.image import Image
from bonequant.measuring.density import as_density
from bonequant.measuring.flags import flag_faults
from bonequant.measuring.placing import place_regions, touches_edge
from bonequant.measuring.plausibility import flag_misplaced, require_a_foot
from bonequant.measuring.units import in_hounsfield
from bonequant.names import KNOWN, parse_name
from bonequant.parts import LEFT_OUT, Anatomy, Part
from bonequant.regions import Regions
from bonequant.settings.case import Case
from bonequant.settings.errors import InputError
from bonequant.settings.markups import OrientedBox
from bonequant.settings.progress import Progress, span
from bonequant.settings.protocol import Protocol

# The step for each table of a protocol, in running order. Only those in use are imported.
STEPS = {
    "trabecular": "bonequant.anatomy.trabecular:derive_trabecular",
    "sites": "bonequant.anatomy.sites:derive_sites",
    "femur": "bonequant.anatomy.femur:derive_femur",
    "hip_boxes": "bonequant.anatomy.hip:derive_hip_boxes",
    "cartilage": "bonequant.anatomy.cartilage:derive_layers",
    "morphometry": "bonequant.morphometry.outcomes:derive_morphometry",
}


def derive_anatomy(
    image: Image,
    regions: Regions,
    protocol: Protocol,
    case: Case,
    progress: Progress,
    *,
    wants_volumes: bool,
) -> tuple[Image, Anatomy]:
    """The parts to measure, and the image that their boxes index."""
    progress(0, "Placing the regions")
    parts = place_regions(image, regions)
    require_a_foot(protocol, regions, parts)
    parts = _without_excluded(parts, case)
    if protocol.morphometry and parts:
        from bonequant.morphometry.bones import across_the_bone, choose_bones

        image = across_the_bone(image, parts)
        parts = choose_bones(parts, protocol.morphometry, case)
    flag_faults(image, parts)
    if in_hounsfield(image):
        flag_misplaced(image, parts, protocol.trabecular)
    if protocol.as_density:
        image = as_density(image, parts)

    anatomy = Anatomy(list(parts), wants_volumes=wants_volumes)
    steps = {key: name for key, name in STEPS.items() if getattr(protocol, key) is not None}
    for number, (key, name) in enumerate(steps.items()):
        share = span(progress, number / len(steps), (number + 1) / len(steps))
        resolve_name(name)(image, anatomy, getattr(protocol, key), case, share)
    boxes = _own_boxes(image, anatomy, case)
    flag_faults(image, boxes)
    anatomy.parts += boxes
    _pass_on_flags(image, anatomy.parts)
    return image, anatomy


def _without_excluded(parts: list[Part], case: Case) -> list[Part]:
    """Empty the excluded bones. Their rows stay, to say so."""
    for text in case.exclude:
        name = parse_name(text)
        if name.region not in KNOWN and all(part.region != name.region for part in parts):
            raise InputError(
                f"Cannot leave out '{text}': no segment has that name. "
                f"The segments are {', '.join(part.name.text for part in parts)}."
            )
        for number, part in enumerate(parts):
            if part.region == name.region and (not name.side or part.side in ("", name.side)):
                parts[number] = replace(part.derive(part.part, None), notes=[LEFT_OUT])
    return parts


def _own_boxes(image: Image, anatomy: Anatomy, case: Case) -> list[Part]:
    """The user's boxes that no step took for one of its own."""
    taken = {markup.name for markup in anatomy.markups}
    boxes = [m for m in case.markups if isinstance(m, OrientedBox) and m.name not in taken]
    if not boxes:
        return []
    from bonequant.anatomy.boxes import box_part

    return [box_part(image, box) for box in boxes]


def _pass_on_flags(image: Image, parts: list[Part]) -> None:
    """Metal spoils every part of its bone, and a cut bone's trabecular part is incomplete."""
    with_metal = {(part.region, part.side) for part in parts if part.metal}
    misplaced = {(part.region, part.side) for part in parts if part.misplaced}
    cut = {(part.region, part.side) for part in parts if part.cut and part.part == "whole"}
    for part in parts:
        bone = part.region, part.side
        part.metal, part.misplaced = bone in with_metal, bone in misplaced
        inherits = part.part == "trabecular" and bone in cut
        part.cut = part.cut or inherits or touches_edge(part, image.grid)
