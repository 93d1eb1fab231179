"""A grid of texture settings, and the labels that name its points in tables and models."""

import re
from dataclasses import dataclass, replace

from bonequant.settings.errors import InputError
from bonequant.settings.texture import Range, TextureSettings

MAX_SWEEP_SETTINGS = 10_000

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_LABEL = re.compile(
    rf"range=(?:({_NUMBER})\.\.({_NUMBER})|own({_NUMBER})%) levels=(\d+) distance=(\d+)"
)


@dataclass(frozen=True, kw_only=True)
class SweepSettings:
    """Every range × level count × distance. The default is the cartilage study's 168."""

    margins_percent: tuple[float, ...] = (2.0,)  # each gives one range from the region's values
    ranges: tuple[Range, ...] = tuple((0.0, float(top)) for top in range(300, 900, 100))
    ranges_for_median: float | None = None  # scales `ranges` by the tissue's median over this
    levels: tuple[int, ...] = (4, 8, 12, 16, 32, 64)
    distances: tuple[int, ...] = (1, 2, 3, 4)

    def __post_init__(self) -> None:
        ranges = len(self.margins_percent) + len(self.ranges)
        size = ranges * len(self.levels) * len(self.distances)
        if not 1 <= size <= MAX_SWEEP_SETTINGS:
            raise InputError(
                f"A sweep needs a range, a level count and a distance, and may hold up to "
                f"{MAX_SWEEP_SETTINGS:,} settings. This one holds {size:,}."
            )
        self.grid(TextureSettings())

    def grid(self, texture: TextureSettings) -> dict[str, TextureSettings]:
        """Each setting by its label. What the sweep does not vary comes from `texture`."""
        ranges: list[tuple[Range | None, float]] = [(None, m) for m in self.margins_percent]
        ranges += [(fixed, 0.0) for fixed in self.ranges]
        points = (
            _point(texture, fixed, margin, levels, distance)
            for fixed, margin in ranges
            for distance in self.distances
            for levels in self.levels
        )
        return {setting_label(point): point for point in points}


def setting_label(settings: TextureSettings) -> str:
    """Such as "range=0..300 levels=8 distance=1" or "range=own2% levels=8 distance=1"."""
    if settings.range:
        span = "..".join(_exact(end) for end in settings.range)
    else:
        span = f"own{_exact(settings.margin_percent)}%"
    return f"range={span} levels={settings.levels} distance={settings.distance}"


def parse_setting(label: str, texture: TextureSettings | None = None) -> TextureSettings:
    """The settings that measure, on their own, what the sweep's row `label` holds."""
    found = _LABEL.fullmatch(label.strip())
    if not found:
        raise InputError(
            f"{label!r} is not a sweep setting, such as 'range=0..300 levels=8 distance=1'."
        )
    low, high, margin, levels, distance = found.groups()
    fixed = (float(low), float(high)) if low else None
    base = texture or TextureSettings()
    return _point(base, fixed, float(margin or 0), int(levels), int(distance))


def _point(
    texture: TextureSettings, fixed: Range | None, margin: float, levels: int, distance: int
) -> TextureSettings:
    return replace(
        texture,
        range=fixed,
        margin_percent=margin,
        levels=levels,
        bin_width=None,
        distance=distance,
    )


def _exact(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
