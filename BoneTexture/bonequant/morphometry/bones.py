"""Which bones of an HR-pQCT scan are measured, and under what name."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import ndimage

from bonequant.anatomy.masks import mask_over
from bonequant.image import Array, Grid, Image, enclosing, within
from bonequant.jit import map_threads
from bonequant.parts import LEFT_OUT, NO_BOX, Part
from bonequant.settings.case import Case
from bonequant.settings.hrpqct import MorphometrySettings
from bonequant.words import name_words, spaced

_MAIN_BONES = ("radius", "tibia")
_COMPANIONS = ("ulna", "fibula")
_SIMILAR_SIZE = 0.75


def group_by_bone(parts: list[Part]) -> list[dict[str, Part]]:
    bones: dict[tuple[str, str], dict[str, Part]] = defaultdict(dict)
    for part in parts:
        bones[part.region, part.side][part.part] = part
    return list(bones.values())


def choose_bones(parts: list[Part], settings: MorphometrySettings, case: Case) -> list[Part]:
    """The parts of the main bone, or of all, each bone with a `whole` part.

    The main bone is a radius or tibia by name, or else the largest. It takes the site's name.
    """
    bones = [{"whole": bone.get("whole") or _join(bone)} | bone for bone in group_by_bone(parts)]
    size = {id(bone): max(int(np.count_nonzero(p.mask)) for p in bone.values()) for bone in bones}

    def rank(bone: dict[str, Part]) -> tuple[bool, bool, bool, int]:
        region = bone["whole"].region
        left_out = any(LEFT_OUT in part.notes for part in bone.values())
        is_named = region in _MAIN_BONES and (left_out or size[id(bone)] > 0)
        return is_named, size[id(bone)] > 0, region not in _COMPANIONS, size[id(bone)]

    main, *others = sorted(bones, key=rank, reverse=True)
    rivals = [
        other["whole"].region
        for other in others
        if rank(other)[:3] == rank(main)[:3] and size[id(other)] > _SIMILAR_SIZE * size[id(main)]
    ]
    region = main["whole"].region
    others_left_out = any(LEFT_OUT in part.notes for bone in others for part in bone.values())
    # An ulna is no distal radius, and nor is what remains once an unnamed bone is left out.
    is_site = region in _MAIN_BONES or not (region in _COMPANIONS or others_left_out)
    for part in main.values():
        if rivals and not settings.all_bones:
            part.notes.append(
                f"{name_words(part.region)} is taken as the main bone, but {spaced(rivals[0])} is "
                "nearly as large: name the right one radius or tibia"
            )
        if case.site and (is_site or region in case.site):
            part.region = case.site
        elif case.site:
            part.notes.append(
                f"It is not taken for the {spaced(case.site)}, which is not among the segments"
            )
    chosen = [main, *others] if settings.all_bones else [main]
    return [part for bone in chosen for part in bone.values()]


def across_the_bone(image: Image, parts: list[Part]) -> Image:
    """The scan with its slices across the bone, as areas and pores need. The parts turn with it.

    The bones run through a stack from end to end. Where that leaves a choice, the header decides.
    """
    box = enclosing([part.box for part in parts if part.labels.size]) or NO_BOX
    grid = image.grid
    through = [span.stop - span.start == size for span, size in zip(box, grid.shape, strict=True)]
    upright = np.abs(grid.affine[2, :3]) / grid.spacing
    along = max(range(3), key=lambda axis: (through[axis], upright[axis]))
    order = [along, *(axis for axis in range(3) if axis != along)]
    for part in parts:
        part.box, part.labels = (
            tuple(part.box[axis] for axis in order),
            part.labels.transpose(order),
        )
    array = image.array.transpose(order)
    return replace(image, array=array, grid=Grid(array.shape, grid.affine[:, [*order, 3]]))


def _join(bone: dict[str, Part]) -> Part:
    pieces = [part for part in bone.values() if part.labels.size]
    first = next(iter(bone.values()))
    if not {"cortical", "trabecular"} <= {piece.part for piece in pieces}:
        whole = first.derive("whole", None)
        whole.notes.append("The whole bone needs both its cortical and its trabecular segment")
        return whole
    box = enclosing([piece.box for piece in pieces])
    mask = np.zeros([extent.stop - extent.start for extent in box], bool)
    for piece in pieces:
        mask[within(piece.box, box)] |= piece.mask
    # What is erased from the inside of the cortex is still bone, and so trabecular.
    gaps = np.array(map_threads(_holes, list(mask)))
    if gaps.any():
        inner = bone["trabecular"]
        grown = mask_over(inner, box) | gaps
        inner.box, inner.labels, inner.label = box, grown.view(np.uint8), 1
    return first.derive("whole", mask | gaps, box)


def _holes(section: Array) -> Array:
    spaces, _ = ndimage.label(np.pad(~section, 1, constant_values=True))
    return ((spaces > 0) & (spaces != spaces[0, 0]))[1:-1, 1:-1]
