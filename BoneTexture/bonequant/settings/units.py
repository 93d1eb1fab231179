"""What a scan's grey values mean."""

from dataclasses import dataclass
from enum import StrEnum
from math import isfinite

from bonequant.settings.errors import InputError


class Units(StrEnum):
    HU = "hu"
    MGHA = "mgha"
    ARBITRARY = "arbitrary"

    @property
    def label(self) -> str:
        return {"hu": "HU", "mgha": "mg HA/cm³", "arbitrary": "arbitrary units"}[self.value]


def units_label(units: str) -> str:
    """The label for what a table's `units` column holds."""
    return Units(units).label if units in list(Units) else "unknown units"


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The line from HU to density: mg/cm³ = slope × HU + intercept."""

    slope: float
    intercept: float
    method: str = "typed in"
    error: float | None = None  # root mean square residual of the fit, in mg/cm³
    kvp: float | None = None  # of the scan that it was fitted on, and the only one it holds for

    def __post_init__(self) -> None:
        if not (isfinite(self.slope) and isfinite(self.intercept)):
            raise InputError(f"A calibration needs numbers, not {self.slope}, {self.intercept}.")
        if not self.slope > 0:
            raise InputError(f"A calibration's slope must be above 0, not {self.slope!r}.")

    @property
    def summary(self) -> str:
        error = "" if self.error is None else f", error {self.error:.2g} mg/cm³"
        return f"{self.method}: {self.slope:.6g} × HU {self.intercept:+.6g}{error}"

    @classmethod
    def from_scanco(cls, *, mu_water: float, slope: float, intercept: float) -> "Calibration":
        """Convert Scanco's line, which maps attenuation in 1/cm to mg HA/cm³."""
        at_water = mu_water * slope
        return cls(slope=at_water / 1000, intercept=at_water + intercept, method="Scanco header")
