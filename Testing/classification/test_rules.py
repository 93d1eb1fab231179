import numpy as np
import pandas as pd
import pytest

import bonequant
from bonequant.api.modelling import describe_model, summarise_predictions
from bonequant.names import TARSALS


def foot(**changes):
    rows = {"case": "007", "region": TARSALS, "side": "left", "part": "trabecular", "mean": 270.0}
    facts = {"units": "hu", "kvp": 120.0, "cut_by_edge": False, "metal": False}
    return pd.DataFrame(rows | facts | changes)


def osteoporosis(table):
    result = bonequant.predict("foot-thresholds", table)
    return result[result["outcome"] == "osteoporosis"].set_index("region")


def test_each_bone_is_held_to_its_published_cutoff():
    result = osteoporosis(foot())
    below = ["talus", "navicular", "intermediate_cuneiform"]
    assert list(result.index[result["prediction"] == "positive"]) == below
    assert set(result["summary"]) == {"3 of 6 bones below their cut-off"}
    talus = result.loc["talus", ["case", "value", "cutoff", "sensitivity", "specificity", "auc"]]
    assert list(talus) == ["007", 270, 283.996, 0.556, 0.789, 0.698]
    assert result["probability"].isna().all()


def test_the_rules_are_separate_and_not_bands():
    result = bonequant.predict("foot-thresholds", foot(mean=356.0)).query("region == 'talus'")
    assert list(result["prediction"]) == ["negative", "positive", "negative", "negative"]


def test_four_rules_were_tested_and_four_failed():
    rules = describe_model("foot-thresholds")["rules"]
    failed = [rule["cutoff"] for rule in rules if rule["status"] == "failed"]
    tested = [rule["cutoff"] for rule in rules if rule["status"] == "tested"]
    assert len(rules) == 28
    assert failed == [143.243, 327.331, 122.043, 245.128]
    assert tested == [260.755, 141.054, 116.188, 257.709]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"part": "whole"}, "no trabecular part"),
        ({"region": [f"label_{n}" for n in range(7)]}, "no trabecular part"),
        ({"cut_by_edge": True}, "edge"),
        ({"metal": True}, "metal"),
        ({"units": "mgha"}, "mg HA/cm³, not HU"),
        ({"units": "unknown"}, "unknown units"),
        ({"kvp": 100}, "100 kVp"),
        ({"mean": np.nan, "note": "The segment is empty."}, "segment is empty"),
    ],
)
def test_a_bone_that_cannot_be_judged_gets_the_reason_and_no_verdict(change, reason):
    result = osteoporosis(foot(**change))
    assert list(result["prediction"]) == [""] * 7
    assert result["note"].str.contains(reason).all()


def test_metal_anywhere_in_a_bone_spoils_its_trabecular_part():
    result = osteoporosis(pd.concat([foot(), foot(part="whole", metal=True)[:1]]))
    assert result.loc["talus", "prediction"] == ""
    assert result.loc["talus", "summary"].startswith("2 of 5")


def test_an_unknown_kvp_and_a_young_patient_are_stated():
    talus = osteoporosis(foot(kvp=np.nan, age=34)).loc["talus"]
    assert talus["prediction"] == "positive"
    assert "kVp is unknown" in talus["note"] and "aged 50 and over" in talus["note"]


def test_each_foot_is_judged_apart_and_the_notice_is_given_once():
    result = bonequant.predict(
        "foot-thresholds", pd.concat([foot(), foot(side="right", mean=500.0)])
    )
    lines = summarise_predictions("foot-thresholds", result)
    assert "007 right, osteoporosis: 0 of 6 bones below their cut-off" in lines
    assert sum("research software" in line for line in lines) == 1


def test_rules_survive_saving(tmp_path):
    bonequant.load_model("foot-thresholds").save(tmp_path / "copy.bqmodel")
    assert describe_model(tmp_path / "copy.bqmodel") == describe_model("foot-thresholds")


def test_a_table_that_is_no_feature_table_is_refused():
    with pytest.raises(bonequant.InputError, match="protocol foot-ct"):
        bonequant.predict("foot-thresholds", pd.DataFrame({"age": [70]}))
