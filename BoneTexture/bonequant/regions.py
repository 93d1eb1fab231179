"""Named regions, stored as Slicer stores them. Needs only numpy, so that Slicer can load it."""

from collections.abc import Mapping
from dataclasses import dataclass

from bonequant.image import Array, Grid
from bonequant.settings.errors import InputError
from bonequant.settings.limits import MAX_REGIONS


@dataclass(frozen=True, eq=False)
class Layer:
    """Integer labels on a grid of their own. Regions that overlap lie in different layers."""

    labels: Array
    grid: Grid


@dataclass(frozen=True)
class Segment:
    name: str
    layer: int
    label: int


@dataclass(frozen=True, eq=False)
class Regions:
    layers: tuple[Layer, ...]
    segments: tuple[Segment, ...]
    segmenter: str = ""  # the model that made them, if any
    notes: tuple[str, ...] = ()  # what the user should check, such as unsure slices
    as_made: str = ""  # a stamp of the segments as the model left them, which shows later edits

    def __post_init__(self) -> None:
        if len(self.segments) > MAX_REGIONS:
            raise InputError(
                f"There are {len(self.segments):,} regions, more than the limit of "
                f"{MAX_REGIONS:,}. Check that this is a label map and not a scan."
            )

    @classmethod
    def from_labels(
        cls, labels: Array, grid: Grid, names: Mapping[int, str], segmenter: str = ""
    ) -> "Regions":
        """The regions of one label map, with a name for each value."""
        segments = tuple(Segment(name, 0, int(label)) for label, name in names.items())
        return cls((Layer(labels, grid),), segments, segmenter)

    @property
    def names(self) -> list[str]:
        return [segment.name for segment in self.segments]

    def mask(self, name: str) -> Array:
        """The voxels of the first segment called `name`, on its layer's grid."""
        if name not in self.names:
            raise InputError(f"There is no segment '{name}', only: {', '.join(self.names)}.")
        segment = self.segments[self.names.index(name)]
        return self.layers[segment.layer].labels == segment.label
