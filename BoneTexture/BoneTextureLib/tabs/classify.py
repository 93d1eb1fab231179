"""The Classify tab."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from bonequant.settings.case import Case
from bonequant.settings.errors import InputError
from bonequant.settings.training import CohortSettings
from bonequant_slicer import installer
from bonequant_slicer.freshness import is_outdated
from bonequant_slicer.picture import Picture, remove_picture
from bonequant_slicer.tables import show_table
from bonequant_slicer.tasks import Status, Task
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.form import SettingsForm
from bonequant_slicer.widgets.inputs import (
    PresetBox,
    note_label,
    on_other_node,
    push_button,
    results_area,
    section,
    show_text,
    side_by_side,
)
from bonequant_slicer.widgets.sizing import reveal
from BoneTextureLib.actions import classifying, reporting
from BoneTextureLib.actions.derived import REGIONS
from BoneTextureLib.actions.request import Request, markups_moved
from BoneTextureLib.actions.tables import save_table
from BoneTextureLib.tabs.base import ScanInputs, Tab, TableInput
from BoneTextureLib.tabs.clinical import ClinicalForm
from BoneTextureLib.tabs.predictions import PredictionSummary
from BoneTextureLib.tabs.results import ask_where_to_save, open_in_browser, saved

MODEL_FILES = "Models (*.bqmodel)"
_ONLY_FOR_TRAINING = ("outcome", "positive", "negative", "t_scores", "group", "include")


class ClassifyTab(Tab):
    def __init__(self, choices: Choices) -> None:
        super().__init__("classify", choices)
        self.result: Any = None
        self._asked: Any = None  # what was chosen and typed when the button was pressed
        self._described: str | None = None
        self.inputs = ScanInputs(self, _("Find them automatically"))
        tip = _("A built-in model, or a file made in the Train tab.")
        self.model = self.keep("model", PresetBox("models", MODEL_FILES, tip))
        self.description = note_label()
        self.form.addRow(_("Model:"), self.model.widget)
        self.form.addRow(self.description)
        self.clinical_values = ClinicalForm(self.form, self.follow_scene)
        tip = _("Measure the scan by the model's own protocol, and apply the model.")
        self.job = self.add_job(self.form, _("Classify"), tip, self._classify, self._done)
        self.describing = self.add_quiet_job(self.form)
        self._add_results()
        self.about = note_label()
        section(self.form, _("About this model")).addRow(self.about)
        self._add_advanced(section(self.form, _("Advanced")))

        self.model.on_change(self._change_model)
        self.inputs.on_scan(self._change_scan)
        self.table.on_change(self._change_table)
        on_other_node(self.inputs.regions, self.follow_scene)
        for changing in (self.case, self.cohort, self.clinical):
            changing.on_change(self.follow_scene)

    def enter(self) -> None:
        self.inputs.suggest_regions()
        busy = self.job.running or self.describing.running
        if self._described != self.model.value and not busy and installer.is_installed("core"):
            self.describing.start(self._describe())

    def follow_scene(self) -> None:
        """A verdict goes as soon as anything that it was made from has changed."""
        if self.result is not None and not self._is_current():
            removed = self.result.GetScene() is None
            self._forget_result()
            self.job.say("" if removed else _("The inputs have changed. Classify again."))

    def _add_advanced(self, form: Any) -> None:
        self.inputs.add_units(form)
        self.case = self.keep("case", SettingsForm(section(form, _("This case")), Case))
        cohort = section(form, _("Classify a table"))
        self.table = TableInput(self, "table", _("Features from the Measure or Batch tab."))
        self.clinical = TableInput(self, "clinical", _("The same people's clinical values."))
        cohort.addRow(_("Features:"), self.table.widget)
        cohort.addRow(_("Clinical:"), self.clinical.widget)
        self.cohort = self.keep("cohort", SettingsForm(cohort, CohortSettings, _ONLY_FOR_TRAINING))

    def _add_results(self) -> None:
        self.results, form = results_area(self.form)
        self.summary = PredictionSummary(form)
        self.whole = push_button(
            _("Full table"),
            _("Show every column beside the scan."),
            lambda: show_table(self.result),
        )
        self.save = push_button(_("Save table…"), _("Save it as CSV or Excel."), self._save)
        self.report = push_button(
            _("Report…"), _("Save a page with pictures, values and the prediction."), self._report
        )
        form.addRow(side_by_side(self.whole, self.save, self.report))

    def _question(self) -> Any:
        """Everything that is typed or chosen, but for the regions. Files count with their dates."""
        chosen = (self.model.value, self.table.table, self.clinical.table)
        files = [Path(name) for name in chosen if isinstance(name, str)]
        dates = [file.stat().st_mtime_ns for file in files if file.is_file()]
        typed = (self.clinical_values.typed, self.case.value, self.cohort.value, self.inputs.units)
        return chosen, dates, typed

    def _is_current(self) -> bool:
        if self._question() != self._asked or is_outdated(self.result):
            return False
        if not (features := self.result.GetNodeReference(classifying.FEATURES)):
            return True
        try:
            same_regions = Request.of(features).regions is self.inputs.regions.currentNode()
        except InputError:  # something that it was measured on has been removed
            return False
        return same_regions and not markups_moved(features)

    def _forget_result(self) -> None:
        result, self.result = self.result, None
        self.job.cancel()
        self.job.say("")
        self._hide_result(result)

    def _hide_result(self, result: Any) -> None:
        self.results.setVisible(False)
        self.description.setVisible(bool(self.description.text))
        if picture := Picture.of(result and result.GetNodeReference(classifying.FEATURES)):
            remove_picture(picture.nodes[0])  # its colours are the verdict too

    def _change_model(self) -> None:
        self._forget_result()
        self.describing.cancel()
        self.describing.say("")
        self._described = None
        show_text(self.description, "")
        self.about.setText("")
        self.clinical_values.ask_for([])
        if self.widget.visible:
            self.enter()

    def _change_scan(self) -> None:
        """What was said of one patient must not carry over to the next."""
        self._forget_result()
        self.case.value = {}
        self.clinical_values.clear()

    def _change_table(self) -> None:
        self._forget_result()
        for widget in (self.inputs.scan, self.inputs.regions, self.clinical_values.widget):
            widget.setEnabled(self.table.table is None)
        self.job.button.setText(_("Classify the table") if self.table.table else _("Classify"))

    def _describe(self) -> Task[dict[str, Any]]:
        model = self.model.value
        description = yield from classifying.describe_model(model)
        self._described = model
        show_text(self.description, description["description"] or description["name"])
        self.about.setText("\n".join(description["text"]))
        site = {
            "name": "site",
            "source": "clinical",
            "unit": "",
            "categories": description["sites"],
        }
        self.clinical_values.ask_for([site] * bool(description["sites"]) + description["needs"])
        return description

    def _classify(self) -> Task[Any]:
        result, self.result = self.result, None
        self._hide_result(result)
        while self.describing.running:  # its worker is starting, and will serve this job too
            yield Status(None, _("Starting"))
        self.describing.say("")
        inputs = (yield from self._describe())["needs"]
        self._asked = self._question()
        given = {"model": self.model.value, "settings": self.cohort.settings()}
        if table := self.table.table:
            return (yield from classifying.classify(table, clinical=self.clinical.table, **given))
        given["values"] = self.clinical_values.values()
        if all(entry["source"] == "clinical" for entry in inputs):
            return (yield from classifying.classify(**given))
        case = self.case.settings()
        case = replace(case, site=given["values"].pop("site", None) or case.site)
        given |= {"units": self.inputs.units, "case": case, "show": True}
        return (yield from classifying.classify_scan(*self.inputs.nodes, **given))

    def _done(self, result: Any) -> str:
        features = result.GetNodeReference(classifying.FEATURES)
        if features is not None and self.inputs.regions.currentNode() is None:
            self.inputs.regions.setCurrentNode(features.GetNodeReference(REGIONS))
        self.result = result
        self.summary.show(result)
        self.report.setVisible(features is not None)
        self.description.setVisible(False)  # the result needs the room
        self.results.setVisible(True)
        reveal(self.results)
        return ""

    def _save(self) -> None:
        if path := ask_where_to_save(self.widget, "predictions.csv", _("Tables (*.csv *.xlsx)")):
            self.job.start(save_table(self.result, path), saved)

    def _report(self) -> None:
        if path := ask_where_to_save(self.widget, "report.html", _("Web pages (*.html)")):
            self.job.start(reporting.case_report(self.result, path), open_in_browser)
