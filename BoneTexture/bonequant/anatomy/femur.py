"""Proximal femur geometry: the neck-shaft angle and the two neck axis lengths."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage

from bonequant.anatomy import femur_shape
from bonequant.anatomy.femur_shape import Head
from bonequant.anatomy.marks import landmark, mark_name, placed_points
from bonequant.anatomy.masks import wholes
from bonequant.anatomy.solid import NotFound, Solid
from bonequant.anatomy.vectors import Line, angle_deg, unit
from bonequant.image import Array, Grid, Image
from bonequant.parts import Anatomy, Part
from bonequant.settings.case import Case
from bonequant.settings.hip import FemurSettings
from bonequant.settings.markups import Markup
from bonequant.settings.progress import Progress, silent

HEAD, NECK, SHAFT = "femur_head_centre", "femur_neck_axis", "femur_shaft_axis"
COLUMNS = ("neck_shaft_angle_deg", "fnal_a_mm", "fnal_b_mm", "head_radius_mm", "shaft_seen_mm")
SHORT_SHAFT_MM = 60.0


@dataclass
class Geometry:
    """What was found of one femur. The rest is None, with the reason in `notes`."""

    head: Head | None = None
    neck: Line | None = None  # from the head towards the trochanters
    neck_ends: Array | None = None  # the head's far surface and the lateral cortex
    shaft_ends: Array | None = None  # upper and lower
    notes: list[str] = field(default_factory=list)

    def values(self) -> dict[str, float]:
        values = dict.fromkeys(COLUMNS, np.nan)
        if self.head:
            values["head_radius_mm"] = self.head.radius
        if self.head and self.neck and self.neck_ends is not None:
            far, cortex = self.neck.along(self.neck_ends)
            values["fnal_a_mm"] = float(cortex - far)
            values["fnal_b_mm"] = float(cortex - self.neck.along(self.head.centre))
        if self.neck and self.shaft_ends is not None:
            down = self.shaft_ends[1] - self.shaft_ends[0]
            values["neck_shaft_angle_deg"] = angle_deg(-self.neck.direction, down)
            values["shaft_seen_mm"] = float(np.linalg.norm(down))
        return values

    def markups(self, side: str) -> list[Markup]:
        found = {
            HEAD: [self.head.centre] if self.head else None,
            NECK: self.neck_ends,
            SHAFT: self.shaft_ends,
        }
        return [landmark(mark_name(k, side), *at) for k, at in found.items() if at is not None]


def derive_femur(
    image: Image, anatomy: Anatomy, settings: FemurSettings, case: Case, progress: Progress = silent
) -> None:
    """Add each femur's geometry to its whole part, and its axes to the markups."""
    femora = wholes(anatomy, ["femur"])
    for number, femur in enumerate(femora):
        progress(number / len(femora), "Finding the femur's axes")
        geometry = find_geometry(image.grid, femur, settings, case)
        anatomy.femora[femur.side] = geometry
        femur.values |= geometry.values()
        femur.notes += geometry.notes
        anatomy.markups += geometry.markups(femur.side)


def find_geometry(scan: Grid, femur: Part, settings: FemurSettings, case: Case) -> Geometry:
    """Each markup of the user's replaces its automatic one, and what depends on it follows."""
    found = Geometry()
    centre, neck, shaft = (
        placed_points(case, mark_name(name, femur.side), count)
        for name, count in ((HEAD, 1), (NECK, 2), (SHAFT, 2))
    )
    if any(points is not None for points in (centre, neck, shaft)):
        found.notes.append("The geometry follows markups placed by hand")
    if not femur.labels.size:
        return found
    solid = _without_holes(Solid.of(femur, scan))
    try:
        head = (
            femur_shape.find_head(solid)
            if centre is None
            else femur_shape.head_around(solid, centre[0])
        )
    except NotFound as reason:
        found.notes.append(str(reason))
        return found
    found.head = head
    if head.in_view < 0.9:
        found.notes.append(f"Only {head.in_view:.0%} of the femoral head is in view")
    try:
        if neck is None:
            found.neck = femur_shape.find_neck(solid, head)
            cortex = femur_shape.lateral_cortex(solid, head, found.neck)
            found.neck_ends = np.array([found.neck.at(-head.radius), cortex])
        else:
            found.neck_ends = ends = _nearest_first(neck, head)
            found.neck = Line(ends[0], unit(ends[1] - ends[0]))
    except NotFound as reason:
        found.notes.append(str(reason))
    try:
        if shaft is None:
            shaft = np.array(femur_shape.find_shaft(solid, head, settings.least_shaft_mm))
            if (seen := np.linalg.norm(shaft[1] - shaft[0])) < SHORT_SHAFT_MM:
                found.notes.append(f"The angle rests on only {seen:.0f} mm of the curved shaft")
        found.shaft_ends = _nearest_first(shaft, head)
    except NotFound as reason:
        found.notes.append(str(reason))
    return found


def _nearest_first(ends: Array, head: Head) -> Array:
    return ends[np.argsort(np.linalg.norm(ends - head.centre, axis=1))]


def _without_holes(solid: Solid) -> Solid:
    """A segment made by thresholding has holes in its marrow, where rays would stop."""
    spaces, _ = ndimage.label(np.pad(~solid.mask, 1, constant_values=True))
    return replace(solid, mask=spaces[1:-1, 1:-1, 1:-1] != spaces[0, 0, 0])
