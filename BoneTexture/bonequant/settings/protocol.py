"""A protocol: which parts to derive from the regions, and what to measure in them."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from bonequant.settings.cartilage import LayerSettings
from bonequant.settings.errors import InputError
from bonequant.settings.hip import FemurSettings, HipBoxSettings
from bonequant.settings.hrpqct import MorphometrySettings
from bonequant.settings.plain import changes, from_plain, to_plain
from bonequant.settings.presets import check_version, find_preset, read_settings
from bonequant.settings.sites import SiteSettings
from bonequant.settings.sweep import SweepSettings
from bonequant.settings.texture import TextureSettings
from bonequant.settings.trabecular import TrabecularSettings
from bonequant.settings.units import Units

FORMAT_VERSION = 1
_CHANGES_NO_VALUE = ("name", "description", "units", "segmenter")
# A step's revision rises when the same settings give other values. Those left out are at 1.
REVISIONS = {"hip_boxes": 2, "morphometry": 2}
_CARTILAGE_MEDIAN = (
    200.0  # at which the study's ranges, 0..300 to 0..800, fit from tightly to loosely
)


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str = "default"
    description: str = ""
    units: tuple[Units, ...] = ()  # those it accepts; any when empty
    segmenter: str = ""  # the model that makes its regions
    as_density: bool = False  # turn a calibrated scan into mg HA/cm³ before measuring
    uncalibrated_range: tuple[float, float] | None = None  # texture's range where HU must stay
    texture_parts: tuple[str, ...] = ()  # the parts that get texture; all when empty

    trabecular: TrabecularSettings | None = None
    sites: SiteSettings | None = None
    femur: FemurSettings | None = None
    hip_boxes: HipBoxSettings | None = None
    cartilage: LayerSettings | None = None
    morphometry: MorphometrySettings | None = None
    texture: TextureSettings = field(default_factory=TextureSettings)
    sweep: SweepSettings | None = None

    @property
    def settings_id(self) -> str:
        """A hash of the settings that change values.

        Only differences from the defaults count, so a setting added later keeps the id.
        The leading letter stops spreadsheets from reading it as a number.
        """
        exact = from_plain(Protocol, to_plain(self))  # 400 and 400.0 must hash alike
        kept = {key: v for key, v in changes(exact).items() if key not in _CHANGES_NO_VALUE}
        kept |= {f"{step} revision": number for step, number in REVISIONS.items() if step in kept}
        return "s" + hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()[:10]

    def adjusted(
        self,
        *,
        levels: int | None = None,
        range: tuple[float, float] | None = None,
        distance: int | None = None,
        sweep: bool = False,
        already_trabecular: bool = False,
    ) -> "Protocol":
        """A copy with the settings that users change most often."""
        changed = self
        if levels is not None:
            changed = replace(self, texture=replace(self.texture, levels=levels, bin_width=None))
        if range is not None:
            texture = replace(changed.texture, range=range)
            changed = replace(changed, texture=texture, uncalibrated_range=None)
        if distance is not None:
            changed = replace(changed, texture=replace(changed.texture, distance=distance))
        if sweep:
            usual = SweepSettings(ranges_for_median=_CARTILAGE_MEDIAN if self.cartilage else None)
            changed = replace(changed, sweep=self.sweep or usual)
        if already_trabecular:
            peeling = replace(self.trabecular or TrabecularSettings(), already_trabecular=True)
            changed = replace(changed, trabecular=peeling)
        return changed

    def to_json(self) -> str:
        stored = {"format_version": FORMAT_VERSION} | changes(replace(self, description=""))
        return json.dumps(stored, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Protocol":
        try:
            # Slicer's table files cannot hold a plain double quote, so the bridge widens it.
            stored = dict(json.loads(text.replace("\uff02", '"')))
        except (ValueError, TypeError) as error:
            raise InputError(f"The stored protocol is damaged: {error}.") from error
        check_version(stored.pop("format_version", None), FORMAT_VERSION, "The stored protocol")
        return from_plain(cls, stored)


def load_protocol(protocol: str | Path | Protocol | None = None) -> Protocol:
    """A built-in protocol by name, a TOML file, or with `None` the default measurement."""
    if isinstance(protocol, Protocol):
        return protocol
    if protocol in (None, "", Protocol.name):
        return Protocol()
    path = find_preset("protocols", str(protocol), "protocol")
    loaded = read_settings(Protocol, path, version=FORMAT_VERSION)
    return replace(loaded, name=path.stem) if loaded.name == Protocol.name else loaded
