import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bonequant
import cohorts
from bonequant import InputError
from bonequant.api.modelling import describe_model, explain, plot_model
from bonequant.classification import storing
from bonequant.settings.recipe import PARAMETERS
from bonequant.settings.training import CohortSettings

QUICK = cohorts.only("logistic")


@pytest.fixture(scope="module")
def clinic():
    table = cohorts.people(80, 3, shift=1.0)
    rng = np.random.default_rng(1)
    female = rng.random(80) < np.where(table["sick"] == "yes", 0.8, 0.3)
    return table.assign(sex=np.where(female, "F", "M"), height_cm=rng.normal(168, 9, 80))


@pytest.fixture(scope="module")
def model(clinic):
    return bonequant.train(clinic, outcome="sick", recipe=QUICK)


@pytest.fixture(scope="module")
def scan_model():
    table = cohorts.feature_table(40, segmenter="foot")
    return bonequant.train(table, outcome="sick", recipe=QUICK)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.bqmodel")
    return tmp_path / "model.bqmodel"


@pytest.mark.parametrize("kind", PARAMETERS)
def test_a_reloaded_model_predicts_what_was_validated(clinic, kind, tmp_path):
    recipe = cohorts.changed(cohorts.only(kind), validation={"scheme": "hold-out"})
    trained = bonequant.train(clinic[:50], outcome="sick", recipe=recipe, external=clinic[50:])
    trained.save(tmp_path / "model.bqmodel")
    loaded = bonequant.load_model(tmp_path / "model.bqmodel")
    result = loaded.predict(clinic[50:])
    pd.testing.assert_frame_equal(result, trained.predict(clinic[50:]))
    right = (result["prediction"].to_numpy() == clinic["sick"][50:].to_numpy()).mean()
    assert right == pytest.approx(loaded.external.metrics["accuracy"].value)
    assert describe_model(loaded) == describe_model(trained)


@pytest.mark.parametrize("scaling", ["standard", "min-max"])
def test_a_kernel_svm_stores_no_patient(clinic, scaling, tmp_path):
    recipe = cohorts.changed(cohorts.only("svm-rbf"), steps={"scaling": scaling})
    features = ["f0", "f1", "f2", "height_cm"]
    path = tmp_path / "model.bqmodel"
    bonequant.train(clinic, outcome="sick", features=features, recipe=recipe).save(path)
    stored, rows = json.loads(path.read_text())["classifier"], clinic[features].to_numpy()
    steps = stored["preparation"]
    points = np.array(stored["predictor"]["points"]) * steps["scale"] + steps["centre"]
    assert np.abs((points[:, None] - rows) / rows.std(axis=0)).max(axis=2).min() > 0.02
    assert "p00" not in path.read_text()
    assert not any(f"{value:.7f}"[:-1] in path.read_text() for value in rows.ravel())


def test_training_ranges_are_rounded_percentiles(model, clinic):
    height, (low, high) = model.inputs[-1], np.percentile(clinic["height_cm"], (1, 99))
    assert (height.low, height.high, height.unit) == (np.floor(low), np.ceil(high), "cm")


def test_applying_a_model_loads_no_learning_library(saved, clinic, tmp_path):
    clinic.to_csv(tmp_path / "table.csv", index=False)
    code = (
        "import sys, bonequant; bonequant.predict(*sys.argv[1:]); "
        "print({'sklearn', 'xgboost', 'numba', 'scipy', 'torch'} & set(sys.modules))"
    )
    run = [sys.executable, "-c", code, saved, tmp_path / "table.csv"]
    assert subprocess.run(run, capture_output=True, text=True, check=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: b"", "cut short"),
        (lambda text: text.replace(b'"slope":', b'"slope":-'), "checksum"),
        (lambda text: text.replace(b'"format_version": 2', b'"format_version": 9'), "Update"),
        (lambda text: pickle.dumps({"weights": [1]}), "not a BoneQuant model"),
        (lambda text: b"[1, 2]", "not a BoneQuant model"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage, message):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(InputError, match=message):
        bonequant.load_model(saved)


def test_a_file_whose_parts_do_not_fit_is_refused(model, saved):
    replace(model, inputs=model.inputs[:2]).save(saved)
    with pytest.raises(InputError, match="damaged"):
        bonequant.load_model(saved)


def test_a_file_past_the_size_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(storing, "MAX_MODEL_BYTES", 100)
    with pytest.raises(InputError, match="over 100 bytes"):
        bonequant.load_model(saved)


def test_windows_line_endings_do_no_damage(model, saved):
    saved.write_bytes(saved.read_bytes().replace(b"\n", b"\r\n"))
    assert describe_model(saved) == describe_model(model)


def test_sex_is_matched_by_meaning_and_bare_codes_are_asked_about(model, clinic):
    expected, female = list(model.predict(clinic)["probability"]), clinic["sex"] == "F"
    others = clinic.drop(columns="sex")
    for table in (
        others.assign(Gender=np.where(female, "Female ", "M.")),
        others.assign(**{"Sex (M=1, W=2)": female + 1}),
    ):
        assert list(model.predict(table)["probability"]) == expected
    with pytest.raises(InputError, match="--codes"):
        model.predict(others.assign(sex=female + 1))
    settings = CohortSettings(codes={"sex": {"0": "f", "1": "m"}})
    found = model.predict(others.assign(sex=1 - female), settings=settings)
    assert list(found["probability"]) == expected


@pytest.mark.parametrize("name", ["sex", "smoker"])
def test_codes_0_and_1_are_never_read_as_1_and_2(clinic, name):
    coded = clinic.drop(columns="sex").assign(**{name: (clinic["sex"] == "F") * 1})
    trained = bonequant.train(coded, outcome="sick", recipe=QUICK)
    with pytest.raises(InputError, match="--codes"):
        trained.predict(coded.assign(**{name: coded[name] + 1}))


def test_a_missing_column_and_other_units_are_refused(model, clinic):
    with pytest.raises(InputError, match="lacks: f1"):
        model.predict(clinic.drop(columns="f1"))
    with pytest.raises(InputError, match=r"'height_cm' is about 1\.6.*units"):
        model.predict(clinic.assign(height_cm=clinic["height_cm"] / 100))


def test_gaps_and_values_outside_the_training_range_are_noted(model, clinic):
    table = clinic[:3].assign(f0=[np.nan, 9, np.nan], f1=[0, 0, np.nan], f2=[0, 0, np.nan])
    result = model.predict(table)
    assert "training mean: f0" in result["note"][0] and "training range: f0" in result["note"][1]
    assert list(result["probability"].isna()) == [False, False, True]
    assert result["prediction"][2] == "" and result["drivers"][1].startswith("f0 (+")


def test_the_effects_of_a_linear_model_add_up_to_its_log_odds(model, clinic):
    chance = model.predict(clinic)["probability"].to_numpy()
    summed = explain(model, clinic).groupby("person")["effect"].sum().to_numpy()
    assert np.ptp(np.log(chance / (1 - chance)) - summed) < 1e-9


def test_typed_in_values_need_no_table(model, clinic):
    values = {name: str(value) for name, value in clinic.iloc[5].items()}
    found = model.predict(values=values)["probability"].item()
    assert found == pytest.approx(model.predict(clinic)["probability"][5])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"units": "mgha"}, "needs features in HU"), ({"settings_id": "s2"}, "other settings")],
)
def test_features_made_another_way_are_refused(scan_model, change, message):
    with pytest.raises(InputError, match=message):
        scan_model.predict(cohorts.feature_table(2, **change))


def test_another_scanner_or_segmenter_and_a_cut_bone_are_flagged(scan_model):
    table = cohorts.feature_table(1, kvp=100, segmenter="bones", cut_by_edge=[False, True])
    assert (
        scan_model.predict(table)["note"]
        .item()
        .startswith(
            "The kVp is 100; in training: 120. The segmenter is bones; in training: foot. "
            "Cut by the scan's edge: talus.trabecular."
        )
    )


def test_two_sides_give_a_prediction_each_in_the_order_of_the_input(scan_model):
    table = cohorts.feature_table(2, sides=("left", "right"))[::-1]
    result = scan_model.predict(table)
    assert list(result["case"] + " " + result["side"]) == [
        *("001 right", "001 left", "000 right", "000 left")
    ]
    assert result["probability"][1] == scan_model.predict(table[2:4])["probability"].item()


def test_slices_give_one_prediction_per_person():
    table = cohorts.people(20, 3, shift=2.0, rows=4).assign(slice=[0, 1, 2, 3] * 20)
    result = bonequant.train(table, outcome="sick", recipe=QUICK).predict(table)
    assert list(result["person"]) == list(table["person"].unique())


def test_a_threshold_model_states_its_cutoff_in_the_features_units():
    trained = bonequant.train(
        cohorts.feature_table(60), outcome="sick", recipe=cohorts.only("threshold")
    )
    line = next(line for line in describe_model(trained)["text"] if "which is" in line)
    cutoff = float(line.partition("calcaneus.trabecular.mean ≤ ")[2].removesuffix(" HU"))
    probe = cohorts.feature_table(2).assign(mean=[cutoff - 0.1, 300, cutoff + 0.1, 300])
    assert list(trained.predict(probe)["prediction"]) == ["yes", "no"]


def test_plots_are_drawn_whatever_the_names(clinic, tmp_path):
    trained = bonequant.train(clinic.rename(columns={"f0": r"$\x$"}), outcome="sick", recipe=QUICK)
    assert list(plot_model(trained, tmp_path)) == ["roc", "calibration", "confusion", "importance"]
    assert (tmp_path / "importance.png").read_bytes().startswith(b"\x89PNG")
