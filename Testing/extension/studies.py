"""The five studies on simulated raw input, by pressing buttons and again from the console.

Both ways must give the same tables and the same model. `make check-studies` runs this on a fresh
install. Alone, it uses this environment's packages: `studies.py [STUDY...]`.
"""

import csv
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

PEOPLE = 12


class Study(NamedTuple):
    scans: str  # the kind to simulate, or none
    protocol: str
    recipe: str
    outcome: str
    site: str = ""
    sweep: bool = False


STUDIES = {
    "foot": Study("foot", "foot-ct", "foot-svm", "osteoporosis"),
    "hrpqct": Study("hrpqct", "hrpqct-cortex", "cortex-xgboost", "diseased", "distal_radius"),
    "hip": Study("hip", "hip-ct", "hip-bayes", "diseased"),
    "serum": Study("", "", "serum-svm", "osteoporosis"),
    "knee": Study("knee", "cartilage-mri", "cartilage", "diseased", sweep=True),
}


@contextmanager
def timed(step):
    start = time.perf_counter()
    yield
    print(f"{time.perf_counter() - start:8.3f} s  {step}", flush=True)


def write_csv(path, rows):
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def clinical_values(number):
    """Every second person is diseased, as in a simulated cohort."""
    rng, diseased = np.random.default_rng(number), number % 2
    usual = {"age": 68, "height": 165, "weight": 70, "bmi": 25, "tp1np": 45 + 25 * diseased}
    usual |= {"picp": 110, "osteocalcin": 14, "vitamin_d": 45, "alp": 75}
    usual |= {"calcium": 2.3, "phosphate": 1.2}
    values = {name: round(mean * rng.normal(1, 0.08), 2) for name, mean in usual.items()}
    return values | {"sex": ("female", "male")[number // 2 % 2]}


def raw_input(study):
    """A manifest and a clinical table. Only the knees, which no U-Net knows, have segments."""
    from bonequant_slicer.tasks import run
    from bonequant_slicer.worker import call

    count = PEOPLE if study.scans else 5 * PEOPLE
    names = [f"simulated_{study.scans}_{number + 1:03}" for number in range(count + 1)]
    people = [
        {"case": name, "spine_t_score": -0.5 - 2.5 * (number % 2)} | clinical_values(number)
        for number, name in enumerate(names[:-1])
    ]
    write_csv("clinical.csv", people)
    if not study.scans:
        return
    run(call("api.simulating.simulate_cohort", study.scans, "scans", cases=count, seed=0))
    run(call("api.simulating.simulate_cohort", study.scans, "new", cases=2, seed=count))
    with Path("scans/manifest.csv").open(encoding="utf-8-sig") as file:
        cases = list(csv.DictReader(file))
    for number, case in enumerate(cases):
        if study.scans != "knee":
            del case["regions"]
        if study.scans in ("hip", "knee"):
            case["pair"] = number // 2
        if study.scans == "hip":
            case["index_side"] = ("left", "right")[number // 2 % 2]
        if study.site:
            case["site"] = study.site
    write_csv("scans/manifest.csv", cases)


def new_patient(logic, study):
    """The scan of a diseased person who was not trained on."""
    path = Path("new", f"simulated_{study.scans}_{PEOPLE + 2:03}.nrrd")
    scan = logic.load_scan(path)
    given = study.scans == "knee"
    return scan, logic.load_regions(path.with_suffix(".seg.nrrd"), scan) if given else None


def by_console(logic, study):
    from bonequant.settings.batch import BatchSettings
    from bonequant.settings.case import Case

    tables = {"table": "clinical.csv"}
    if study.scans:
        with timed("console: batch"):
            settings = BatchSettings(protocol=study.protocol, sweep=study.sweep)
            result = logic.run_batch("scans", "console", settings)
        assert (result.measured, result.failed) == (PEOPLE, 0)
        with timed("console: batch report"):
            logic.batch_report("console")
        tables = {"table": result.features, "clinical": "clinical.csv"}
    with timed("console: train"):
        model = logic.train(
            path="console.bqmodel", outcome=study.outcome, recipe=study.recipe, **tables
        )
    with timed("console: model report"):
        logic.model_report("console.bqmodel", "console.html")
    with timed("console: statistics"):
        logic.study_statistics(folder="console-statistics", outcome=study.outcome, **tables)
    asked = [entry["name"] for entry in model["inputs"] if entry["source"] == "clinical"]
    given = {"model": "console.bqmodel", "values": {n: clinical_values(99)[n] for n in asked}}
    if not study.scans:
        return model, logic.classify(**given)
    nodes = new_patient(logic, study)
    with timed("console: classify a new scan"):
        result = logic.classify_scan(*nodes, case=Case(site=study.site), **given)
    with timed("console: case report"):
        logic.case_report(result, "console-case.html")
    return model, result


def by_panel(logic, panel, study):
    from host.driving import finish, press

    batch, train, classify = panel.batch, panel.train, panel.classify
    if study.scans:
        panel.show(batch)
        batch.source.currentPath, batch.output.currentPath = "scans", "panel"
        batch.protocol.value = study.protocol
        batch.settings.editors["sweep"].value = study.sweep
        with timed("panel: batch"):
            press(batch.job)
            press(batch.job)
        with timed("panel: batch report"):
            press(batch.queue.job, batch.queue.report)
        press(batch.queue.job, batch.queue.train)
        train.clinical.file.setText("clinical.csv")
    else:
        panel.show(train)
        train.table.file.setText("clinical.csv")
    train.outcome.value, train.recipe.value = study.outcome, study.recipe
    train.enter()
    finish(train.preview)
    with timed("panel: train"):
        press(train.job)
    with timed("panel: model report"):
        press(train.job, train.report)
    with timed("panel: statistics"):
        press(train.statistics)
    if study.scans:
        classify.inputs.scan.setCurrentNode(new_patient(logic, study)[0])
    train.use.click()
    finish(classify.describing)
    for name, editor in classify.clinical_values.editors.items():
        enter = editor.setCurrentText if name in ("sex", "site") else editor.setText
        enter(str((clinical_values(99) | {"site": study.site.replace("_", " ")})[name]))
    with timed("panel: classify"):
        press(classify.job)
    if study.scans:
        with timed("panel: case report"):
            press(classify.job, classify.report)
    return logic.describe_model(train.model), classify.result


def walk_through(name):
    import slicer

    from bonequant_slicer.tables import read_table
    from host.modules import close_widget, open_widget

    study = STUDIES[name]
    print(f"-- {name}", flush=True)
    raw_input(study)
    widget = open_widget("BoneTextureAnalysis")
    ours, result = by_panel(widget.logic, widget.panel, study)
    predicted = read_table(result)
    close_widget(widget)
    slicer.mrmlScene.Clear()
    theirs, result = by_console(widget.logic, study)
    assert predicted == read_table(result)
    assert ours["validation"] == theirs["validation"]
    assert all(predicted.columns["prediction"])
    if name != "hip":  # simulated hips scatter so widely that the two groups truly overlap
        assert ours["auc"] > 0.8 and set(predicted.columns["prediction"]) <= {"positive", "yes"}
    if study.scans:
        assert Path("panel/features.csv").read_bytes() == Path("console/features.csv").read_bytes()
    slicer.mrmlScene.Clear()


def walk_through_all(names=STUDIES):
    from host.binding import QtGui, QtWidgets

    dialog = QtWidgets.QFileDialog
    dialog.getSaveFileName = lambda parent, caption, name, kind: (str(Path(name).resolve()), kind)
    dialog.getExistingDirectory = lambda *arguments: str(Path.cwd())
    QtGui.QDesktopServices.openUrl = lambda url: Path(url.toLocalFile()).read_text("utf-8")
    start = Path.cwd()
    for name in names:
        with TemporaryDirectory() as folder:
            os.chdir(folder)
            walk_through(name)
            os.chdir(start)


if __name__ == "__main__":
    root = Path(__file__).resolve().parents[2]
    sys.path += [str(root / "Testing"), str(root / "BoneTexture")]
    import host

    host.start()
    host.use_installed_packages()
    walk_through_all(sys.argv[1:] or STUDIES)
