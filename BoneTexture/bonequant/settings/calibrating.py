"""Calibration files."""

from pathlib import Path

from bonequant.settings.errors import InputError
from bonequant.settings.presets import read_settings
from bonequant.settings.units import Calibration

FORMAT_VERSION = 2


def read_calibration(path: str | Path) -> Calibration:
    if not Path(path).is_file():
        raise InputError(f"There is no calibration file {path}. `bonequant calibrate` writes one.")
    return read_settings(Calibration, Path(path), version=FORMAT_VERSION)
