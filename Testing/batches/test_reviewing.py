"""Deciding on a batch's cases, and tables that are open in Excel."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from bonequant import InputError, Regions
from bonequant.api.batches import batch_cases, review_case, run_batch, save_correction
from bonequant.api.files import read_table, write_regions
from bonequant.settings.batch import BatchSettings
from filecases.cohorts import GRID, LABELS, write_case

TALUS_ONLY = Regions.from_labels(LABELS * (LABELS == 1), GRID, {1: "talus_left"})
CLASSIFYING = BatchSettings(model="foot-thresholds", units="hu")


@pytest.fixture
def scans(tmp_path, monkeypatch):
    monkeypatch.setattr("bonequant.batch.workers._pool", lambda *_, **__: ThreadPoolExecutor(1))
    for seed, name in enumerate("abc"):
        write_case(tmp_path / "in", name, seed)
    return tmp_path / "in"


def cases_in(path):
    return read_table(path)["case"].unique().tolist()


@contextmanager
def open_in_excel(path):
    """On Windows it is enough to have the file open."""
    real = Path.replace

    def replace_unless_open(draft, target):
        if Path(target) == path:
            raise PermissionError(13, "Access is denied")
        return real(draft, target)

    with (
        path.open() if os.name == "nt" else mock.patch.object(Path, "replace", replace_unless_open)
    ):
        yield


def test_a_rejected_case_leaves_the_tables_and_comes_back_unchanged(scans, tmp_path):
    out = tmp_path / "out"
    run_batch(scans, out, CLASSIFYING)
    whole = {name: (out / name).read_bytes() for name in ("features.csv", "predictions.csv")}
    review_case(out, "b", "rejected")
    for again in (False, True):
        if again:
            assert "kept out of the tables: 1" in run_batch(scans, out, CLASSIFYING).notes[-1]
        assert [cases_in(out / name) for name in whole] == [["a", "c"]] * 2
        assert [cases_in(out / "rejected" / name) for name in whole] == [["b"]] * 2
    review_case(out, "b", "accepted")
    assert {name: (out / name).read_bytes() for name in whole} == whole
    assert read_table(out / "cases.csv")["decision"].fillna("").tolist() == ["", "accepted", ""]


def test_a_decision_outlasts_another_protocol_but_not_other_segments(scans, tmp_path):
    out = tmp_path / "out"
    run_batch(scans, out)
    for case, decision in zip("abc", ("accepted", "rejected", "rejected"), strict=True):
        review_case(out, case, decision)
    run_batch(scans, out, BatchSettings(already_trabecular=True, units="hu"))
    assert batch_cases(out)["decision"].tolist() == ["accepted", "rejected", "rejected"]
    write_regions(TALUS_ONLY, scans / "a.seg.nrrd")
    save_correction(out, "b", TALUS_ONLY)
    with pytest.raises(InputError, match="no current values"):
        review_case(out, "b", "accepted")
    run_batch(scans, out)
    assert batch_cases(out)["decision"].tolist() == ["", "", "rejected"]
    assert cases_in(out / "features.csv") == ["a", "b"]


def test_a_case_without_the_protocols_bones_is_not_measured(scans, tmp_path):
    unnamed = Regions.from_labels(LABELS, GRID, {1: "bone_1", 2: "bone_2"})
    write_regions(replace(unnamed, segmenter="foot 0123"), scans / "a.seg.nrrd")
    write_regions(unnamed, scans / "b.seg.nrrd")
    result = run_batch(scans, tmp_path / "out", CLASSIFYING)
    cases = batch_cases(result.folder)
    assert cases["status"].tolist() == ["failed", "measured", "measured"]
    assert cases["reason"][0].startswith("No bone of the foot or ankle was found")
    assert cases["review"].tolist()[1:] == [
        "No segment is named as a bone of the foot or ankle.",
        "",
    ]


@pytest.mark.parametrize("table", ["features", "cases", "failures", "predictions"])
def test_a_table_open_in_excel_stops_nothing(scans, tmp_path, table):
    out = tmp_path / "out"
    run_batch(scans, out, CLASSIFYING)
    write_case(scans, "d", 3)
    with open_in_excel(out / f"{table}.csv"):
        result = run_batch(scans, out, CLASSIFYING)
        assert cases_in(result.features) == cases_in(result.predictions) == list("abcd")
        assert batch_cases(out)["status"].tolist() == ["measured"] * 4
    if table != "predictions":  # which is moved aside as outdated, if it can be
        assert f"The new table is '{table} (new).csv'" in result.notes[-1]
    assert run_batch(scans, out, CLASSIFYING).reused == 4
    assert not list(out.glob("*(new)*"))


def test_predictions_outlast_a_run_without_the_model_but_never_pass_for_current(scans, tmp_path):
    out = tmp_path / "out"
    before = Path(run_batch(scans, out, CLASSIFYING).predictions).read_bytes()
    measuring = replace(CLASSIFYING, model="", protocol="foot-ct")
    run_batch(scans, out, measuring)
    assert (out / "predictions.csv").read_bytes() == before
    write_case(scans, "a", 9)
    run_batch(scans, out, measuring)
    assert [path.read_bytes() for path in out.glob("predictions*")] == [before]
    assert not (out / "predictions.csv").exists()
