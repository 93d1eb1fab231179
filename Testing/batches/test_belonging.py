"""Results and corrections stay with their scan, plans are honoured, and nobody is named."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import bonequant
from bonequant import Image, InputError, Regions, plan_batch, run_batch, save_correction
from bonequant.api.files import read_table, write_image, write_regions, write_table
from filecases.cohorts import BONES, GRID, LABELS, hounsfield, talus_mean, write_case
from filecases.dicom import write_series

TALUS_ONLY = Regions.from_labels(LABELS * (LABELS == 1), GRID, {1: "talus_left"})


@pytest.fixture(autouse=True)
def in_a_folder_with_threads(monkeypatch, tmp_path):
    monkeypatch.setattr("bonequant.batch.workers._pool", lambda *_, **__: ThreadPoolExecutor(1))
    monkeypatch.chdir(tmp_path)


def measured(source="in"):
    """For each case, its talus's mean and how many bones it has."""
    rows = read_table(run_batch(source, "out").features).groupby("case")
    return {case: (round(own["mean"].iloc[0], 6), len(own)) for case, own in rows}


def bones(seed, count=2):
    return round(talus_mean(seed), 6), count


def test_swapped_scans_of_one_size_and_date_take_their_values_and_corrections_along(tmp_path):
    for seed, name in enumerate("ab"):
        write_image(Image(hounsfield(seed), GRID), f"in/{name}.nii")
        write_regions(BONES, f"in/{name}.seg.nrrd")
        os.utime(f"in/{name}.nii", (0, 0))
    measured()
    save_correction("out", "a", TALUS_ONLY)
    assert measured() == {"a": bones(0, 1), "b": bones(1)}
    bonequant.review_case("out", "a", "accepted")
    for old, new in ("ac", "ba", "cb"):
        (tmp_path / f"in/{old}.nii").rename(f"in/{new}.nii")
    with pytest.raises(InputError, match="has changed since the run"):
        bonequant.open_case("out", "a")
    assert measured() == {"a": bones(1), "b": bones(0, 1)}
    assert bonequant.batch_cases("out")["decision"].tolist() == ["", "accepted"]


def test_a_correction_waits_while_its_scan_is_gone(tmp_path):
    write_case(tmp_path / "in", "a", 0)
    measured()
    write_regions(TALUS_ONLY, "out/segmentations/a.seg.nrrd")
    shutil.move("in/a.nii.gz", "kept")
    write_case(tmp_path / "in", "a", 1)
    assert "whose scan has changed or gone: 1" in run_batch("in", "out").notes[0]
    assert measured() == {"a": bones(1)}
    write_case(tmp_path / "in", "z", 2)
    shutil.move("kept", "in/z.nii.gz")
    assert measured() == {"a": bones(1), "z": bones(0, 1)}


def study(folder, seed, **tags):
    write_series(folder / "dicom", hounsfield(seed), study=f"study {seed}", **tags)
    write_regions(BONES, folder / "bones.seg.nrrd")


def test_a_follow_up_study_renames_no_case(tmp_path):
    study(tmp_path / "in/p1/2020", 0)
    (first,) = measured()
    save_correction("out", first, TALUS_ONLY)
    study(tmp_path / "in/p1/2021", 1)
    found = measured()
    assert found.pop(first) == bones(0, 1) and list(found.values()) == [bones(1)]


def test_a_correction_in_a_folder_of_format_1_follows_its_case_to_the_pseudonym(tmp_path):
    study(tmp_path / "in/p1", 0)
    (name,) = measured()
    shutil.rmtree("out/segmentations")
    shutil.rmtree("out/progress")
    for table in (tmp_path / "out/cases.csv", tmp_path / "out-key.csv"):
        table.write_bytes(table.read_bytes().replace(name.encode(), b"p1"))
    description = tmp_path / "out/batch.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"format_version": 1}))
    write_regions(TALUS_ONLY, "out/segmentations/p1.seg.nrrd")
    assert measured() == {name: bones(0, 1)}


def test_a_plan_s_problems_and_exclusions_hold_and_its_edits_are_kept(tmp_path, cli):
    for seed, name in enumerate("abcd"):
        write_case(tmp_path / "in", name, seed)
    shutil.copy("in/a.seg.nrrd", "in/a_mask.seg.nrrd")
    for _ in range(2):
        assert cli("batch", "in", "--plan", "plan.csv").code == 0
    plan = read_table("plan.csv").assign(exclude=["", "calcaneus", "yes", "no"])
    plan.loc[0, "regions"] = plan["regions"][1]
    write_table(plan, "plan.csv")
    assert "may hold your edits" in cli("batch", "in", "--plan", "plan.csv").err
    result = run_batch("plan.csv", "out")
    assert "The plan notes a problem" in read_table(result.failures)["reason"].item()
    rows = read_table(result.features).query("voxels > 0")
    assert rows.groupby("case").size().to_dict() == {"b": 1, "d": 2}


def test_masks_in_a_folder_are_not_segmented_over(tmp_path, cli):
    write_case(tmp_path, "a", 0)
    before = {path: path.read_bytes() for path in write_regions(BONES, "masks")}
    assert (
        "may hold corrections" in cli("segment", "a.nii.gz", "--model", "foot", "-o", "masks").err
    )
    assert {path: path.read_bytes() for path in before} == before


def test_no_spelling_of_an_identity_reaches_the_results_or_a_report(tmp_path, cli):
    secrets = ("29-02-48", "P471", "Myuraa")
    named = Regions.from_labels(LABELS, GRID, {1: "talus", 2: "Myuraa 29-02-48"})
    for seed, secret in enumerate(secrets):
        folder = tmp_path / "in" / secret
        write_series(folder, hounsfield(seed), study=secret, SeriesDescription=secret)
        write_regions(named, folder.with_suffix(".seg.nrrd"))
    write_case(folder, "Myuraa_converted", 7)
    run_batch("in", "out")
    for case in bonequant.batch_cases("out")["case"]:
        save_correction("out", case, named)
    assert run_batch("in", "out").measured == 4
    bonequant.batch_report("out")
    for number, scan in enumerate((folder, folder / "Myuraa_converted.nii.gz")):
        options = ("-o", f"out/{number}.csv", "--report", f"out/{number}.html")
        assert cli("measure", scan, "in/Myuraa.seg.nrrd", *options).code == 0
    bonequant.case_report(folder, named, "out/case.html")
    for path in (tmp_path / "out").rglob("*.*"):
        text = path.name.encode() + path.read_bytes()
        assert not [word for word in secrets if word.encode() in text.partition(b"base64")[0]], path
        assert b"Myuraa" not in text, path


def test_a_placeholder_id_joins_nobody_and_a_manifest_s_id_wins(tmp_path):
    for seed in range(6):
        study(tmp_path / f"removed/{seed}", seed, PatientID="REMOVED", PatientName="REMOVED")
        study(tmp_path / f"same/{seed}", seed, PatientID="12345")
    assert "person" not in plan_batch("removed") and "person" not in plan_batch("same")
    listed = pd.DataFrame({"case": ["mine", "too"], "scan": ["same/0", "same/1"]})
    assert plan_batch(listed)["person"].nunique() == 1
    plan = plan_batch(listed.assign(patient_id=["x", "y"]))
    assert "person" not in plan and plan["case"].tolist() == ["mine", "too"]
