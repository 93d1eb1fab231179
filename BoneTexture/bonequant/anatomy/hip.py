"""The three trabecular boxes of the hip: one in the acetabular roof, two in the femoral head."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bonequant.anatomy import box_values
from bonequant.anatomy.boxes import bounding_box, box_grid, box_part
from bonequant.anatomy.cortex import find_interior
from bonequant.anatomy.femur import Geometry, find_geometry
from bonequant.anatomy.femur_shape import Head
from bonequant.anatomy.marks import has_boxes, mark_name, placed_box
from bonequant.anatomy.masks import mask_over, wholes
from bonequant.anatomy.pelvis import SIDES, Frame, pelvic_frame
from bonequant.anatomy.solid import NotFound, Solid
from bonequant.anatomy.vectors import across, as_point, even_directions, unit
from bonequant.image import Array, Grid, Image, grow
from bonequant.parts import Anatomy, Part
from bonequant.settings.case import Case
from bonequant.settings.errors import InputError
from bonequant.settings.hip import FemurSettings, HipBoxSettings
from bonequant.settings.markups import OrientedBox
from bonequant.settings.progress import Progress, silent
from bonequant.settings.trabecular import TrabecularSettings

BONE_OF_BOX = {"ar": "hip", "fhr_1": "femur", "fhr_2": "femur"}
# The main compressive group runs at about 160° to the shaft, and so 35° steeper than the neck.
GROUP_TILT = np.radians(35)
ROOF_MM = 8.0  # joint space and subchondral plate, between the head and the roof's box
IDEAL_OFFSET, LEAST_OFFSET = 0.4, 0.2  # of the head's boxes from its centre, in radii
SEARCH_MM = 12
ROOF_DRIFT_MM = 6  # sideways, forwards or backwards from above the head's centre
LEAST_TRABECULAR = 0.4  # of a box, for it to be placed
COST_PER_MM = 0.001  # a box moves 1 mm from its ideal place to gain this share of trabecular bone
COST_OUT_OF_VIEW = 0.02  # the share of trabecular bone that it is worth to stay wholly in the scan
LEAST_IN_VIEW = 0.5
PURE = 0.99
# Narrower than for a mean density: a small head has little room around a 24 mm box.
CORTEX = TrabecularSettings(margin_mm=1.5, clearance_mm=1.0, compact_range=(750.0, 900.0))


def derive_hip_boxes(
    image: Image,
    anatomy: Anatomy,
    settings: HipBoxSettings,
    case: Case,
    progress: Progress = silent,
) -> None:
    """Place and measure the boxes on every side that has a femur, a hip bone or a user's box."""
    if not (wholes(anatomy, ("femur", "hip")) or has_boxes(case)):
        raise InputError(
            "No segment is named femur or hip. Name them as in femur_left and hip_left, one of "
            "each for a side, or let the model 'hip' find them."
        )
    progress(0, "Finding the pelvic plane")
    frame = pelvic_frame(image.grid, anatomy, case)
    for number, side in enumerate((*SIDES, "")):
        progress(number / 3, "Placing the hip's boxes")
        bones = {bone.region: bone for bone in wholes(anatomy, ("femur", "hip"), side)}
        placed = {name: placed_box(case, mark_name(name, side)) for name in BONE_OF_BOX}
        femur = anatomy.femora.get(side, Geometry())
        if "femur" in bones and side not in anatomy.femora:  # the protocol has no [femur]
            femur = find_geometry(image.grid, bones["femur"], FemurSettings(), case)
        if femur.head:
            bones["femur"] = _with_full_head(image.grid, bones["femur"], femur.head)
        for name, region in BONE_OF_BOX.items():
            if not (bones or placed[name]):
                continue
            row = Part(region=region, side=side, part=name)
            row.values = dict.fromkeys((*box_values.COLUMNS, "trabecular_fraction"), np.nan)
            bone = bones.get(region)
            try:
                box = placed[name] or _place(image, row, bone, femur, frame, settings)
                _measure(image, row, bone, box, settings)
                row.notes += ["The box was placed by hand"] if placed[name] else frame.notes
                anatomy.markups.append(box)
            except NotFound as reason:
                row.notes.append(str(reason))
            anatomy.parts.append(row)


def _ideal_centre(row: Part, femur: Geometry, up: Array, height: float) -> Array:
    if not femur.head:
        raise NotFound("The box is placed from the femoral head, which was not found")
    centre, radius = femur.head.centre, femur.head.radius
    if row.part == "ar":
        return centre + (radius + ROOF_MM + height / 2) * up
    group = up if femur.shaft_ends is None else unit(femur.shaft_ends[0] - femur.shaft_ends[1])
    if femur.neck:
        outwards = -femur.neck.direction
        group = np.cos(GROUP_TILT) * outwards + np.sin(GROUP_TILT) * across(group, outwards)
    else:
        row.notes.append("Without the neck's axis, the compressive group is taken as upright")
    return centre + (1 if row.part == "fhr_2" else -1) * IDEAL_OFFSET * radius * group


def _place(
    image: Image,
    row: Part,
    bone: Part | None,
    femur: Geometry,
    frame: Frame,
    settings: HipBoxSettings,
) -> OrientedBox:
    """The box nearest to its ideal place that holds only trabecular bone, or the most of it."""
    if not (bone and bone.labels.size):
        raise NotFound(f"There is no segment {mark_name(row.region, row.side)}")
    left, back, up = map(as_point, frame.axes)
    ideal = _ideal_centre(row, femur, frame.axes[2], settings.size_mm[2])
    box = OrientedBox(
        name=mark_name(row.part, row.side),
        centre=as_point(ideal),
        size=settings.size_mm,
        axes=(left, back, up),
    )
    widths = np.rint(box.size).astype(int)
    room = replace(box, size=as_point(widths + 2 * SEARCH_MM))
    grid = box_grid(room, widths + 2 * SEARCH_MM)
    points = grid.to_world(np.moveaxis(np.indices(grid.shape), 0, -1))
    core = _core_near(image, bone, room)
    seen = core.in_scan(points)
    pure, in_view = (_box_means(each, widths) for each in (seen & (core.fill(points) > 0.5), seen))
    purity = pure / np.maximum(in_view, LEAST_IN_VIEW)
    moves = np.indices((2 * SEARCH_MM + 1,) * 3).reshape(3, -1).T - SEARCH_MM
    cost = COST_PER_MM * np.linalg.norm(moves, axis=1) + COST_OUT_OF_VIEW * (1 - in_view)
    if femur.head and row.region == "femur":
        # The purest place of a small head is its centre, where both boxes would coincide.
        offset = ideal - femur.head.centre
        along = (offset + moves @ frame.axes) @ unit(offset)
        cost[along < LEAST_OFFSET * femur.head.radius] = np.inf
    if row.part == "ar":  # the bone behind the socket is purer, but bears no weight
        cost[np.abs(moves[:, :2]).max(axis=1) > ROOF_DRIFT_MM] = np.inf
    best = (purity - cost).argmax()
    if purity[best] < LEAST_TRABECULAR:
        raise NotFound("Too little trabecular bone is in view at the box's place")
    return replace(box, centre=as_point(ideal + moves[best] @ frame.axes))


def _box_means(values: Array, widths: Array) -> Array:
    """The mean of `values` in a box at each place where it fits."""
    for axis, width in enumerate(widths.tolist()):
        values = sliding_window_view(values, width, axis).mean(axis=-1, dtype=np.float32)
    return values.ravel()


def _with_full_head(scan: Grid, femur: Part, head: Head) -> Part:
    """A segmenter can leave out the dense compressive group, and the boxes must not avoid it."""
    mask, grid = femur.mask, scan.crop(femur.box)
    reach = bounding_box(grid.to_index(head.centre + head.radius * even_directions(60)), mask.shape)
    points = grid.crop(reach).to_world(np.moveaxis(np.indices(mask[reach].shape), 0, -1))
    mask[reach] |= np.linalg.norm(points - head.centre, axis=-1) < 0.9 * head.radius
    return femur.derive(femur.part, mask)


def _core_near(image: Image, bone: Part, box: OrientedBox) -> Solid:
    """The bone inside its cortex, around a box."""
    crop = grow(box_part(image, box).box, 8 / image.grid.spacing, image.grid.shape)
    local, core = image.crop(crop), mask_over(bone, crop)
    if core.any():
        whole = tuple(slice(0, size) for size in core.shape)
        core = find_interior(local, bone.derive("whole", core, whole), CORTEX).core
    return Solid(core, local.grid, image.grid)


def _measure(
    image: Image, row: Part, bone: Part | None, box: OrientedBox, settings: HipBoxSettings
) -> None:
    voxels = box_part(image, box)
    row.box, row.labels, row.cut = voxels.box, voxels.labels, voxels.cut
    row.notes += voxels.notes
    if not row.labels.any():
        return
    if not bone:
        box_values.add_box_values(image, row, box, settings)
        row.notes.append("Without the bone's segment, the box is not checked for cortex")
        return
    centres = image.grid.crop(row.box).to_world(np.argwhere(row.mask))
    core = _core_near(image, bone, box)
    is_core = core.fill(centres) > 0.5
    trabecular = float(is_core.mean())
    outside = 1 - float(mask_over(bone, row.box)[row.mask].mean())
    row.values["trabecular_fraction"] = trabecular
    if trabecular < PURE:
        shares = {"cortex": 1 - trabecular - outside, "joint space or soft tissue": outside}
        taken = (f"{share:.0%} {what}" for what, share in shares.items() if share > (1 - PURE) / 2)
        row.notes.append(f"Left out of the box: {' and '.join(taken)}")
    kept = row.mask
    kept[kept] = is_core
    row.labels = kept.view(np.uint8)
    box_values.add_box_values(image, row, box, settings, core)
