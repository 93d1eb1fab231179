"""The pieces of bone that become the rows of a feature table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bonequant.image import Array, Box, Image
from bonequant.names import Name
from bonequant.settings.markups import Markup

LEFT_OUT = "Left out on request"
NO_BOX: Box = (slice(0, 0),) * 3


@dataclass(eq=False, kw_only=True)
class Part:
    """The voxels of `scan.array[box]` where `labels == label`.

    `labels` may be a view of a whole label layer, so that measuring copies nothing.
    A part with no voxels still gets a row, whose note gives the reason.
    """

    region: str
    side: str = ""
    part: str = "whole"
    box: Box = NO_BOX
    labels: Array = field(default_factory=lambda: np.zeros((0, 0, 0), np.uint8))
    label: int = 1
    values: dict[str, float] = field(default_factory=dict)  # further columns; NaN is empty
    notes: list[str] = field(default_factory=list)
    cut: bool = False  # whether the scan's edge cuts it
    metal: bool = False
    misplaced: bool = False  # whether the scan shows no bone there
    derived: bool = True  # false for a segment as the user gave it
    # Grey values and mask to take texture from, where a study prescribes its own sampling.
    texture_sample: tuple[Array, Array] | None = None

    @property
    def name(self) -> Name:
        return Name(self.region, self.side, self.part)

    @property
    def mask(self) -> Array:
        return self.labels == self.label

    def derive(self, part: str, mask: Array | None, box: Box | None = None) -> "Part":
        """Another part of the same region: `mask` over `box` (by default this one's), or empty."""
        child = Part(region=self.region, side=self.side, part=part)
        if mask is not None:
            child.box, child.labels = box or self.box, mask.view(np.uint8)
        return child


@dataclass(eq=False)
class Anatomy:
    """What is known of one scan. Each step of a protocol adds to it."""

    parts: list[Part]
    markups: list[Markup] = field(default_factory=list)
    volumes: list[Image] = field(default_factory=list)  # such as thickness maps
    femora: dict[str, Any] = field(default_factory=dict)  # the fitted geometry, by side
    wants_volumes: bool = True  # a step may save their memory when nobody will see them
