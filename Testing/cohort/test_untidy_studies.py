"""Ordinary spreadsheets give the right people, outcome and features, or a question."""

import re
from functools import reduce

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bonequant
import cohorts
from bonequant import InputError
from bonequant.api.modelling import preview_training
from bonequant.settings.training import TrainingSettings

QUICK = cohorts.only("logistic")


def preview(table, outcome="sick", clinical=None, **given):
    chosen = TrainingSettings(outcome=outcome, **given)
    return preview_training(table, clinical=clinical, settings=chosen)


def counts(table, *arguments, **given):
    found = preview(table, *arguments, **given)["cohort"]
    return found["n"], found["n_positive"]


def auc(table, outcome="sick", recipe=QUICK, **given):
    model = bonequant.train(table, outcome=outcome, recipe=recipe, **given)
    return model.validation.metrics["auc"].value


def dxa(n=100):
    """Age and ALP are noise, and the three T-scores go together."""
    rng = np.random.default_rng(1)
    scores = (rng.normal(-1.6, 0.9, (n, 1)) + rng.normal(0, 0.5, (n, 3))).round(1)
    table = pd.DataFrame(scores, columns=["neck_t_score", "hip_t_score", "spine_t_score"])
    clinical = {"age": rng.integers(50, 90, n), "alp": rng.normal(80, 15, n).round()}
    return table.assign(id=[f"P{number}" for number in range(n)], **clinical)


def positives(table):
    return int((table.filter(like="t_score").min(axis=1) <= -2.5).sum())


# Who is who


def numbered_cases():
    rng, clinical = np.random.default_rng(0), dxa().assign(person=range(1, 101))
    chosen = clinical.sample(75, random_state=0)
    talus = 420 + 45 * chosen["neck_t_score"] + rng.normal(0, 18, 75)
    features = pd.DataFrame({"case": range(1, 76), "person": chosen["person"], "talus_hu": talus})
    return features, clinical[["person", "neck_t_score", "age"]]


def test_tables_are_joined_on_the_id_that_they_share():
    features, clinical = numbered_cases()
    assert auc(features, "osteoporosis", clinical=clinical) > 0.9
    opaque = (table.rename(columns={"person": "Nummer"}) for table in (features, clinical))
    assert auc(next(opaque), "osteoporosis", clinical=next(opaque)) > 0.9


def test_a_join_with_two_readings_stops_until_the_id_is_named():
    features, clinical = numbered_cases()
    clinical = clinical.rename(columns={"person": "Patient ID"})
    with pytest.raises(InputError, match="joined in two ways"):
        preview(features, "osteoporosis", clinical)
    assert auc(features, "osteoporosis", clinical=clinical, id="person") > 0.9


@pytest.mark.parametrize("clue", ["numbers", "second id", "copies", "near copies", "merged cells"])
def test_two_rows_of_a_person_never_part(tmp_path, clue):
    table = cohorts.people(60, 12, rows=2, seed=1)
    if clue == "numbers":
        codes = np.random.default_rng(0).integers(10**6, 10**7, 60)
        table = table.drop(columns="person").assign(編號=codes.repeat(2))
    elif clue == "second id":
        table = table.rename(columns={"person": "mrn"}).assign(subject=range(120))
    elif clue == "copies":
        table = pd.concat([cohorts.people(60, 12, seed=1).drop(columns="person")] * 2)
    elif clue == "near copies":
        table = table.drop(columns="person")
    else:
        table.to_excel(tmp_path / "merged.xlsx", index=False)
        book = openpyxl.load_workbook(table := tmp_path / "merged.xlsx")
        for row in range(2, 122, 2):
            book.active.merge_cells(f"A{row}:A{row + 1}")
        book.save(table)
    assert counts(table) == (60, 30)
    assert auc(table, recipe=cohorts.only("svm-rbf")) < 0.7


def test_copies_under_different_ids_share_a_fold_and_stop_statistics():
    table = cohorts.people(60, 12, rows=2, seed=1).assign(person=range(120))
    assert auc(table, recipe=cohorts.only("svm-rbf")) < 0.7
    with pytest.raises(InputError, match="nearly equal another's"):
        bonequant.study_statistics(table, settings=bonequant.StatisticsSettings(outcome="sick"))


def test_merged_ids_that_were_saved_as_csv_are_asked_about():
    table = cohorts.people(30, 2, rows=2)
    with pytest.raises(InputError, match="30 rows have no 'person'"):
        preview(table.assign(person=table["person"].mask(table["person"].duplicated())))


def test_an_unnamed_column_of_ids_names_the_predictions(tmp_path):
    table = cohorts.people(40, 2).set_index("person").rename_axis(None)
    table.to_csv(tmp_path / "table.csv")
    model = bonequant.train(tmp_path / "table.csv", outcome="sick", recipe=QUICK)
    assert model.predict(tmp_path / "table.csv").iloc[:, 0].tolist() == list(table.index)


def test_an_external_cohort_that_shares_people_is_refused():
    table, others = cohorts.people(60, 6), cohorts.people(60, 6, seed=1)
    rescanned = table.assign(**table.filter(like="f") + others.filter(like="f") / 2)
    renamed = pd.concat([others, table[:3]]).assign(person=[f"q{n}" for n in range(63)])
    for external in (renamed, rescanned, others[20:]):
        with pytest.raises(InputError, match="shares people"):
            bonequant.train(table, outcome="sick", recipe=QUICK, external=external)
    assert bonequant.train(table, outcome="sick", recipe=QUICK, external=others).external.n == 60


# The outcome leaks in


def with_outcome(n=300):
    table = dxa(n)
    rng = np.random.default_rng(2)
    bmd = 0.858 + 0.12 * (table.pop("neck_t_score") + rng.uniform(-0.05, 0.05, n))
    return table[["id", "age", "alp"]].assign(sick=bmd < 0.6), bmd, rng


@pytest.mark.parametrize("leak", ["noisy copy", "ratio", "category", "filled in", "one of three"])
def test_a_leak_stops_training_until_it_is_included_or_excluded(leak):
    table, bmd, rng = with_outcome()
    if leak == "noisy copy":
        table["u"] = bmd + rng.normal(0, 0.015, 300)
    elif leak == "ratio":
        table["v"] = rng.lognormal(1.6, 0.3, 300)
        table["u"] = bmd * table["v"]
    elif leak == "category":
        table["u"] = np.where(table["sick"] != (rng.random(300) < 0.03), "a", "b")
    elif leak == "filled in":
        table["u"] = np.where(table["sick"], np.nan, rng.normal(size=300))
    else:
        table["u"], table["sick"] = bmd, table["sick"] | (rng.random(300) < 0.15)
    with pytest.raises(InputError, match=r"'u'.* nearly reproduces.*--exclude.*--include"):
        preview(table)
    assert "u" not in preview(table, exclude=("u",))["features"]
    allowed = preview(table, include=("u", "v")[: 1 + (leak == "ratio")])
    assert "u" in allowed["features"] and any("too good" in line for line in allowed["text"])


def test_a_column_that_reproduces_a_t_score_stops_training():
    with pytest.raises(InputError, match="'u' nearly reproduces 'neck_t_score'"):
        preview(dxa(40).eval("u = 858 + 120 * neck_t_score"), "osteoporosis")


def test_many_features_of_few_people_raise_no_alarm():
    assert len(preview(cohorts.people(24, 1_000))["features"]) == 1_000


def test_another_tool_s_diagnostics_are_no_features():
    table = cohorts.people(60, 2)
    table["diagnostics_Image-original_Mean"] = table["f0"] + 9 * (table["sick"] == "yes")
    assert preview(table)["features"] == ["f0", "f1"]


def test_unnamed_bones_and_cut_values_are_no_default_features():
    table = cohorts.feature_table(20)
    talus = table.query("region == 'talus'")
    extra = [talus.assign(region="bone_3"), talus.assign(region="tibia", cut_by_edge=True)]
    table.loc[0, "cut_by_edge"] = True
    found = preview(table := pd.concat([table, *extra]))
    assert found["features"] == ["calcaneus.trabecular.mean", "talus.trabecular.mean"]
    assert found["cohort"]["missing"] == {"calcaneus.trabecular.mean": 0.05}
    assert preview(table, features=("tibia.*",))["features"] == ["tibia.trabecular.mean"]


def test_the_korean_table_with_r_s_headers_has_the_same_features(data):
    table = bonequant.read_table(data / "tables/korea_bone_quality.csv")

    def dotted(name):
        return re.sub(r"\W", ".", name)

    ours, theirs = (preview(t, "osteoporosis") for t in (table, table.rename(columns=dotted)))
    assert theirs["features"] == list(map(dotted, ours["features"]))
    assert theirs["cohort"]["n_positive"] == 235
    sick = table.iloc[:, -3:].min(axis=1) <= -2.5
    with pytest.raises(InputError, match="nearly reproduces"):
        preview(table.set_axis([f"v{n}" for n in range(25)], axis=1).assign(sick=sick))


def test_no_dxa_value_of_nhanes_is_a_feature(data):
    names = ("DXXFEM", "DXXSPN", "DEMO", "BMX", "BIOPRO")
    tables = [bonequant.read_table(data / f"nhanes/{name}_H.csv.xz") for name in names]
    table = reduce(lambda a, b: a.merge(b, on="SEQN", how="left"), tables).dropna(subset="DXXNKBMD")
    features = preview(table.assign(sick=table["DXXNKBMD"] <= 0.558))["features"]
    assert "BMXWT" in features and not [name for name in features if name.startswith("DX")]


# Who is positive


@pytest.mark.parametrize(
    "names",
    [
        ("FN_T", "TH_T", "LS_T"),
        ("T-score (femoral neck)", "Total.hip.T.score", "L1-L4 TScore"),
        ("T neck", "totalHipTscore", "lumbar_t_score"),
    ],
)
def test_the_lowest_t_score_is_that_of_the_three_sites(names):
    table = dxa()
    expected = positives(table)
    table = table.rename(columns=dict(zip(table, names, strict=False)))
    others = {"wards_t_score": -4.0, "L2 T-score": -4.0, "diet_score": table["age"] % 9}
    found = preview(table.assign(**others), "osteoporosis")
    assert found["cohort"]["n_positive"] == expected
    assert found["features"] == ["age", "alp", "diet_score"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("T-score 腰椎", "may be T-scores"),
        ("腰椎", "may be T-scores"),
        ("L2-L4 T-score", "may be T-scores"),
        ("neck_t_score_2019", "several T-scores of one site"),
    ],
)
def test_a_t_score_of_an_unclear_site_is_asked_about(name, message):
    table = dxa().rename(columns={"spine_t_score": name})
    with pytest.raises(InputError, match=message):
        preview(table, "osteoporosis")
    assert counts(table, "osteoporosis", t_scores=tuple(table)[:3]) == (100, positives(dxa()))


def test_codes_for_missing_values_are_no_values():
    table = dxa()
    table.loc[::4, ["spine_t_score", "alp"]] = np.nan
    found = preview(table.fillna({"spine_t_score": -9, "alp": 999}), "osteoporosis")["cohort"]
    assert (found["n_positive"], found["missing"]) == (positives(table), {"alp": 0.25})
    with pytest.raises(InputError, match="no T-scores"):
        preview(table.fillna(-55), "osteoporosis")
    codes = {"spine_t_score": ("-55",), "alp": ("-55",)}
    assert counts(table.fillna(-55), "osteoporosis", missing=codes) == (100, positives(table))


@pytest.mark.parametrize("values", [("yes", "no", "Unknown"), (1, 0, 9), (1, 0, -9)])
def test_an_unknown_outcome_is_no_class(values):
    table = cohorts.people(90, 2).assign(sick=values * 30)
    assert counts(table, positive=str(values[0])) == (60, 30)


def test_a_third_value_of_an_outcome_is_asked_about():
    table = cohorts.people(90, 2).assign(sick=("ja", "nein", "unbekannt") * 30)
    with pytest.raises(InputError, match="--negative"):
        preview(table, positive="ja")
    assert counts(table, positive="ja", negative="nein") == (60, 30)


# Units and names


@pytest.mark.parametrize("weight", [{"weight_kg": "115 lb"}, {"Weight (lbs)": 115}])
def test_pounds_are_converted(weight):
    woman = {"age": 78, "sex": "F", "height_cm": 156, "alp_u_l": 95, "calcium_mg_dl": 9.4}
    woman |= {"phosphate_mg_dl": 3.9, "vitamin_d_nmol_l": 45}
    typed = bonequant.predict("serum-nhanes", values=woman | weight)
    listed = bonequant.predict("serum-nhanes", pd.DataFrame([woman | weight]))
    assert typed["probability"][0] == listed["probability"][0] == pytest.approx(0.461, abs=1e-3)


def test_a_unit_that_cannot_be_converted_is_refused():
    table = cohorts.people(40, 1).assign(f0=np.linspace(8, 11, 40))
    for known, asked in (("ca (mg/dL)", {"ca (mmol/L)": 9}), ("ca", {"ca": "9 mmol/L"})):
        model = bonequant.train(table.rename(columns={"f0": known}), outcome="sick", recipe=QUICK)
        with pytest.raises(InputError, match="is in mmol/L"):
            model.predict(values=asked)


def test_a_censored_number_is_no_category():
    table = cohorts.people(40, 1).assign(crp=["<5", "<5", "7", "12"] * 10)
    with pytest.raises(InputError, match=r"'crp' holds <5.*--censored"):
        preview(table)
    halved = bonequant.StatisticsSettings(outcome="sick", censored="half", features=("crp",))
    row = bonequant.study_statistics(table, settings=halved).comparisons.iloc[0]
    assert (row["mean_positive"] + row["mean_negative"]) / 2 == pytest.approx(6)


def test_a_repeated_name_matters_only_if_the_column_is_used(tmp_path):
    table = cohorts.people(20, 4).set_axis(["id", "sick", "Th", "V", "ThSD", "V"], axis=1)
    table.to_csv(tmp_path / "table.csv", index=False)
    assert preview(tmp_path / "table.csv", features=("Th*",))["features"] == ["Th", "ThSD"]
    with pytest.raises(InputError, match="Several columns are called 'V'"):
        preview(tmp_path / "table.csv")


def test_statistics_account_for_every_column(data, tmp_path):
    table = bonequant.read_table(data / "tables/ckd_osteoporosis.csv")[:600]
    chosen = bonequant.StatisticsSettings(outcome="Osteoporosis")
    result = bonequant.study_statistics(table, settings=chosen, folder=tmp_path)
    compared = set(result.comparisons["variable"])
    assert "iPTH" in compared
    assert all(name in " ".join(result.notes) for name in set(table) - compared)
    assert bonequant.read_table(tmp_path / "columns.csv")["column"].tolist() == list(table)


def test_a_plan_is_saved_edited_and_given_again(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, bmd, rng = with_outcome()
    table.assign(u=bmd + rng.normal(0, 0.015, 300)).to_csv("table.csv", index=False)
    shown = cli("columns", "table.csv", "--outcome", "sick", "-o", "plan.toml")
    assert "Open: 'u' nearly reproduces" in shown.out
    train = ("train", "table.csv", "--repeats", 1, "--columns", "plan.toml", "-o", "m.bqmodel")
    assert "nearly reproduces" in cli(*train, "--outcome", "sick").err
    plan = tmp_path / "plan.toml"
    plan.write_text(plan.read_text().replace("[columns.u]", '[columns.u]\nrole = "ignored"'))
    assert cli(*train, "--outcome", "sick").code == 0
    assert bonequant.describe_model("m.bqmodel")["features"] == ["age", "alp"]
    assert "made for the outcome 'sick'" in cli(*train, "--outcome", "alp").err
    assert "may hold your edits" in cli("columns", "table.csv", "-o", "plan.toml").err


def test_a_model_asks_only_for_the_inputs_that_it_uses():
    table = cohorts.people(200, 8, shift=1.5)
    recipe = cohorts.changed(QUICK, steps={"select": (3,)})
    model = bonequant.train(table, outcome="sick", recipe=recipe)
    assert [item["name"] for item in bonequant.describe_model(model)["needs"]] == ["f0", "f1", "f2"]
    pd.testing.assert_frame_equal(model.predict(table.iloc[:, :5]), model.predict(table))


def test_the_serum_recipe_goes_by_more_than_sex(data):
    table = bonequant.read_table(data / "tables/korea_bone_quality.csv")
    names = ["sex", "Age(years)", "BMI(kg/m2)", "Calcium(mg/dl)", "Phosphorus(mg/dl)"]
    recipe = cohorts.changed("serum-svm", validation={"folds": 3, "repeats": 1})
    model = bonequant.train(table, outcome="osteoporosis", features=names, recipe=recipe)
    women = model.predict(table)[table.iloc[:, 0] == 2]
    assert model.validation.metrics["auc"].value > 0.79
    assert 0.3 < (women["prediction"] == "positive").mean() < 0.9


def trapped():
    """Two rows for each person, three T-scores, a BMD, and a code for missing values."""
    table = dxa(80).eval("neck_bmd = 0.858 + 0.12 * neck_t_score")
    table.loc[::7, "spine_t_score"] = -9
    return table.loc[table.index.repeat(2)].assign(talus=np.random.default_rng(3).normal(size=160))


@settings(max_examples=40)
@given(
    order=st.permutations(range(8)),
    renamed=st.sets(st.integers(0, 7)),
    spelling=st.sampled_from(["列{n}", "Spalte {n}", "{upper}", "{dotted}"]),
)
def test_renaming_or_reordering_columns_changes_nothing_or_stops(order, renamed, spelling):
    table = trapped()
    names = [
        spelling.format(n=n, upper=name.upper(), dotted=name.replace("_", "."))
        if n in renamed
        else name
        for n, name in enumerate(table)
    ]
    try:
        found = preview(table.set_axis(names, axis=1).iloc[:, order], "osteoporosis")
    except InputError:
        assert renamed and "{n}" in spelling
        return
    assert {table.columns[names.index(name)] for name in found["features"]} == {
        "age",
        "alp",
        "talus",
    }
    assert (found["cohort"]["n"], found["cohort"]["n_positive"]) == counts(table, "osteoporosis")
