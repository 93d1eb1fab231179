"""Each study's recipe finds its inputs in what that study's protocol measures."""

import numpy as np
import pandas as pd
import pytest

import bonequant
from bonequant.api.modelling import preview_training
from bonequant.classification.study import load_study
from bonequant.cohort.features import choose_features
from bonequant.settings.recipe import load_recipe
from bonequant.settings.training import TrainingSettings


def cohort_like(kind, protocol, *, mirror=False):
    """Ten people, whose values scatter around those of one simulated scan."""
    table = bonequant.measure(*bonequant.simulate(kind), protocol=protocol)
    if mirror:
        one = table[table["side"] == table["side"].iloc[0]]
        table = pd.concat([one.assign(side="left"), one.assign(side="right")])
    rng = np.random.default_rng(0)
    numbers = table.select_dtypes(float).columns.difference(["slice", "kvp"])
    clinical = {"age": (50, 90), "height": (150, 190), "weight": (50, 90), "bmi": (18, 35)}
    return pd.concat(
        table.assign(**table[numbers] * rng.normal(1, 0.05, table[numbers].shape))
        .assign(case=f"c{n}", sick=n % 2, sex="FM"[n // 5], index_side="left" if mirror else "")
        .assign(**{name: rng.uniform(*span) for name, span in clinical.items()})
        for n in range(10)
    )


def preview(table, recipe, **settings):
    settings = TrainingSettings(outcome="sick", recipe=recipe, **settings)
    recipe = load_recipe(recipe)
    cohort = load_study(bonequant.read_table(table), None, settings, recipe).cohort
    assert all(
        choose_features(cohort, patterns, for_model=True).features
        for patterns in recipe.feature_sets.values()
    )
    return preview_training(table, settings=settings)


def test_the_foot_recipe_takes_twelve_inputs():
    assert len(preview(cohort_like("foot", "foot-ct"), "foot-svm")["features"]) == 12


def test_the_cortex_recipe_takes_four_features_of_each_slice():
    found = preview(cohort_like("hrpqct", "hrpqct-cortex"), "cortex-xgboost")
    assert len(found["features"]) == 4
    assert found["cohort"]["n"] == 10 and found["cohort"]["rows"] > 50


def test_a_model_of_one_site_asks_for_the_site_of_a_new_scan():
    table = cohort_like("hrpqct", "hrpqct-cortex").query("slice.isna()")
    at_site = table.assign(site="distal_radius", region="distal_radius")
    model = bonequant.train(at_site, outcome="sick", features=["*.cortical.mean"], repeats=1)
    assert bonequant.describe_model(model)["sites"] == ["distal_radius"]
    with pytest.raises(bonequant.InputError, match=r"of the distal_radius.* no site.*--site"):
        model.predict(table)


@pytest.mark.parametrize("recipe", ["hip-bayes", "hip-elastic-net"])
def test_the_hip_recipes_take_the_roof_from_the_opposite_side(hips, recipe):
    features = preview(hips, recipe)["features"]
    parts = [name.rpartition(".")[0] for name in features]
    expected = {"femur.whole": 3, "femur.fhr_1": 15, "femur.fhr_2": 15, "opposite.hip.ar": 15}
    assert {part: parts.count(part) for part in parts} == expected


@pytest.fixture(scope="module")
def hips():
    return cohort_like("hip", "hip-ct", mirror=True)


def test_the_cartilage_recipe_takes_the_texture_of_every_layer():
    features = preview(cohort_like("knee", "cartilage-mri"), "cartilage")["features"]
    assert "femoral_cartilage.layer_50.glcm_contrast" in features
    assert len(features) % 25 == 0 and not any("pairs" in name for name in features)
