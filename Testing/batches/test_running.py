import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import filelock
import pandas as pd
import pytest

from bonequant import Cancelled, InputError, Regions
from bonequant.api.batches import batch_cases, open_case, run_batch, save_correction
from bonequant.api.files import read_regions, read_table, write_regions, write_table
from bonequant.api.measuring import measure
from bonequant.cohort.loading import load_cohort
from bonequant.settings.batch import BatchSettings
from bonequant.settings.training import CohortSettings
from filecases.cohorts import BONES, GRID, LABELS, hounsfield, talus_mean, write_case, write_cohort
from filecases.dicom import PATIENT, write_series

TALUS_ONLY = Regions.from_labels(LABELS * (LABELS == 1), GRID, {1: "talus_left"})


@pytest.fixture(autouse=True)
def threads_for_processes(monkeypatch):
    """Spares each run the start of its workers. test_interruptions.py runs real ones."""
    monkeypatch.setattr("bonequant.batch.workers._pool", lambda *_, **__: ThreadPoolExecutor(1))


@pytest.fixture
def segmented(monkeypatch, tmp_path):
    """The cases that were given to the segmenter, which here answers with the true bones."""
    asked = []

    def segment(image, **_):
        asked.append(image.name)
        return replace(BONES, segmenter="stand-in", notes=("Check slice 3",))

    (tmp_path / "weights").write_text("1")
    monkeypatch.setattr("bonequant.api.segmenting.segment", segment)
    monkeypatch.setattr("bonequant.api.batches.read_spec", nullcontext)
    return asked


def test_bad_cases_are_rows_of_failures_and_the_rest_is_measured(tmp_path, cli):
    cohort = write_cohort(tmp_path / "Müller 骨", 5)
    run = cli("batch", cohort, "-o", tmp_path / "out")
    assert run.code == 1 and "Cases failed: 3" in run.err
    assert "c0003: c0003.nii.gz + c0003.seg.nrrd" in run.out
    failures = read_table(tmp_path / "out/failures.csv").set_index("case")["reason"]
    assert failures.index.tolist() == ["c0000", "c0001", "c0002"]
    for reason, cause in zip(failures, ("damaged", "no segmentation", "empty"), strict=True):
        assert cause in reason
    single = [measure(cohort / f"{c}.nii.gz", cohort / f"{c}.seg.nrrd") for c in ("c0003", "c0004")]
    write_table(pd.concat(single), tmp_path / "single.csv")
    assert (tmp_path / "out/features.csv").read_bytes() == (tmp_path / "single.csv").read_bytes()
    for seed in range(3):
        write_case(cohort, f"c000{seed}", seed)
    run = cli("batch", cohort, "-o", tmp_path / "out")
    assert run.code == 0 and "5 (2 from an earlier run)" in run.out


def test_a_batch_sweeps_and_takes_regions_as_trabecular_when_asked(tmp_path, cli):
    cohort = write_cohort(tmp_path / "scans", 5)
    cli("batch", cohort, "--sweep", "--already-trabecular", "-o", tmp_path / "out")
    table = read_table(tmp_path / "out" / "features.csv")
    assert table["setting"].nunique() == 1 + 168 and set(table["part"]) == {"trabecular"}


def test_a_case_is_redone_only_when_its_files_or_settings_change(tmp_path):
    for seed, name in enumerate("abc"):
        write_case(tmp_path, name, seed)
    manifest = pd.DataFrame({"case": ["007", "=1+1", "../c"]})
    manifest["scan"] = [str(tmp_path / f"{name}.nii.gz") for name in "abc"]
    manifest["regions"] = manifest["scan"].str.replace(".nii.gz", ".seg.nrrd")

    def reused(**settings):
        return run_batch(manifest, tmp_path / "out", BatchSettings(**settings)).reused

    assert [reused(), reused(workers=3)] == [0, 3]
    manifest["age"], manifest["side"], manifest["person"] = [71, 64, 58], "L", ["01", "01", "02"]
    assert reused() == 3
    write_case(tmp_path, "a", 9)
    manifest["exclude"] = ["", "", "calcaneus"]
    assert reused() == 1
    table = read_table(tmp_path / "out/features.csv").query("region == 'talus'")
    assert table["mean"].tolist() == pytest.approx([talus_mean(seed) for seed in (9, 1, 2)])
    carried = table[["case", "person", "side", "clinical_side", "age"]].to_numpy().tolist()
    assert carried[:2] == [["007", "01", "left", "L", 71], ["=1+1", "01", "left", "L", 64]]
    (tmp_path / "eight.toml").write_text("format_version = 1\n[texture]\nlevels = 8\n")
    assert [reused(protocol=str(tmp_path / "eight.toml")), reused(units="hu")] == [0, 0]


def test_a_cancelled_run_leaves_its_finished_cases_and_resumes(tmp_path):
    cohort, shown = write_cohort(tmp_path / "in", 12), []

    def stop_halfway(fraction, status):
        shown.append(status)
        if fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_batch(cohort, tmp_path / "out", progress=stop_halfway)
    assert "of 12 cases, 3 failed, about" in shown[-1] and shown[-1].endswith("left")
    finished = read_table(tmp_path / "out/features.csv")["case"].nunique()
    assert (batch_cases(tmp_path / "out")["status"] == "waiting").sum() == 9 - finished > 0
    result = run_batch(cohort, tmp_path / "out")
    assert (result.reused, result.measured) == (finished, 9)


def test_a_correction_is_measured_again_and_never_overwritten(tmp_path, segmented):
    out, settings = tmp_path / "out", BatchSettings(segmenter=str(tmp_path / "weights"))
    for seed, name in enumerate("abcd"):
        write_case(tmp_path / "in", name, seed)
    for name in "abc":
        (tmp_path / f"in/{name}.seg.nrrd").unlink()
    result = run_batch(tmp_path / "in", out, settings)
    assert segmented == ["a", "b", "c"] and "review: 3" in result.notes[0]
    assert read_regions(out / "segmentations/a.seg.nrrd").segmenter == "stand-in"

    write_regions(TALUS_ONLY, batch_cases(out)["correction"][0])
    save_correction(out, "d", TALUS_ONLY)
    corrections = {path: path.read_bytes() for path in out.glob("segmentations/[ad].*")}
    assert run_batch(tmp_path / "in", out, settings).reused == 2
    assert read_table(result.features).groupby("case").size().tolist() == [1, 2, 2, 1]
    assert run_batch(tmp_path / "in", out).reused == 4  # the saved ones serve without a segmenter
    assert run_batch(tmp_path / "in", out, replace(settings, protocol="foot-ct")).reused == 0
    assert segmented == ["a", "b", "c"]

    (tmp_path / "weights").write_text("2")
    run_batch(tmp_path / "in", out, settings)
    assert segmented[3:] == ["b", "c"]
    assert batch_cases(out)["corrected"].tolist() == [True, False, False, True]
    shutil.rmtree(out / "progress")
    run_batch(tmp_path / "in", out, settings)
    assert {path: path.read_bytes() for path in corrections} == corrections
    assert open_case(out, "d")[1].names == ["talus_left"]
    assert read_regions(tmp_path / "in/d.seg.nrrd").names == BONES.names


def test_a_correction_saved_while_the_segmenter_runs_is_kept(tmp_path, segmented, monkeypatch):
    def segment(image, **_):
        save_correction(tmp_path / "out", "a", TALUS_ONLY)
        return BONES

    write_case(tmp_path / "in", "a", 0)
    (tmp_path / "in/a.seg.nrrd").unlink()
    settings = BatchSettings(segmenter=str(tmp_path / "weights"))
    run_batch(tmp_path / "in", tmp_path / "out", settings)
    (tmp_path / "weights").write_text("2")
    monkeypatch.setattr("bonequant.api.segmenting.segment", segment)
    run_batch(tmp_path / "in", tmp_path / "out", settings)
    assert open_case(tmp_path / "out", "a")[1].names == ["talus_left"]


@pytest.mark.parametrize("by_manifest", [False, True])
def test_no_result_names_a_patient_and_the_key_lies_outside(tmp_path, by_manifest):
    named = Regions.from_labels(LABELS, GRID, {1: "talus", 2: "Mueller_heel"})
    folders = ["Müller Erika", "P-4711_visit2", "control_1", "Mueller_broken"]
    for seed, folder in enumerate(folders):
        paths = write_series(tmp_path / "in" / folder, hounsfield(seed), study=folder)
        write_regions(named, tmp_path / "in" / f"{folder}.seg.nrrd")
    paths[0].with_name("MUELLER.CT.1.IMA").write_bytes(b"cut")
    if by_manifest:
        listed = pd.DataFrame({"scan": [*folders, "Erika_gone"]})
        write_table(
            listed.assign(regions=listed["scan"] + ".seg.nrrd"), tmp_path / "in/manifest.csv"
        )
    else:
        write_regions(named, tmp_path / "in/Erika_old.seg.nrrd")
    result = run_batch(tmp_path / "in", tmp_path / "out")
    assert (result.measured, result.failed) == (3, 2)

    for path in (tmp_path / "out").rglob("*.*"):
        text = f"{path.name} {path.read_text(encoding='utf-8')}".casefold()
        assert not [word for word in ("ller", "erika", "p-4711", "19480229") if word in text]
    assert Path(result.key).parent == tmp_path
    table = read_table(result.features).query("region == 'talus'").set_index("case")
    key = read_table(result.key).set_index("case").loc[table.index]
    assert table.index.str.fullmatch("case-[0-9a-f]{10}").all()
    assert (key["patient_id"] == PATIENT["PatientID"]).all() and table["person"].nunique() == 1
    for case, scan in key["scan"].items():
        seed = folders.index(Path(scan).name)
        assert table.loc[case, "mean"] == pytest.approx(talus_mean(seed))
        image, regions = open_case(result.folder, case)
        assert (image.array == hounsfield(seed)).all() and image.name == case and regions
    Path(result.key).unlink()
    assert run_batch(tmp_path / "in", tmp_path / "out").reused == 3


def test_a_model_brings_its_protocol_and_classifies_the_table(tmp_path, cli):
    assert cli("simulate", "foot", "-o", tmp_path / "in").code == 0
    assert (
        cli("batch", tmp_path / "in", "--model", "foot-thresholds", "-o", tmp_path / "out").code
        == 0
    )
    assert set(read_table(tmp_path / "out/features.csv")["protocol"]) == {"foot-ct"}
    assert set(read_table(tmp_path / "out/predictions.csv")["case"]) == {"simulated_foot_001"}


def test_training_takes_the_table_as_it_is(tmp_path):
    for seed in range(6):
        write_case(tmp_path, str(seed), seed)
    rows = [(f"{n}.nii.gz", f"{n}.seg.nrrd", 60 + n, ["no", "yes"][n % 2]) for n in range(6)]
    write_table(
        pd.DataFrame(rows, columns=["scan", "regions", "age", "ill"]), tmp_path / "list.csv"
    )
    features = read_table(run_batch(tmp_path / "list.csv", tmp_path / "out").features)
    cohort = load_cohort(features, settings=CohortSettings(outcome="ill"))
    assert cohort.truth.tolist() == [False, True] * 3
    assert cohort.frame["age"].tolist() == list(range(60, 66))
    assert cohort.frame["talus.whole.mean"].tolist() == pytest.approx(
        list(map(talus_mean, range(6)))
    )


def test_a_folder_that_a_run_would_harm_is_refused(tmp_path):
    cohort, out = write_cohort(tmp_path / "in", 4), tmp_path / "out"
    write_table(pd.DataFrame({"mine": [1]}), out / "cases.csv")
    with pytest.raises(InputError, match="not from a batch"):
        run_batch(cohort, out)
    with pytest.raises(InputError, match="folder of their own"):
        run_batch(cohort, cohort)
    (out / "batch.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Update BoneQuant"):
        run_batch(cohort, out)
    with (
        filelock.FileLock(tmp_path / "busy/progress/lock"),
        pytest.raises(InputError, match="Another"),
    ):
        run_batch(cohort, tmp_path / "busy")
    assert read_table(out / "cases.csv")["mine"].tolist() == [1]
