"""Applying published cut-offs, bone by bone."""

from dataclasses import asdict, fields
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from bonequant.classification.model import Accuracy, Rule, RuleModel
from bonequant.classification.provenance import unlike_training
from bonequant.cohort.meanings import by_meaning, find_column, flag_of, is_number, text_of
from bonequant.cohort.pivoting import is_feature_table, tidy
from bonequant.settings.errors import InputError
from bonequant.settings.protocol import Protocol, load_protocol
from bonequant.settings.units import units_label

_KVP_TOLERANCE = 0.5
TOO_CLOSE = "too close"


def apply_rules(model: RuleModel, table: pd.DataFrame) -> pd.DataFrame:
    """A row for every rule, case and side. A bone that cannot be judged has the reason instead."""
    if not is_feature_table(table) or model.feature not in table or table.empty:
        raise InputError(
            f"{model.name} needs a feature table with the columns case, region, part and "
            f"{model.feature}. Make one with the protocol {model.measuring.protocol}."
        )
    results = []
    for _, scan in _bones(model, table).groupby("scan", sort=False):
        ruled = scan[scan["region"].isin(model.regions)]
        for side in ruled["side"].unique() if len(ruled) else [""]:
            who = {name: scan[name].iloc[0] for name in ("case", "site", "visit")} | {"side": side}
            own = ruled[(ruled["side"] == side) & (ruled["part"] == model.part)]
            bones = {bone["region"]: bone for bone in own.to_dict("records")}
            for outcome in model.outcomes:
                rules = [rule for rule in model.rules if rule.outcome == outcome]
                results += [who | row for row in _judge(model, rules, bones)]
    result = pd.DataFrame(results)
    return result.drop(columns=[name for name in ("site", "visit") if (result[name] == "").all()])


def _bones(model: RuleModel, table: pd.DataFrame) -> pd.DataFrame:
    rows = tidy(table.reset_index(drop=True))
    rows = rows[(rows["slice"] == "") & (rows["setting"] == "")]
    texts = (
        "case",
        "site",
        "visit",
        "region",
        "side",
        "part",
        "units",
        "note",
        "settings",
        "contrast",
        "spectral",
    )
    bones = pd.DataFrame({name: text_of(rows, name) for name in texts})
    for name, wanted in (("value", model.feature), ("kvp", "kvp"), ("age", "age")):
        column = find_column(rows, wanted)
        bones[name] = np.nan if column is None else by_meaning(rows[column], {})
        if not is_number(bones[name]):
            raise InputError(f"The column '{column}' must hold numbers. Correct it.")
    bones = bones.assign(
        scan=rows["_scan"],
        cut=flag_of(rows, "cut_by_edge"),
        metal=flag_of(rows, "metal"),
        misplaced=flag_of(rows, "misplaced"),
    )
    # A screw is no part of the trabecular bone, yet it spoils it: any part's flag counts.
    flags = ["cut", "metal", "misplaced"]
    bones[flags] = bones.groupby(["scan", "region", "side"])[flags].transform("any")
    return bones


def _judge(model: RuleModel, rules: list[Rule], bones: dict[str, Any]) -> list[dict[str, Any]]:
    """The rules of one outcome, each with the count of bones that all of them give."""
    rows = []
    for rule in rules:
        bone = bones.get(rule.region)
        obstacle = _obstacle(model, bone)
        if rule.status == "failed" and not obstacle:
            obstacle = "the rule failed in its study, where it found no positive case"
        verdict, notes = "", [f"No verdict: {obstacle}."]
        if bone and not obstacle:
            verdict = "positive" if bone["value"] < rule.cutoff else "negative"
            verdict = TOO_CLOSE if abs(bone["value"] - rule.cutoff) < model.too_close else verdict
            notes = _cautions(model, bone)
        rows.append(
            {"outcome": rule.outcome, "region": rule.region, "probability": np.nan}
            | {"prediction": verdict, "summary": "", "value": bone["value"] if bone else np.nan}
            | {"cutoff": rule.cutoff, "status": rule.status}
            | _figures(rule.training, "")
            | _figures(rule.test, "test_")
            | {"source": model.source, "note": " ".join(notes).strip()}
        )
    verdicts = [row["prediction"] for row in rows if row["prediction"]]
    summary = f"{verdicts.count('positive')} of {len(verdicts)} bones below their cut-off"
    if close := verdicts.count(TOO_CLOSE):
        summary += f" ({close} too close to call)"
    return [row | {"summary": summary if verdicts else "no bone could be judged"} for row in rows]


def _obstacle(model: RuleModel, bone: dict[str, Any] | None) -> str:
    needed = model.measuring
    if bone is None:
        return (
            f"the table has no {model.part} part of this bone (use the protocol {needed.protocol})"
        )
    if needed.units and bone["units"].lower() != needed.units:
        return f"the scan is in {units_label(bone['units'])}, not {units_label(needed.units)}"
    if needed.kvp and all(abs(bone["kvp"] - float(kvp)) > _KVP_TOLERANCE for kvp in needed.kvp):
        return f"the scan is at {bone['kvp']:g} kVp, and the cut-offs at {' or '.join(needed.kvp)}"
    if unlike := unlike_training(needed, bone):
        return unlike
    if bone["settings"] and not _peeled_alike(bone["settings"], needed.protocol):
        return f"its cortex was removed by other settings than those of {needed.protocol}"
    if bone["misplaced"]:
        return "the segment does not look like a bone in this scan"
    if bone["metal"]:
        return "the bone holds metal"
    if bone["cut"]:
        return "the scan's edge cuts the bone"
    if np.isnan(bone["value"]):
        return f"the bone has no value ({bone['note'].rstrip('.') or 'no reason is given'})"
    return ""


@cache
def _peeled_alike(settings: str, protocol: str) -> bool:
    """Regions that were drawn without their cortex count too, as the study's own were."""
    ours = Protocol.from_json(settings).trabecular
    drawn = ours is None or ours.already_trabecular
    return drawn or not protocol or ours == load_protocol(protocol).trabecular


def _cautions(model: RuleModel, bone: dict[str, Any]) -> list[str]:
    notes = []
    if model.measuring.kvp and np.isnan(bone["kvp"]):
        notes.append(
            f"The kVp is unknown; the cut-offs hold at {' or '.join(model.measuring.kvp)}."
        )
    if bone["age"] < model.least_age:
        notes.append(f"The cut-offs come from people aged {model.least_age:g} and over.")
    return notes


def _figures(accuracy: Accuracy | None, prefix: str) -> dict[str, float]:
    values = asdict(accuracy) if accuracy else {field.name: np.nan for field in fields(Accuracy)}
    return {prefix + name: value for name, value in values.items()}
