"""The Batch tab."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from bonequant.settings.batch import BatchSettings
from bonequant.settings.errors import InputError
from bonequant_slicer import installer
from bonequant_slicer.tasks import Task
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.form import SettingsForm
from bonequant_slicer.widgets.inputs import (
    PresetBox,
    path_edit,
    section,
)
from bonequant_slicer.widgets.listing import Listing
from bonequant_slicer.widgets.sizing import reveal
from BoneTextureLib.actions import batches
from BoneTextureLib.tabs.base import Tab, TableInput
from BoneTextureLib.tabs.classify import MODEL_FILES
from BoneTextureLib.tabs.measure import protocol_box
from BoneTextureLib.tabs.queue import ReviewQueue

_PRESETS = ("protocol", "segmenter", "model")


class BatchTab(Tab):
    def __init__(self, choices: Choices, train_on: Any) -> None:
        """`train_on` takes a feature table's path to the Train tab."""
        super().__init__("batch", choices)
        self._planned: Any = None
        self._add_inputs()
        tip = _("First list the cases and how they are paired. Then run them, or resume.")
        self.job = self.add_job(self.form, "", tip, self._next_step, lambda message: message)
        self.plan = Listing(most_rows=6)
        self.form.addRow(self.plan.widget)
        self.queue = ReviewQueue(self, train_on)
        self._add_advanced(section(self.form, _("Advanced")))

        self.source.connect("currentPathChanged(QString)", self._forget_plan)
        for changing in (self.manifest, self.settings, self.protocol, self.segmenter, self.model):
            changing.on_change(self._forget_plan)
        self._forget_plan()

    def enter(self) -> None:
        """List the cases of an earlier run into the chosen folder."""
        folder = self.output.currentPath
        earlier = folder and folder != self.queue.folder and Path(folder, "batch.json").is_file()
        if earlier and not self.job.running and installer.is_installed("core"):
            self.job.start(self._review(folder))

    def _add_inputs(self) -> None:
        self.source = path_edit(_("A folder of scans or DICOM studies, with any segmentations."))
        self.output = path_edit(
            _("The folder for the results. A run into it resumes."), saving=True
        )
        self.protocol = protocol_box(_("The model's, or as drawn"))
        self.segmenter = PresetBox(
            "weights",
            _("Segmenters (*.safetensors)"),
            _("The U-Net for the cases that have no segmentation."),
            empty=_("The protocol's, if needed"),
        )
        self.model = PresetBox(
            "models", MODEL_FILES, _("A model to apply to every case."), empty=_("None")
        )
        self.form.addRow(_("Scans:"), self.keep("source", self.source))
        self.form.addRow(_("Protocol:"), self.keep("protocol", self.protocol).widget)
        self.form.addRow(_("Segmenter:"), self.keep("segmenter", self.segmenter).widget)
        self.form.addRow(_("Results:"), self.keep("output", self.output))
        self.output.connect("currentPathChanged(QString)", self._change_output)

    def _add_advanced(self, advanced: Any) -> None:
        self.manifest = TableInput(
            self, "manifest", _("A table with the columns case and scan, in place of the folder.")
        )
        advanced.addRow(_("Manifest:"), self.manifest.widget)
        advanced.addRow(_("Model:"), self.keep("model", self.model).widget)
        skip = (*_PRESETS, "calibration")
        self.settings = self.keep("settings", SettingsForm(advanced, BatchSettings, skip))

    def _request(self) -> tuple[Any, BatchSettings]:
        source = self.manifest.table or self.source.currentPath
        if not source:
            raise InputError(_("Choose the folder of scans first."))
        presets = {name: getattr(self, name).value for name in _PRESETS}
        return source, replace(self.settings.settings(), **presets)

    def _forget_plan(self) -> None:
        self._planned = None
        self.source.setEnabled(self.manifest.table is None)
        self.job.button.setText(_("List cases"))

    def _change_output(self) -> None:
        if self.widget.visible:
            self.enter()

    def _next_step(self) -> Task[str]:
        return self._run() if self._planned else self._plan()

    def _plan(self) -> Task[str]:
        request = self._request()
        rows = yield from batches.plan_batch(*request)
        self.queue.hide()
        self.plan.show(
            [""], [[_planned(row)] for row in sorted(rows, key=lambda r: not r["problem"])]
        )
        reveal(self.plan.widget)
        if request == self._request():
            self._planned = rows
            self.job.button.setText(_("Run {count} cases").format(count=len(rows)))
        problems = sum(bool(row["problem"]) for row in rows)
        return _("Check the list. Cases with a problem: {count}.").format(count=problems)

    def _run(self) -> Task[str]:
        (source, settings), folder = self._request(), self.output.currentPath
        if not folder:
            raise InputError(_("Choose a folder for the results."))
        result = yield from batches.run_batch(source, folder, settings)
        yield from self._review(folder)
        counts = _("{measured} measured ({reused} of them earlier), {failed} failed.")
        return " ".join([counts.format(**vars(result)), *result.notes])

    def _review(self, folder: str) -> Task[None]:
        yield from self.queue.show(folder)
        self.plan.show([""], [])
        reveal(self.queue.widget)


def _planned(row: dict[str, Any]) -> str:
    """A case, and under it its problem or what will be measured."""
    scan = _("series {series}").format(**row) if row["series"] else _file(row["scan"])
    pairing = f"{scan} + {_file(row['regions']) or row['pairing']}"
    return f"{row['case']}\n{row['problem'] or pairing}"


def _file(path: str | None) -> str:
    return Path(path).name if path else ""
