"""How a cohort is run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bonequant.settings.errors import InputError
from bonequant.settings.scanco import ScancoCalibration
from bonequant.settings.units import Calibration, Units


@dataclass(frozen=True, kw_only=True)
class BatchSettings:
    protocol: str = ""  # a name or a file; if empty, the model's, or else the default measure
    segmenter: str = ""  # segments the cases that have no regions
    model: str = ""  # classifies the finished table
    sweep: bool = False  # add a row for each of a grid of texture settings
    already_trabecular: bool = False  # the regions were drawn without cortex
    series: str = "thinnest"  # or words of the kernel or description, or a series number
    units: Units | None = None  # of scans whose files do not state them
    voxel_mm: float | None = None  # of stacks of pictures
    labels: Path | None = None  # names the values of label maps
    calibration: Calibration | ScancoCalibration | None = None  # replaces each scan's own
    workers: int = 0  # 0 fits them to the cores and the free memory
    device: Literal["auto", "cpu", "cuda"] = "auto"  # for the segmenter
    scheduler: str = ""  # the address of a Dask scheduler, to run on its cluster

    def __post_init__(self) -> None:
        if self.workers < 0:
            raise InputError(f"'workers' must be 0 (automatic) or more, not {self.workers!r}.")
