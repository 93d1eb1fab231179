import numpy as np
import pandas as pd
import pytest

import bonequant
import cohorts
from bonequant import InputError
from bonequant.api.modelling import preview_training
from bonequant.cohort.loading import load_cohort
from bonequant.settings.training import CohortSettings, TrainingSettings


def load(table, clinical=None, **settings):
    return load_cohort(table, clinical, CohortSettings(**settings))


def preview(table, **settings):
    return preview_training(table, settings=TrainingSettings(**{"outcome": "sick"} | settings))


def mean_of(table, case, side, region):
    return table.query("case == @case and side == @side and region == @region")["mean"].item()


def test_a_feature_table_becomes_one_row_per_case():
    table = cohorts.feature_table(4)
    frame = load(table).frame
    assert list(frame["case"]) == ["000", "001", "002", "003"]
    assert frame["talus.trabecular.mean"][2] == mean_of(table, "002", "left", "talus")


def test_clinical_columns_are_told_from_measured_ones_wherever_they_stand():
    table = cohorts.feature_table(4)
    table.insert(5, "age", np.repeat([60, 70, 80, 90], 2))
    table.insert(5, "length_mm", [np.nan, 50] * 4)
    assert {"age", "talus.trabecular.length_mm"} <= set(load(table).frame)


def test_index_side_picks_the_index_and_the_opposite_side():
    table = cohorts.feature_table(2, sides=("left", "right"))
    clinical = pd.DataFrame({"case": ["000", "001"], "index_side": ["R", "Left"]})
    frame = load(table, clinical).frame
    assert list(frame["side"]) == ["right", "left"]
    assert frame["talus.trabecular.mean"][0] == mean_of(table, "000", "right", "talus")
    assert frame["opposite.talus.trabecular.mean"][0] == mean_of(table, "000", "left", "talus")


def test_two_sides_need_a_rule_and_count_as_one_person():
    table = cohorts.feature_table(10, sides=("left", "right"))
    with pytest.raises(InputError, match="both sides"):
        preview(table)
    found = preview(table, side="both")
    assert (found["cohort"]["n"], found["cohort"]["rows"]) == (10, 20)
    assert found["features"] == ["calcaneus.trabecular.mean", "talus.trabecular.mean"]
    assert preview(table, side="right")["cohort"]["rows"] == 10


def test_sites_are_pooled_only_on_request():
    table = pd.concat([cohorts.feature_table(10, site=site) for site in ("radius", "tibia")])
    with pytest.raises(InputError, match="several sites"):
        preview(table)
    assert preview(table, site="Tibia")["cohort"]["rows"] == 10
    pooled = preview(table, site="all")
    assert pooled["cohort"]["n"] == 10 and any("pooled" in line for line in pooled["text"])


def test_rows_measured_in_two_ways_are_refused():
    table = cohorts.feature_table(10)
    table.loc[:1, "settings_id"] = "s2"
    with pytest.raises(InputError, match="settings_id"):
        load(table)


def test_two_scans_of_one_name_are_refused():
    with pytest.raises(InputError, match="several rows for calcaneus"):
        load(pd.concat([cohorts.feature_table(1)] * 2))


def test_a_bone_with_metal_counts_as_missing():
    table = cohorts.feature_table(3)
    table.loc[0, "metal"] = True
    assert list(load(table).frame["calcaneus.trabecular.mean"].isna()) == [True, False, False]


def test_the_join_survives_lost_zeros_and_reports_who_did_not_match():
    clinical = pd.DataFrame({"Patient ID": [2, 0, 9], "age": [72, 70, 79]})
    cohort = load(cohorts.feature_table(3), clinical)
    assert list(cohort.frame["age"].fillna(0)) == [70, 0, 72]
    assert cohort.unmatched == {"no clinical row": ["001"], "no scan": ["9"]}


def test_several_clinical_rows_are_an_error_unless_matched_by_date():
    scans = pd.DataFrame({"id": ["a", "b"], "ct": pd.to_datetime(["2020-06-01"] * 2), "f": [1, 2]})
    dxa = pd.DataFrame(
        {"id": list("aab"), "dxa": ["2019-09-01", "2020-07-01", "2017-01-01"], "t": [-1, -2, -3]}
    )
    with pytest.raises(InputError, match="several rows for a"):
        load(scans, dxa)
    cohort = load(scans, dxa, dates=("ct", "dxa"))
    assert list(cohort.frame["t"].fillna(0)) == [-2, 0]
    assert cohort.unmatched == {"no clinical row": ["b"]}


def test_each_side_gets_its_own_clinical_row():
    clinical = pd.DataFrame({"case": ["000"] * 2, "side": ["R", "L"], "grade": [3, 1]})
    frame = load(cohorts.feature_table(1, sides=("left", "right")), clinical, side="both").frame
    assert dict(zip(frame["side"], frame["grade"], strict=True)) == {"left": 1, "right": 3}


def test_tables_that_disagree_are_refused():
    clinical = pd.DataFrame({"case": ["000", "001"], "sick": ["yes", "yes"]})
    with pytest.raises(InputError, match="disagree"):
        load(cohorts.feature_table(2), clinical)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("osteoporosis", [1, 1, 0, 0, 0]),
        ("osteopenia_or_worse", [1, 1, 1, 0, 1]),
        ("neck_osteoporosis", [1, 0, 0, 0]),
        ("neck_osteopenia_or_worse", [1, 0, 1, 0]),
    ],
)
def test_the_who_rules_hold_at_their_boundaries(rule, expected):
    table = pd.DataFrame(
        {
            "Femoral neck T-score": [-2.5, -1.0, -2.49, -1.0, np.nan, np.nan],
            "spine_tscore": [0.0, -2.6, 0.0, -1.0, -1.01, np.nan],
        }
    )
    assert list(load(table, outcome=rule).truth) == expected


@pytest.mark.parametrize(
    "values",
    [(0, 1), (-1, 1), (False, True), ("No", "YES"), ("control", "CKD"), ("Good", "Poor")],
)
def test_the_positive_class_is_found_where_there_is_no_doubt(values):
    assert list(load(pd.DataFrame({"y": values[::-1]}), outcome="y").truth) == [True, False]


def test_an_outcome_coded_1_and_2_is_asked_about():
    table = pd.DataFrame({"y": [1, 2, 2]})
    with pytest.raises(InputError, match="--positive"):
        load(table, outcome="y")
    assert list(load(table, outcome="y", positive="2").truth) == [False, True, True]
    codes = {"y": {"1": "yes", "2": "no"}}
    assert list(load(table, outcome="y", codes=codes).truth) == [True, False, False]


def test_the_ids_of_glow500_are_no_features(data):
    found = preview(data / "tables/glow500.csv", outcome="fracture")
    assert (found["cohort"]["n"], found["cohort"]["n_positive"]) == (500, 125)
    assert set(found["cohort"]["left_out"]) == {"sub_id", "site_id", "phy_id", "fracture"}


def test_nothing_from_dxa_is_a_feature_of_a_t_score_outcome(data):
    found = preview(data / "tables/korea_bone_quality.csv", outcome="osteoporosis")
    assert found["cohort"]["n_positive"] == 235
    assert [name.partition("(")[0] for name in found["features"]] == [
        *("Sex", "Age", "Height", "Weight", "BMI", "Calcium", "Phosphorus"),
        *("BUN", "Creatinine", "eGFR"),
    ]


def test_columns_that_leak_are_left_out_whatever_their_names():
    table = cohorts.people(100, 2)
    table["sick"] = np.where(table["f0"] < -0.3, "yes", "no")
    table = table.sort_values("sick").assign(serial=range(100), kvp=[100, 120] * 50)
    table["ward"] = table["sick"].map({"yes": "east", "no": "west"})
    found = preview(table)
    assert found["features"] == ["f1"]
    assert found["cohort"]["left_out"]["f0"] == "it gives the outcome away"
    asked = preview(table, features=("f0",))
    assert asked["features"] == ["f0"] and any("too good" in line for line in asked["text"])


def test_a_strong_real_difference_is_no_leak():
    assert preview(cohorts.people(200, 3, shift=2))["features"] == ["f0", "f1", "f2"]


def test_a_word_among_numbers_is_refused_by_name():
    table = cohorts.people(30, 2).astype({"f0": str})
    table.loc[3, "f0"] = "high"
    with pytest.raises(InputError, match="'f0' holds numbers, but also 'high'"):
        preview(table)


@pytest.mark.parametrize("name", ["person", "Patient ID", "subject", "mouse"])
def test_rows_that_share_an_id_are_one_person_without_being_asked(name):
    table = cohorts.people(20, 2, rows=4).rename(columns={"person": name})
    table = table.assign(id=range(80), sick=table["sick"] == "yes")
    assert preview(table)["cohort"]["n"] == 20


def test_a_recipe_names_the_inputs_that_the_table_lacks():
    with pytest.raises(InputError, match=r"navicular\.trabecular\.mean.*--features"):
        bonequant.train(cohorts.feature_table(10), outcome="sick", recipe="foot-svm")


def test_statistics_get_one_value_per_person():
    table = cohorts.people(6, 1, rows=3)
    found = load(table, outcome="sick").per_person()
    assert list(found["f0"]) == pytest.approx(list(table.groupby("person")["f0"].mean()))
