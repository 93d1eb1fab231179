"""The report on a batch."""

from pathlib import Path
from typing import Any

import pandas as pd

from bonequant.api.batches import batch_cases, open_case
from bonequant.api.files import read_table
from bonequant.batch.folder import BatchFolder
from bonequant.reports import outliers
from bonequant.reports.methods import facts_of, measuring_methods
from bonequant.reports.overlays import draw_overlay
from bonequant.reports.pages import write_page
from bonequant.reports.values import main_rows
from bonequant.settings.errors import InputError
from bonequant.settings.progress import Progress
from bonequant.settings.units import units_label

_MOST_CARDS = 300
_THUMBNAIL = 220


def write_batch_report(folder: Path, path: str | Path, progress: Progress) -> Path:
    cases = batch_cases(folder)
    status = cases["status"].value_counts()
    content: dict[str, Any] = {"cards": [], "outliers": 0}
    if ((cases["status"] == "measured") & (cases["decision"] != "rejected")).any():
        table = read_table(BatchFolder(folder).table("features"))
        rows = main_rows(table)
        ranked = outliers.rank_cases(rows)
        shown = list(ranked)[:_MOST_CARDS]
        for number, case in enumerate(shown):
            progress(number / len(shown), f"Drawing {case}")
            content["cards"].append(_card(folder, case, ranked[case]))
        content["outliers"] = sum(map(bool, ranked.values()))
        software = f"BoneQuant {BatchFolder(folder).description()['version']}"
        content["methods"] = measuring_methods(facts_of(table), software)
        content["summary"] = _summary(rows)
    return write_page(
        "batch.html",
        path,
        title=f"Batch {folder.resolve().name}",
        measured=status.get("measured", 0),
        waiting=status.get("waiting", 0),
        failures=cases.loc[cases["status"] == "failed", ["case", "reason"]],
        limit=outliers.LIMIT,
        **content,
    )


def _card(folder: Path, case: str, flags: list[str]) -> dict[str, Any]:
    try:
        image, regions = open_case(folder, case)
    except InputError:  # whose text may hold the path of a patient's folder
        return {"case": case, "overlay": None, "flags": [*flags, "Its files cannot be read now"]}
    flags = [*flags, *(regions.notes if regions else ())]
    return {"case": case, "overlay": draw_overlay(image, regions, _THUMBNAIL), "flags": flags}


def _summary(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows["voxels"] > 0].assign(units=lambda frame: frame["units"].map(units_label))
    parts = rows.groupby(["region", "part", "units"], sort=False)
    columns = {
        "Cases": parts["case"].nunique(),
        "Median volume (mm³)": parts["volume_mm3"].median(),
        "Lowest mean": parts["mean"].min(),
        "Median mean": parts["mean"].median(),
        "Highest mean": parts["mean"].max(),
    }
    return pd.DataFrame(columns).reset_index(names=["Region", "Part", "Units"])
