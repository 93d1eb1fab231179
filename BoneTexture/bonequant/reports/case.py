"""The report on one scan."""

from pathlib import Path
from typing import Any

import pandas as pd

from bonequant.api.measuring import Measurement
from bonequant.image import Image
from bonequant.regions import Regions
from bonequant.reports import values
from bonequant.reports.methods import facts_of, measuring_methods
from bonequant.reports.overlays import draw_overlay
from bonequant.reports.pages import write_page
from bonequant.settings.units import units_label
from bonequant.words import outcome_words

_RULE_COLUMNS = (
    "outcome",
    "side",
    "region",
    "value",
    "cutoff",
    "prediction",
    "status",
    "sensitivity",
    "specificity",
)


def write_case_report(
    image: Image,
    regions: Regions | None,
    result: Measurement,
    path: str | Path,
    *,
    model: Any = None,
    clinical: dict[str, Any] | None = None,
) -> Path:
    table = result.table
    rows, grey = values.main_rows(table), units_label(table["units"].iloc[0])
    shown = {"Segments": regions, "Derived parts": result.parts}
    verdict, predictions = _predict(model, table, clinical) if model else ([], None)
    return write_page(
        "case.html",
        path,
        title=f"Case {table['case'].iloc[0]}",
        verdict=verdict,
        predictions=predictions,
        flags=[*(regions.notes if regions else ()), *values.flags(rows)],
        overlays={k: draw_overlay(image, v) for k, v in shown.items() if v and v.segments},
        headline=values.headline(rows, grey),
        outcomes=values.outcomes(rows),
        features=values.all_features(rows, grey),
        methods=measuring_methods(facts_of(table)),
    )


def _predict(
    model: Any, table: pd.DataFrame, clinical: dict[str, Any] | None
) -> tuple[list[str], pd.DataFrame]:
    """The headline, and each rule or each input's effect."""
    from bonequant.api import modelling

    loaded = modelling.load_model(model)
    result = modelling.predict(loaded, table, values=clinical)
    *lines, _notice = modelling.summarise_predictions(loaded, result)  # the footer says it
    if "cutoff" in result:
        rules = result[list(_RULE_COLUMNS)].assign(outcome=result["outcome"].map(outcome_words))
        return [f"Model {loaded.name}", *lines], rules
    effects = modelling.explain(loaded, table, values=clinical)
    return [f"Model {loaded.name}", *lines], effects.iloc[:, 1:]
