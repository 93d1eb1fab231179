"""The feature table's columns: which are no features, and what people call the others."""

from dataclasses import dataclass, replace

from bonequant.settings.texture import IN_GREY_UNITS, IN_SQUARED_GREY_UNITS
from bonequant.settings.units import Units

# What a row is about. `site`, `index_side`, `slice` and `setting` appear only where used.
IDENTITY = ("case", "site", "index_side", "region", "side", "part", "slice", "setting")
FLAGS = ("cut_by_edge", "metal", "misplaced", "note")
# How the row was made.
PROVENANCE = (
    "protocol",
    "settings_id",
    "units",
    "kvp",
    "voxel_mm",
    "kernel",
    "contrast",
    "spectral",
    "segmenter",
    "calibration",
    "settings",
)
CORRECTED = ", corrected"  # follows the segmenter's name where its segments were edited


@dataclass(frozen=True)
class Column:
    label: str
    unit: str = ""
    decimals: int | None = None  # to show; None leaves that to the size of the values
    headline: bool = False  # a protocol's own outcome, which leads its result


_DENSITY = Units.MGHA.label
# Headline columns are listed in this order.
_CATALOGUE = {
    "neck_shaft_angle_deg": Column("Neck-shaft angle", "°", 1, headline=True),
    "fnal_a_mm": Column("Femoral neck axis length", "mm", 1, headline=True),
    "fnal_b_mm": Column("Axis length to the head's centre", "mm", 1, headline=True),
    "head_radius_mm": Column("Head radius", "mm", 1, headline=True),
    "tt_vbmd": Column("Total density", _DENSITY, 0, headline=True),
    "ct_vbmd": Column("Cortical density", _DENSITY, 0, headline=True),
    "tb_vbmd": Column("Trabecular density", _DENSITY, 0, headline=True),
    "ct_th_mm": Column("Cortical thickness", "mm", 2, headline=True),
    "ct_po": Column("Cortical porosity", "fraction", 3, headline=True),
    "bv_tv": Column("Trabecular bone volume", "fraction", 3, headline=True),
    "tb_n_per_mm": Column("Trabecular number", "1/mm", 2, headline=True),
    "tb_th_mm": Column("Trabecular thickness", "mm", 3, headline=True),
    "tb_sp_mm": Column("Trabecular separation", "mm", 3, headline=True),
    "tt_ar_mm2": Column("Total area", "mm²", 1, headline=True),
    "ct_ar_mm2": Column("Cortical area", "mm²", 1, headline=True),
    "tb_ar_mm2": Column("Trabecular area", "mm²", 1, headline=True),
    "thickness_mm": Column("Mean thickness", "mm", 2),
    "thickness_std_mm": Column("SD of the thickness", "mm", 2),
    "volume_mm3": Column("Volume", "mm³"),
    "std": Column("Standard deviation"),
    "min": Column("Minimum"),
    "max": Column("Maximum"),
    "p10": Column("10th percentile"),
    "p90": Column("90th percentile"),
    "iqr": Column("Interquartile range"),
    "rms": Column("Root mean square"),
    "density_mg_cm3": Column("Density", "mg/cm³", 0),
    "bvtv_apparent": Column("Apparent bone volume", "fraction", 2),
    "bvtv_fixed": Column("Bone volume at a fixed threshold", "fraction", 2),
    "margin_mm": Column("Margin under the outline", "mm", 1),
    "island_mm3": Column("Bone islands left out", "mm³", 0),
    "shaft_seen_mm": Column("Shaft in view", "mm", 0),
    "kvp": Column("Tube voltage", "kV", 0),
}
_UNIT_OF_ENDING = {"mm": "mm", "mm2": "mm²", "mm3": "mm³", "deg": "°"}
_WORDS = {"glcm": "GLCM", "glrlm": "GLRLM", "gv": "grey value", "abs": "absolute", "std": "SD"}


def describe_column(name: str, units: str | None = None) -> Column:
    """What a column is called and measured in. `units` is the scan's, as the table states it."""
    column = _CATALOGUE.get(name) or _from_name(name)
    if units not in (Units.HU, Units.MGHA):
        return column
    grey = Units(units).label
    if name == "mean":
        return Column("Mean attenuation" if units == Units.HU else "Mean density", grey, 0)
    if name in IN_SQUARED_GREY_UNITS:
        return replace(column, unit=f"({grey})²")
    return replace(column, unit=grey) if name in IN_GREY_UNITS else column


def headline_columns() -> list[str]:
    return [name for name, column in _CATALOGUE.items() if column.headline]


def _from_name(name: str) -> Column:
    words = name.split("_")
    unit = _UNIT_OF_ENDING[words.pop()] if words[1:] and words[-1] in _UNIT_OF_ENDING else ""
    label = " ".join(_WORDS.get(word, word) for word in words)
    return Column(label[:1].upper() + label[1:], "bits" if name.endswith("_entropy") else unit)
