"""Whether a segment looks like a bone in this scan, and whether the regions suit the protocol.

A mask that is flipped, shifted or made on another scan still gives numbers. But a bone's outline
follows its cortex, so almost everywhere along it the scan is much denser inside than outside.
"""

import numpy as np

from bonequant.image import Array, Image
from bonequant.jit import map_threads
from bonequant.names import CARTILAGES, KNOWN, METATARSALS, TARSALS
from bonequant.parts import Part
from bonequant.regions import Regions
from bonequant.settings.errors import InputError
from bonequant.settings.protocol import Protocol
from bonequant.settings.trabecular import TrabecularSettings

MISPLACED = "It does not look like a bone in this scan. Check that the segment is in its place"

_POINTS = 1_500  # of the outline, along each axis
_INSIDE_MM, _OUTSIDE_MM = (0.5, 1.5), (1.0, 2.0, 3.0)
_COARSE_MM = 1.5  # with larger voxels, those depths grow in proportion
_STEP_HU, _LEAST_CORTEX_HU = 100, 120
_LEAST_SHARE, _SURE_SHARE = 0.6, 0.85  # of the outline that shows such a step
_MARROW_SPREAD_HU, _MOST_OTHER_TISSUE = 250, 0.07
_LEAST_MEDIAN_HU = -200  # fatty marrow is near -100
_FINEST_MM = 0.15  # in finer scans, single trabeculae make steps everywhere
_LEAST_LABELS = 30


def flag_misplaced(image: Image, parts: list[Part], peeling: TrabecularSettings | None) -> None:
    """Mark the named bones that are none. `image` is in HU."""
    if image.grid.spacing.max() < _FINEST_MM:
        return

    def share(part: Part) -> float:
        values = image.array[part.box][part.mask]
        values = values[:: len(values) // _POINTS + 1]
        if (median := np.median(values)) < _LEAST_MEDIAN_HU:
            return 0.0
        # Where no cortex is to be peeled off, a region may be drawn inside its bone, clear of it.
        other_tissue = np.mean(np.abs(values - median) > _MARROW_SPREAD_HU)
        if (
            part.part == "whole"
            and not peeling
            and median > 0
            and other_tissue < _MOST_OTHER_TISSUE
        ):
            return max(_LEAST_SHARE, cortex_share(image, part))
        bare = part.part != "whole" or (peeling and peeling.already_trabecular)
        return 1.0 if bare else cortex_share(image, part)

    bones = [p for p in parts if p.region in KNOWN and p.region not in CARTILAGES and p.mask.any()]
    shares = np.array(map_threads(share, bones))
    # Where most bones are off, one that happens to fit a neighbour's cortex is off too.
    mostly_off = 2 * np.count_nonzero(shares < _LEAST_SHARE) > len(bones)
    for bone, own in zip(bones, shares, strict=True):
        bone.misplaced = bool(own < (_SURE_SHARE if mostly_off else _LEAST_SHARE))


def cortex_share(image: Image, part: Part) -> float:
    """The share of the outline at which the scan steps down outwards. 1 if none is in view."""
    mask, corner = np.pad(part.mask, 1), np.array([span.start - 1 for span in part.box])
    steps = []
    for axis, spacing in enumerate(image.grid.spacing):
        change = np.diff(mask.view(np.int8), axis=axis)
        flat = np.flatnonzero(change)
        flat = flat[:: len(flat) // _POINTS + 1]
        before = np.array(np.unravel_index(flat, change.shape)).T + corner
        outwards = -change.ravel()[flat].astype(float)
        border = before[:, axis] + 0.5
        seen = (border > 0) & (border < image.grid.shape[axis] - 1)
        line = image.array, before[seen], axis, outwards[seen] / min(spacing, _COARSE_MM)
        inside = np.max([_sample(*line, -mm) for mm in _INSIDE_MM], axis=0)
        outside = np.min([_sample(*line, mm) for mm in _OUTSIDE_MM], axis=0)
        steps.append((inside - outside > _STEP_HU) & (inside > _LEAST_CORTEX_HU))
    found = np.concatenate(steps)
    return float(found.mean()) if found.size else 1.0


def _sample(array: Array, before: Array, axis: int, per_mm: Array, mm: float) -> Array:
    """The values `mm` outside the borders that follow the voxels `before` along an axis."""
    index = before.copy()
    moved = np.rint(before[:, axis] + 0.5 + mm * per_mm + 1e-3 * np.sign(mm * per_mm))
    index[:, axis] = moved.clip(0, array.shape[axis] - 1)
    return array[tuple(index.T)].astype(float)


def require_unswapped(image: Image, regions: Regions) -> None:
    """A scan of 8 bits, or a bright crop, is a valid label map with hundreds of labels."""
    if len(regions.segments) < _LEAST_LABELS or image.array.dtype.kind == "f":
        return
    like_labels = image.array.min() >= 0 and image.array.max() < 256
    if like_labels and 2 * len(np.unique(image.array)) < len(regions.segments):
        raise InputError(
            f"The regions have {len(regions.segments)} values, and the scan has far fewer. "
            "Check that the two are not swapped."
        )


def require_a_foot(protocol: Protocol, regions: Regions, parts: list[Part]) -> None:
    """A tibia does not make a foot. In a knee, its sites would be taken at the wrong end."""
    found = {part.region for part in parts if part.labels.size}
    if protocol.segmenter != "foot" or found & {*TARSALS, *METATARSALS}:
        return
    if regions.segmenter.startswith("foot") or found & {"femur", "patella", "hip", *CARTILAGES}:
        raise InputError("No bone of the foot or ankle was found. Check that the scan shows one.")
