from typing import get_args

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import bonequant
import cohorts
from bonequant import Cancelled, InputError
from bonequant.api.modelling import describe_model
from bonequant.classification import roc, validating
from bonequant.classification.splits import k_fold, outer_splits
from bonequant.classification.tuning import Tuner
from bonequant.settings.presets import builtins
from bonequant.settings.protocol import Protocol
from bonequant.settings.recipe import Scheme, Validation
from bonequant.settings.sweep import SweepSettings, parse_setting
from bonequant.settings.texture import TextureSettings
from bonequant.settings.training import TrainingSettings
from cohorts import honesty
from cohorts.honesty import design_of

QUICK = cohorts.only("logistic")


def train(table, recipe=QUICK, external=None, **settings):
    settings = TrainingSettings(outcome="sick", **settings)
    return bonequant.train(table, recipe=recipe, external=external, settings=settings)


def matched(n, **options):
    table = cohorts.people(n, **options)
    return table.assign(pair=table.groupby("sick")["person"].transform(lambda p: p.factorize()[0]))


@pytest.mark.parametrize("scheme", get_args(Scheme))
@pytest.mark.parametrize("pairs", ["all", "some", "none"])
def test_no_person_or_pair_is_on_both_sides_of_any_split(scheme, pairs):
    table = matched(24, rows=3)
    table["pair"] = table["pair"].where(table["pair"] < {"all": 12, "some": 5, "none": 0}[pairs])
    together = table["pair"].astype(object).where(table["pair"].notna(), table["person"])
    design, rng = design_of(table), default_rng(0)
    for outer in outer_splits(design, Validation(scheme=scheme, repeats=3), rng):
        for split in (outer, *k_fold(design, outer.train, 5, rng)):
            train, test = (set(together[design.rows_of(s)]) for s in (split.train, split.test))
            assert test and not train & test
            assert len(set(design.truth[split.train])) == 2


def test_nothing_about_the_test_people_reaches_the_classifier():
    recipe = cohorts.changed("default", steps={"smote": True, "select": (3, 0)})
    design, trained = design_of(cohorts.people(40, share=0.3)), np.arange(30)
    design.x[0, ::4, 0] = np.nan
    probe, found = design.x[0].copy(), []
    for _ in range(2):
        classifier, _ = Tuner(design, recipe, default_rng(0), lambda: None).fit(trained)
        found.append([*classifier.log_odds(probe), classifier.threshold])
        design.x[0, 30:], design.truth[30:] = 1e6, ~design.truth[30:]
    assert found[0] == found[1]


@pytest.mark.parametrize("scheme", get_args(Scheme))
def test_every_scheme_finds_a_strong_signal(scheme):
    figures = train(cohorts.people(30, 3, shift=2.5), scheme=scheme, repeats=2).validation
    assert figures.metrics["auc"].value > 0.9 and figures.metrics["accuracy"].value > 0.8
    assert sum(figures.confusion.values()) == pytest.approx(figures.n)


def test_leave_one_out_scores_are_never_pooled_into_an_auc():
    """A flat model's score is its training prevalence, which ranks pooled scores backwards."""
    flat = cohorts.changed(
        cohorts.only("elastic-net", **{"lambda": (9,)}), tuning={"calibrate": False}
    )
    model = train(cohorts.people(20), flat, scheme="leave-one-out")
    assert roc.auc(model.held_out["probability"], model.held_out["positive"]) == 0
    assert model.validation.metrics["auc"].value == 0.5


def test_the_interval_reflects_people_and_not_repeats_or_rows():
    def width(n, repeats, rows=1):
        auc = train(cohorts.people(n, 3, shift=0.7, rows=rows), repeats=repeats).validation
        return auc.metrics["auc"].high - auc.metrics["auc"].low

    once = width(60, 2)
    assert width(60, 10) == pytest.approx(once, rel=0.2)
    assert width(60, 2, rows=10) == pytest.approx(once, rel=0.2)
    assert width(240, 2) < 0.65 * once


def test_matched_pairs_left_out_count_as_one_trial_each():
    auc = train(matched(60, features=3, shift=0.8), scheme="leave-pair-out").validation.metrics[
        "auc"
    ]
    assert roc.wilson(auc.value, 15)[0] <= auc.low < roc.wilson(auc.value, 30)[0]


def test_probabilities_are_calibrated_even_after_smote():
    recipe = cohorts.changed(cohorts.only("naive-bayes"), steps={"smote": True})
    figures = train(cohorts.people(600, 3, shift=1.0, share=0.15), recipe).validation
    assert figures.metrics["calibration_intercept"].value == pytest.approx(0, abs=0.15)
    assert figures.metrics["calibration_slope"].value == pytest.approx(1, abs=0.2)
    assert figures.majority_baseline == 0.85


def test_one_seed_gives_one_result_on_any_number_of_threads(monkeypatch):
    table, recipe = cohorts.people(40, shift=0.8), cohorts.only("svm-rbf")
    first = describe_model(train(table, recipe, seed=3))
    monkeypatch.setattr(validating, "_THREADED_ROWS", 0)
    assert describe_model(train(table, recipe, seed=3)) == first
    assert describe_model(train(table, recipe, seed=4))["auc"] != first["auc"]


def test_thinning_the_rows_for_tuning_keeps_the_signal():
    recipe = cohorts.changed(QUICK, tuning={"rows": 50})
    figures = train(cohorts.people(400, 3, shift=1.0), recipe).validation.metrics
    assert figures["auc"].value == pytest.approx(0.89, abs=0.04)
    assert figures["calibration_slope"].value == pytest.approx(1, abs=0.2)


def test_a_scanner_setting_that_predicts_the_outcome_is_reported():
    table = cohorts.people(40)
    confounded = table.assign(voxel_mm=np.where(table["sick"] == "yes", "0.8×0.8×3", "0.7×0.7×1"))
    assert "'voxel_mm' alone predicts the outcome (AUC 1.00)" in train(confounded).warnings[0]
    assert not any("alone" in text for text in train(table.assign(kvp=[100, 120] * 20)).warnings)


def test_feature_sets_and_subgroups_are_compared_on_the_same_folds():
    table = cohorts.people(160, 5, shift=1.5).assign(sex=["F", "M"] * 80)
    table.loc[table["sex"] == "M", ["f0", "f1", "f2"]] = default_rng(1).normal(0.75, 1, (80, 3))
    sets = {"same": ("f*", "sex"), "noise": ("f3", "f4")}
    found = {c.name: c for c in train(table, feature_sets=sets, subgroups="sex").comparisons}
    assert (found["same"].difference.value, found["same"].p) == (0, 1)
    assert found["noise"].difference.high < 0 and found["noise"].p < 0.01
    assert found["sex female"].auc.value > 0.9 > 0.7 > found["sex male"].auc.value
    assert found["sex female"].n == 80 and found["sex female"].p < 0.01


@pytest.mark.parametrize("table", [cohorts.people, matched])
def test_the_permutation_test_tells_signal_from_noise(table):
    signal, noise = (train(table(30, features=3, shift=s), permutations=19) for s in (2, 0))
    assert signal.permutation.p == 0.05 < noise.permutation.p


def test_importance_ranks_the_informative_features_first():
    assert set(list(train(cohorts.people(300, shift=1.0)).importance)[:3]) == {"f0", "f1", "f2"}


def test_an_external_cohort_is_scored_by_the_finished_model():
    table, other = (cohorts.people(80, 3, shift=1.0, seed=seed) for seed in (0, 1))
    model = train(table, external=other)
    expected = roc.auc_interval(model.predict(other)["probability"], other["sick"] == "yes")
    assert list(vars(model.external.metrics["auc"]).values()) == pytest.approx(expected)
    assert model.predict(table).equals(train(table).predict(table))
    with pytest.raises(bonequant.InputError, match="shares people"):
        train(table, external=table)


def test_an_outcome_coded_otherwise_in_the_external_cohort_is_refused():
    table = cohorts.people(30, 3)
    ours, theirs = (table.assign(sick=(table["sick"] == "yes") + first) for first in (0, 1))
    with pytest.raises(InputError, match="Code both alike"):
        train(ours, external=theirs, positive="1")


def test_a_person_whose_knees_differ_counts_once():
    table = cohorts.people(40, 3, shift=2.0).assign(person=np.arange(40) // 2)
    assert train(table).validation.n == 20


def test_too_few_of_one_class_are_refused():
    with pytest.raises(InputError, match="only 3 people"):
        train(cohorts.people(30, share=0.1))


@pytest.mark.parametrize("scheme", get_args(Scheme))
def test_the_smallest_cohort_with_gaps_and_a_rare_category_can_be_validated(scheme):
    table = cohorts.people(8, 2).assign(smoker=["yes"] + ["no"] * 7)
    table.loc[:2, "f0"] = np.nan
    recipe = cohorts.changed(cohorts.only("naive-bayes"), steps={"smote": True})
    auc = train(table, recipe, scheme=scheme, folds=2, repeats=3).validation.metrics["auc"]
    assert 0 <= auc.value <= 1


def test_training_stops_when_cancelled():
    calls = []

    def progress(fraction, status):
        calls.append(fraction)
        if len(calls) >= 5:
            raise Cancelled

    with pytest.raises(Cancelled):
        bonequant.train(cohorts.people(200), outcome="sick", progress=progress)
    assert max(calls) < 0.1


def test_progress_rises_to_the_end():
    calls = []
    bonequant.train(
        cohorts.people(20), outcome="sick", recipe=QUICK, progress=lambda f, _: calls.append(f)
    )
    assert calls == sorted(calls) and calls[-1] > 0.9


def test_noise_is_at_chance_with_smote_selection_and_repeated_rows():
    recipe = cohorts.changed(QUICK, steps={"smote": True, "select": (5,)})
    designs = (design_of(cohorts.people(20, 30, share=0.3, rows=3, seed=n)) for n in honesty.SEEDS)
    found = [honesty.held_out_auc(design, recipe, seed) for seed, design in enumerate(designs)]
    assert honesty.is_chance(found)


def textured(rng, sick):
    """Noise whose voxels, in the sick, resemble those three away and no nearer ones."""
    noise = rng.standard_normal((14, 14, 14))
    echoes = sum(np.roll(noise, 3, axis) for axis in range(3))
    grey = 200 + 40 * (noise + 0.6 * echoes if sick else 1.44 * noise)
    grid = bonequant.Grid.aligned(grey.shape)
    regions = bonequant.Regions.from_labels(
        np.ones(grey.shape, np.uint8), grid, {1: "tibial_cartilage"}
    )
    return bonequant.Image(grey, grid), regions


def test_the_sweep_finds_a_planted_texture_and_the_model_keeps_to_its_setting():
    grid = SweepSettings(margins_percent=(2,), ranges=(), levels=(8,), distances=(1, 2, 3, 4))
    rng, protocol = default_rng(0), Protocol(sweep=grid)
    table = pd.concat(
        bonequant.measure(*textured(rng, n % 2), protocol=protocol).assign(case=f"k{n}", sick=n % 2)
        for n in range(20)
    )
    model = train(table, cohorts.changed("cartilage", validation={"repeats": 10}))
    assert model.setting == model.sweep.best_setting
    assert parse_setting(model.setting).distance == 3
    assert model.validation.metrics["accuracy"].value > 0.8
    assert (model.cohort.n, model.cohort.rows) == (20, 20)
    alone = table[table["setting"].isin(["", model.setting])]
    assert model.predict(table).equals(model.predict(alone))
    likeness = next(item for item in model.inputs if item.name.endswith("glcm_correlation"))
    assert likeness.high >= alone["glcm_correlation"].quantile(0.99)
    assert likeness.low == pytest.approx(
        alone.query("setting != ''")["glcm_correlation"].min(), abs=0.005
    )
    with pytest.raises(InputError, match="no rows of the setting"):
        model.predict(table[table["setting"] != model.setting])


@pytest.mark.slow
@pytest.mark.parametrize("scenario", honesty.SCENARIOS)
@pytest.mark.parametrize("recipe", builtins("recipes"))
def test_every_recipe_is_at_chance_on_noise(recipe, scenario):
    assert honesty.is_chance(honesty.noise_aucs(recipe, scenario))


@pytest.mark.slow
def test_a_sweep_of_noise_is_at_chance_and_its_best_setting_is_not():
    labels = list(SweepSettings().grid(TextureSettings()))
    recipe = honesty.brief("cartilage")
    models = [
        honesty.validated(cohorts.swept(20, labels, seed=n), recipe, n) for n in honesty.SEEDS
    ]
    assert honesty.is_chance([model.validation.metrics["accuracy"].value for model in models])
    assert not honesty.is_chance([model.sweep.best_accuracy for model in models])


@pytest.mark.slow
@pytest.mark.parametrize("leak", honesty.LEAKS)
def test_a_leak_fails_that_check(leak):
    assert not honesty.is_chance(honesty.leaky_aucs(leak))


@pytest.mark.slow
@pytest.mark.parametrize("recipe", builtins("recipes"))
def test_every_recipe_comes_near_the_best_possible_auc(recipe):
    found = honesty.auc_of(cohorts.people(2_000, shift=cohorts.SHIFT), honesty.brief(recipe))
    assert found == pytest.approx(cohorts.BEST_AUC, abs=0.05)
