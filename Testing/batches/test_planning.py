import pandas as pd
import pytest

from bonequant import InputError
from bonequant.api.batches import plan_batch
from bonequant.batch.workers import fit_workers
from bonequant.settings.batch import BatchSettings
from filecases.cohorts import hounsfield
from filecases.dicom import write_series


def touch(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def pairs(plan, root):
    inside = f"{root.as_posix()}/"
    return {r.case: r.regions.replace("\\", "/").removeprefix(inside) for r in plan.itertuples()}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("p1.nrrd p1.seg.nrrd p10.nrrd p10.seg.nrrd", {"p1": "p1.seg.nrrd", "p10": "p10.seg.nrrd"}),
        ("a_image.nii a-Label.nii.gz ._a_image.nii", {"a_image": "a-Label.nii.gz"}),
        ("imagesTr/f_1_0000.nii.gz labelsTr/f_1.nii.gz", {"f_1_0000": "labelsTr/f_1.nii.gz"}),
        (
            "s1/ct.nii s1/segmentations/hip.nii s1/segmentations/femur.nii",
            {"s1": "s1/segmentations"},
        ),
        ("scans/s1.nii masks/s1/hip.nii masks/s1/femur.nii", {"s1": "masks/s1"}),
        ("s1/foot.nrrd s1/Segmentation.seg.nrrd", {"s1_foot": "s1/Segmentation.seg.nrrd"}),
        ("s1/v1/s1_v1.mha s1/v1/s1_v1_mask.mha", {"s1_v1": "s1/v1/s1_v1_mask.mha"}),
        ("a.nii a.seg.nrrd out/batch.json out/segmentations/a.seg.nrrd", {"a": "a.seg.nrrd"}),
    ],
)
def test_scans_and_segmentations_are_paired_as_people_lay_them_out(tmp_path, files, expected):
    touch(tmp_path, files)
    plan = plan_batch(tmp_path)
    assert pairs(plan, tmp_path) == expected and not plan["problem"].any()


@pytest.mark.parametrize(
    ("files", "problems"),
    [
        ("a.nii b.seg.nrrd", ["no segmentation", "no scan of the same name"]),
        ("a.nii a_mask.nii a.seg.nrrd", ["Several segmentations"]),
        ("a_ct.nii a_mri.nii a.seg.nrrd", ["fits 2 scans"] * 2),
        ("a.nii a.nrrd", ["Several scans would get this name"] * 2),
    ],
)
def test_doubtful_pairs_are_never_guessed(tmp_path, files, problems):
    touch(tmp_path, files)
    for problem, found in zip(problems, plan_batch(tmp_path)["problem"], strict=True):
        assert problem in found


def test_a_rule_picks_each_study_s_series_and_a_case_can_override_it(tmp_path):
    for study in ("a", "b"):
        tags = {"study": study, "PatientID": f"X{study}99"}
        folder = tmp_path / f"study_{study}"
        write_series(folder / "soft", hounsfield(0), number=2, ConvolutionKernel="B30", **tags)
        write_series(folder / "thin", hounsfield(0), number=3, step=(0, 0, 1), **tags)
    plan = plan_batch(tmp_path)
    assert plan["scan"].str[-7:].tolist() == ["study_a", "study_b"] and "person" not in plan
    assert plan["series"].tolist() == ["3: CT, 12 axial slices, 1 mm apart"] * 2
    assert plan_batch(tmp_path, BatchSettings(series="kernel:b30"))["series"][0].startswith("2:")
    assert "No series fits" in plan_batch(tmp_path, BatchSettings(series="B70"))["problem"][0]
    plan.loc[1, "series"] = "2"
    assert [series[0] for series in plan_batch(plan)["series"]] == ["3", "2"]
    alone = plan_batch(tmp_path / "study_a")
    assert (alone["case"].tolist(), alone["series"][0][0]) == ([plan["case"][0]], "3")


def test_studies_mixed_in_one_folder_are_separate_cases_of_their_person(tmp_path):
    for study in ("a", "b"):
        write_series(tmp_path, hounsfield(0), study=study)
    plan = plan_batch(tmp_path)
    assert plan["case"].str.startswith("case-").all() and plan["case"].nunique() == 2
    assert plan["person"].nunique() == 1
    assert plan_batch(plan)["series"].tolist() == plan["series"].tolist()


def test_a_manifest_is_read_as_people_write_it(tmp_path):
    touch(tmp_path, "scans/a.nii a.seg.nrrd")
    (tmp_path / "list.csv").write_text(
        "My study\nCase;Image;Mask;Index side;Exclude;Age\n"
        '007;scans\\a.nii;a.seg.nrrd;L;"talus, cuboid";71,5\n008;gone.nii;;up;;\n009;;;;;\n'
    )
    plan = plan_batch(tmp_path / "list.csv")
    first = plan.loc[0, ["case", "scan", "index_side", "exclude", "Age", "problem"]].tolist()
    assert first == ["007", str(tmp_path / "scans/a.nii"), "left", "talus;cuboid", 71.5, ""]
    assert "'index_side' must be" in plan["problem"][1] and "no scan" in plan["problem"][2]


def test_what_cannot_be_a_cohort_is_refused(tmp_path):
    causes = {
        "holds no scans": tmp_path,
        "needs a column 'scan'": pd.DataFrame({"file": ["a.nii"]}),
        "2 cases called": pd.DataFrame({"case": ["a", "A"], "scan": ["a.nii", "b.nii"]}),
    }
    for cause, source in causes.items():
        with pytest.raises(InputError, match=cause):
            plan_batch(source)


def test_workers_are_fitted_to_cores_and_memory():
    def workers(gigabytes, voxels, segmenting=False):
        return fit_workers(
            cores=16, free_bytes=gigabytes * 1e9, voxels=voxels, segmenting=segmenting
        )

    assert [workers(64, 80e6), workers(8, 80e6), workers(2, 400e6)] == [16, 5, 1]
    assert workers(64, 80e6, segmenting=True) == 4
