"""Recording how a training table was measured, and holding other tables to it."""

import pandas as pd

from bonequant.classification.results import Measuring
from bonequant.cohort.meanings import distinct, some, text_of
from bonequant.settings.columns import CORRECTED
from bonequant.settings.errors import InputError
from bonequant.settings.units import units_label

_FLAGGED = {
    "kvp": "kVp",
    "voxel_mm": "voxel size",
    "kernel": "kernel",
    "contrast": "use of contrast",
    "spectral": "spectral reconstruction",
    "segmenter": "segmenter",
    "calibration": "calibration",
    "site": "site",
}
_MOST_KEPT = 50


def record_measuring(frame: pd.DataFrame) -> Measuring | None:
    def found(name: str) -> tuple[str, ...]:
        return tuple(distinct(text_of(frame, name))[:_MOST_KEPT])

    def only(name: str) -> str:
        return next(iter(found(name)), "")

    if not found("settings_id") and not found("units"):
        return None
    cut = text_of(frame, "cut_by_edge").str.get_dummies("|").mean()
    return Measuring(
        protocol=only("protocol"),
        settings=only("settings"),
        settings_id=only("settings_id"),
        units=only("units"),
        cut=tuple(cut.index[cut > 0.5]),
        **{name: found(name) for name in _FLAGGED},
    )


def require_same_measuring(measuring: Measuring | None, frame: pd.DataFrame) -> None:
    if measuring is None:
        return
    units, made_by = (distinct(text_of(frame, name)) for name in ("units", "settings_id"))
    if measuring.units and units and units != [measuring.units]:
        raise InputError(
            f"The model needs features in {units_label(measuring.units)}, and the table's units "
            f"are {units_label(units[0])}. Measure the scans again in the model's units."
        )
    if measuring.settings_id and made_by and made_by != [measuring.settings_id]:
        raise InputError(
            f"The table was measured with other settings (protocol "
            f"'{some(distinct(text_of(frame, 'protocol')))}', {made_by[0]}) than the model "
            f"('{measuring.protocol}', {measuring.settings_id}). Measure the scans again with the "
            "model's protocol, which `bonequant describe MODEL --save-protocol FILE` writes. "
            "If that is what you did, a step has been revised since: train the model again."
        )


def unlike_training(measuring: Measuring | None, facts: dict[str, str]) -> str:
    """Why a scan's values do not mean what the training scans' did, if that is so."""
    for name, kind in (
        ("spectral", f"a spectral series ({facts['spectral']})"),
        ("contrast", "enhanced by contrast"),
    ):
        if measuring and facts[name] and facts[name] not in getattr(measuring, name):
            return f"the scan is {kind}"
    return ""


def measuring_notes(
    measuring: Measuring | None, facts: dict[str, str], used: set[str]
) -> list[str]:
    """How one case differs from the training scans. `used` names the parts that the model reads."""
    if measuring is None:
        return []
    notes = [] if facts["settings_id"] else ["The table does not say how it was measured."]
    for name, label in _FLAGGED.items():
        seen = getattr(measuring, name)
        seen = tuple(value.removesuffix(CORRECTED) for value in seen)
        if (
            facts[name]
            and facts[name].removesuffix(CORRECTED) not in seen
            and (seen or name == "segmenter")
        ):
            notes.append(f"The {label} is {facts[name]}; in training: {some(seen, 3) or 'none'}.")
    if cut := sorted(used.intersection(facts["cut_by_edge"].split("|")) - set(measuring.cut)):
        notes.append(f"Cut by the scan's edge: {some(cut)}.")
    return notes


FACTS = (*_FLAGGED, "settings_id", "cut_by_edge", "metal", "misplaced")
