"""Parting one label that covers the same bone of both limbs, as some segmenters give it."""

from dataclasses import replace

import numpy as np

from bonequant.image import Grid
from bonequant.names import CARTILAGES, KNOWN
from bonequant.parts import Part

_LEAST_APART_MM = 30  # between the two centres; the pieces of a broken bone lie closer
_CARTILAGES_APART_MM = 80  # the two plates of one knee are some 40 mm apart
_LEAST_SHARE = 0.2  # of the larger one's voxels; the scan may cut one limb
_NOTE = "One segment covered both sides, and was parted"


def parted_by_side(part: Part, scan: Grid) -> list[Part]:
    """The part as it is, or its right and its left bone."""
    if part.side or part.region not in KNOWN or not part.labels.size:
        return [part]
    grid = scan.crop(part.box)
    least = _CARTILAGES_APART_MM if part.region in CARTILAGES else _LEAST_APART_MM
    if np.ptp(grid.corners()[:, 0]) < least:
        return [part]
    from scipy import ndimage

    pieces, count = ndimage.label(part.mask, np.ones((3, 3, 3)))
    sizes = np.bincount(pieces.ravel())[1:]
    if count < 2:
        return [part]
    second, first = np.argsort(sizes)[-2:]
    centres = grid.to_world(ndimage.center_of_mass(pieces > 0, pieces, range(1, count + 1)))
    apart = np.abs(centres[first] - centres[second])
    # Two limbs lie beside each other, and the ends of a broken shaft one above the other.
    if sizes[second] < _LEAST_SHARE * sizes[first] or apart[0] < max(least, apart[2] / 2):
        return [part]
    is_left = np.r_[False, centres[:, 0] > centres[[first, second], 0].mean()]  # x points left
    halves = {"right": (pieces > 0) & ~is_left[pieces], "left": is_left[pieces]}
    parts = []
    for side, mask in halves.items():
        (tight,) = ndimage.find_objects(mask.view(np.uint8))
        box = tuple(
            slice(o.start + t.start, o.start + t.stop) for o, t in zip(part.box, tight, strict=True)
        )
        labels = mask[tight].view(np.uint8)
        notes = [*part.notes, _NOTE]
        parts.append(
            replace(part, side=side, box=box, labels=labels, label=1, notes=notes, values={})
        )
    return parts
