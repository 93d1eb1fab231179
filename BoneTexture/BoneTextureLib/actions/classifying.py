"""Applying a model to a table or to a scan."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bonequant.settings.case import Case
from bonequant.settings.training import CohortSettings
from bonequant.settings.units import Units
from bonequant_slicer.freshness import made_from
from bonequant_slicer.tables import add_table
from bonequant_slicer.tasks import Task
from bonequant_slicer.watching import watching
from bonequant_slicer.worker import call
from BoneTextureLib.actions.derived import REGIONS
from BoneTextureLib.actions.measuring import analyse
from BoneTextureLib.actions.request import Request
from BoneTextureLib.actions.showing import show_prediction
from BoneTextureLib.actions.tables import table_argument

CAVEATS, APPLIED = "BoneQuant.Caveats", "BoneQuant.Applied"
FEATURES, DRIVERS = "BoneQuantFeatures", "BoneQuantDrivers"


def describe_model(model: str | Path) -> Task[dict[str, Any]]:
    """A model's inputs, protocol and validation figures."""
    return (yield from call("api.modelling.describe_model", model))


def classify(
    table: Any = None,
    *,
    model: str | Path,
    clinical: Any = None,
    values: Mapping[str, Any] | None = None,
    settings: CohortSettings | None = None,
) -> Task[Any]:
    """Apply a model to a table node or file, and give a table node of predictions.

    Clinical inputs come from the table `clinical`, or for one person from `values`.
    """
    asked = _predict(model, table_argument(table), table_argument(clinical), values, settings)
    found = yield from watching(asked, table, clinical)
    node = _land(found, model, values)
    made_from(node, table, clinical)
    return node


def classify_scan(
    scan: Any,
    regions: Any = None,
    *,
    model: str | Path,
    values: Mapping[str, Any] | None = None,
    units: Units | str | None = None,
    case: Case | None = None,
    settings: CohortSettings | None = None,
    show: bool = False,
) -> Task[Any]:
    """Measure a scan by a model's own protocol, and give a table node of predictions.

    Without `regions`, the protocol's U-Net segments the scan. The features and the measured
    parts are added to the scene too, for checking. `show` puts them into the views.
    """
    protocol = yield from call("api.modelling.protocol_of", model)
    request = Request(scan, regions, protocol, units, case or Case(), (), True)

    def both() -> Task[Any]:
        measured = yield from analyse(request, show)
        return measured, (yield from _predict(model, measured.table, None, values, settings))

    measured, found = yield from request.watched(both())
    features = measured.land(picture="classified")
    node = _land(found, model, values)
    node.SetNodeReferenceID(FEATURES, features.GetID())
    made_from(node, features, scan, features.GetNodeReference(REGIONS))
    if show:
        show_prediction(node, features)
    return node


def _predict(
    model: str | Path,
    table: Any,
    clinical: Any,
    values: Mapping[str, Any] | None,
    settings: CohortSettings | None,
) -> Task[dict[str, Any]]:
    return call(
        "worker.jobs.classify",
        model,
        table,
        clinical=clinical,
        values=dict(values) if values else None,
        settings=settings or CohortSettings(),
    )


def _land(found: dict[str, Any], model: str | Path, values: Mapping[str, Any] | None) -> Any:
    name = Path(model).stem
    node = add_table(found["table"], f"{name} predictions")
    node.SetAttribute(CAVEATS, json.dumps(found["caveats"]))
    applied = {"model": str(model), "values": dict(values) if values else None}
    node.SetAttribute(APPLIED, json.dumps(applied, default=str))
    if found["drivers"]:
        node.SetNodeReferenceID(DRIVERS, add_table(found["drivers"], f"{name} drivers").GetID())
    return node
