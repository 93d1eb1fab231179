"""The feature table: a row for each part, with how it was made."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bonequant.features.describe import describe_part, describe_slices
from bonequant.image import Image
from bonequant.jit import map_threads, thread_count
from bonequant.measuring.plausibility import MISPLACED
from bonequant.parts import Part
from bonequant.settings.case import Case
from bonequant.settings.columns import FLAGS, IDENTITY, PROVENANCE
from bonequant.settings.progress import Progress
from bonequant.settings.protocol import Protocol
from bonequant.settings.texture import TextureSettings
from bonequant.settings.units import Units

Row = dict[str, Any]


def feature_table(
    image: Image,
    parts: list[Part],
    protocol: Protocol,
    case: Case,
    segmenter: str,
    progress: Progress,
) -> pd.DataFrame:
    rows: list[Row] = []
    scale = _sweep_scale(image, parts, protocol)
    at_once = 8 * thread_count()  # progress is reported, and a cancel noticed, between batches
    for start in range(0, len(parts), at_once):
        progress(start / len(parts), "Measuring density and texture")
        batch = parts[start : start + at_once]
        for found in map_threads(lambda part: _rows(image, part, protocol, scale), batch):
            rows += found
    # Each part's own row comes first, so that a reader sees them all before any slice.
    rows.sort(key=lambda row: "slice" in row or "setting" in row)
    shared = _about_the_case(image, case) | _provenance(image, protocol, segmenter)
    rows = [row | shared for row in rows]
    present = dict.fromkeys(column for row in rows for column in row)
    values = [column for column in present if column not in IDENTITY + FLAGS + PROVENANCE]
    identity = [column for column in IDENTITY if column in present]
    table = pd.DataFrame(rows, columns=[*identity, *values, *FLAGS, *PROVENANCE])
    if "slice" in present:
        table["slice"] = table["slice"].astype("Int64")
    if "setting" in present:
        table["setting"] = table["setting"].fillna("")
    return table


def _sweep_scale(image: Image, parts: list[Part], protocol: Protocol) -> float:
    """What a sweep's fixed ranges are multiplied by, since MRI has no scale of its own."""
    if not (protocol.sweep and protocol.sweep.ranges_for_median):
        return 1.0
    measured = [part for part in parts if part.derived and part.labels.size] or parts
    values = np.concatenate([image.array[part.box][part.mask] for part in measured])
    median = float(np.nanmedian(values)) if values.size else 0.0
    return median / protocol.sweep.ranges_for_median if median > 0 else 1.0


def _rows(image: Image, part: Part, protocol: Protocol, sweep_scale: float) -> list[Row]:
    textured = not protocol.texture_parts or part.part in protocol.texture_parts
    texture = _texture_for(image, protocol, textured)
    values, notes = describe_part(image, part, texture)
    if image.calibration and image.units is Units.HU:
        line = image.calibration
        values = values | {"density_mg_cm3": line.slope * values["mean"] + line.intercept}
    rows = [_row(part, values | part.values, notes)]
    if textured and texture.per_slice:
        for number, values, notes in describe_slices(image, part, texture):
            rows.append(_row(part, values, notes) | {"slice": number})
    if textured and protocol.sweep:
        from bonequant.features.sweep import sweep_part

        for label, values, notes in sweep_part(image, part, protocol.sweep, texture, sweep_scale):
            rows.append(_row(part, values, notes) | {"setting": label})
    return rows


def _texture_for(image: Image, protocol: Protocol, textured: bool) -> TextureSettings:
    texture = protocol.texture
    if protocol.uncalibrated_range and image.units is not Units.MGHA:
        texture = replace(texture, range=protocol.uncalibrated_range)
    if not textured:
        texture = replace(texture, families=tuple(f for f in texture.families if f == "intensity"))
    return texture


def _row(part: Part, values: dict[str, float], notes: list[str]) -> Row:
    explained = part.labels.size == 0 and part.notes
    remarks = [
        *part.notes,
        *([] if explained else notes),
        *(["Cut by the scan's edge"] if part.cut else []),
        *([MISPLACED] if part.misplaced else []),
        *(["Holds metal, which distorts its values"] if part.metal else []),
    ]
    note = "; ".join(dict.fromkeys(remark.rstrip(".") for remark in remarks))
    flags = {
        "cut_by_edge": bool(part.cut),
        "metal": bool(part.metal),
        "misplaced": part.misplaced,
        "note": note,
    }
    return part.name._asdict() | values | flags


def _about_the_case(image: Image, case: Case) -> Row:
    optional = {"site": case.site, "index_side": case.index_side}
    return {"case": case.name or image.name} | {key: v for key, v in optional.items() if v}


def _provenance(image: Image, protocol: Protocol, segmenter: str) -> Row:
    return {
        "protocol": protocol.name,
        "settings_id": protocol.settings_id,
        "units": image.units.value if image.units else "unknown",
        "kvp": float("nan") if image.kvp is None else float(image.kvp),
        "voxel_mm": " x ".join(f"{mm:.3g}" for mm in image.grid.spacing[::-1]),
        **{name: image.header.get(name, "") for name in ("kernel", "contrast", "spectral")},
        "segmenter": segmenter,
        "calibration": image.calibration.summary if image.calibration else "",
        "settings": protocol.to_json(),
    }
