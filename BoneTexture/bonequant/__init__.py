"""BoneQuant's engine: from a bone scan to segments, features and predictions.

Names are exported lazily, so that importing the package loads nothing heavy. Slicer imports
it for the settings alone, and measuring must work where torch is absent.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "settings.errors": ("BoneQuantError", "Cancelled", "InputError", "MissingPackage"),
    "settings.units": ("Calibration", "Units"),
    "image": ("Grid", "Image"),
    "regions": ("Regions",),
    "api.files": (
        "read_image",
        "read_regions",
        "read_table",
        "write_image",
        "write_regions",
        "write_table",
    ),
    "settings.calibrating": ("read_calibration",),
    "settings.case": ("Case",),
    "settings.column_plan": ("ColumnChoice", "read_plan"),
    "settings.markups": ("Landmark", "OrientedBox"),
    "settings.protocol": ("Protocol", "load_protocol"),
    "settings.texture": ("TextureSettings",),
    "settings.training": ("CohortSettings", "TrainingSettings"),
    "settings.batch": ("BatchSettings",),
    "settings.maps": ("MapSettings",),
    "settings.scanco": ("ScancoCalibration",),
    "settings.segmenter_training": ("SegmenterTraining",),
    "settings.stats": ("StatisticsSettings",),
    "settings.sweep": ("SweepSettings", "parse_setting"),
    "api.batches": (
        "plan_batch",
        "run_batch",
        "batch_cases",
        "open_case",
        "review_case",
        "save_correction",
    ),
    "api.calibrating": ("calibrate_phantom", "calibrate_tissues", "write_calibration"),
    "api.correcting": ("select_bone", "split_bone"),
    "api.columns": ("plan_columns",),
    "api.geometry": ("femur_geometry",),
    "api.maps": ("texture_map", "estimate_map"),
    "api.reporting": ("case_report", "batch_report", "model_report"),
    "api.statistics": ("study_statistics",),
    "api.measuring": ("measure", "analyse"),
    "api.simulating": ("simulate", "simulate_cohort"),
    "api.segmenting": ("segment", "train_segmenter"),
    "api.modelling": ("train", "load_model", "predict", "describe_model", "explain"),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'bonequant' has no attribute {name!r}")
    return getattr(import_module(f"bonequant.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
