"""The Train tab."""

from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import qt
from slicer.i18n import tr as _

from bonequant.settings.column_plan import read_plan
from bonequant.settings.errors import Cancelled, InputError
from bonequant.settings.plain import to_plain
from bonequant.settings.stats import StatisticsSettings
from bonequant.settings.training import WHO_OUTCOMES, CohortSettings, TrainingSettings
from bonequant.words import capitalised, outcome_words
from bonequant_slicer import installer
from bonequant_slicer.tables import show_table
from bonequant_slicer.tasks import Task
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.form import SettingsForm
from bonequant_slicer.widgets.inputs import (
    PresetBox,
    push_button,
    results_area,
    section,
    side_by_side,
)
from bonequant_slicer.widgets.sizing import reveal
from BoneTextureLib.actions import reporting, training
from BoneTextureLib.tabs.base import Tab, TableInput
from BoneTextureLib.tabs.classify import MODEL_FILES
from BoneTextureLib.tabs.columns import ColumnPlan
from BoneTextureLib.tabs.results import ask_where_to_save, open_in_browser, saved
from BoneTextureLib.tabs.suggesting import Suggesting
from BoneTextureLib.tabs.validation import ValidationSummary

_SHARED = (*(field.name for field in fields(CohortSettings)), "features", "exclude")
_PLAN_FILES = "Plans of columns (*.toml)"


class TrainTab(Tab):
    def __init__(self, choices: Choices, classify_with: Any) -> None:
        """`classify_with` takes a model's path to the Classify tab."""
        super().__init__("train", choices)
        self.model: Path | None = None
        self._add_inputs()
        self.preview = self.add_quiet_job(self.form)
        tip = _("Validate by person with every choice made inside the folds, and save the model.")
        self.job = self.add_job(self.form, _("Train and validate…"), tip, self._train, self._done)
        self._add_results(classify_with)
        self._add_columns(section(self.form, _("Columns")))
        self._add_statistics(section(self.form, _("Statistics")))
        self._add_advanced(section(self.form, _("Advanced")))

        self.pause = qt.QTimer(self.widget)  # so that typing does not start a job for each letter
        self.pause.setSingleShot(True)
        self.pause.setInterval(400)
        self.pause.connect("timeout()", self.enter)
        for changing in (self.table, self.clinical, self.outcome, self.positive, self.recipe):
            changing.on_change(lambda: self.pause.start())
        self.settings.on_change(lambda: self.pause.start())
        self.columns.on_change(lambda: self.pause.start())

    def enter(self) -> None:
        """Say who and what would be trained on."""
        self.pause.stop()
        if self.table.table is None:
            self.columns.show([])
            self.preview.cancel()
            self.preview.say("")
        elif self.widget.visible and installer.is_installed("core"):
            self.preview.start(self._preview(), lambda text: text)

    def close(self) -> None:
        self.pause.stop()
        super().close()

    def _add_inputs(self) -> None:
        self.table = TableInput(self, "table", _("A batch's features.csv, or any table of people."))
        self.clinical = TableInput(self, "clinical", _("More columns, matched by case or person."))
        titles = {name: capitalised(outcome_words(name)) for name in WHO_OUTCOMES}
        rules = "".join(f"\n{titles[name]}: {rule}" for name, rule in WHO_OUTCOMES.items())
        tip = _("The column to predict, or a rule on T-scores:") + rules
        self.outcome = Suggesting(tip, {n: title for n, title in titles.items() if "_" in n})
        self.positive = Suggesting(_("The outcome's value that counts as positive."))
        self.recipe = PresetBox(
            "recipes", _("Recipes (*.toml)"), _("The preprocessing, learners and validation.")
        )
        self.recipe.value = TrainingSettings().recipe
        self.form.addRow(_("Features:"), self.table.widget)
        self.form.addRow(_("Clinical:"), self.clinical.widget)
        self.form.addRow(_("Outcome:"), self.keep("outcome", self.outcome).widget)
        self.form.addRow(_("Positive:"), self.keep("positive", self.positive).widget)
        self.form.addRow(_("Recipe:"), self.keep("recipe", self.recipe).widget)

    def _add_columns(self, form: Any) -> None:
        self._columns_section = form.parentWidget()
        self.columns = ColumnPlan(form)
        self.open_plan = push_button(_("Open…"), _("Use a saved plan."), self._open_plan)
        self.save_plan = push_button(
            _("Save…"), _("Keep this plan for another run, or for a script."), self._save_plan
        )
        self.reset_plan = push_button(_("Reset"), _("Forget your changes."), self._reset_plan)
        form.addRow(side_by_side(self.open_plan, self.save_plan, self.reset_plan))
        # What was said of one table or outcome must not vouch for a column of the next.
        for changing in (self.table, self.clinical, self.outcome):
            changing.on_change(self._reset_plan)
        self.keep("columns", self.columns)

    def _reset_plan(self) -> None:
        self.columns.value = {}

    def _open_plan(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.widget, _("Open"), "", _PLAN_FILES):
            try:
                self.columns.value = to_plain(read_plan(path, self.outcome.value))
            except InputError as error:
                self.preview.say(str(error), error=True)

    def _save_plan(self) -> None:
        if path := ask_where_to_save(self.widget, "columns.toml", _PLAN_FILES):
            self.job.start(self._saving_plan(path), saved)

    def _saving_plan(self, path: Path) -> Task[Path]:
        given = {"clinical": self.clinical.table, "settings": self._settings()}
        yield from training.plan_columns(self.table.table, **given, save=path)
        return path

    def _add_advanced(self, form: Any) -> None:
        tip = _("Another cohort, on which the finished model is tested once.")
        self.external = TableInput(self, "external", tip)
        self.external_clinical = TableInput(self, "external_clinical", tip)
        form.addRow(_("External features:"), self.external.widget)
        form.addRow(_("External clinical:"), self.external_clinical.widget)
        skip = ("outcome", "positive", "recipe")
        self.settings = self.keep("settings", SettingsForm(form, TrainingSettings, skip))

    def _add_statistics(self, form: Any) -> None:
        self.tests = self.keep("tests", SettingsForm(form, StatisticsSettings, _SHARED))
        tip = _("Group comparisons, correlations, box plots and cut-offs, saved into a folder.")
        self.statistics = self.add_job(
            form, _("Compare groups…"), tip, self._compare, self._compared
        )

    def _add_results(self, classify_with: Any) -> None:
        self.results, form = results_area(self.form)
        self.summary = ValidationSummary(form)
        self.report = push_button(
            _("Report…"), _("Save a page with the cohort, validation and plots."), self._report
        )
        self.use = push_button(
            _("Use this model"),
            _("Take the model to the Classify tab."),
            lambda: classify_with(str(self.model)),
        )
        form.addRow(side_by_side(self.report, self.use))

    def _settings(self) -> TrainingSettings:
        chosen = {name: getattr(self, name).value for name in ("outcome", "positive", "recipe")}
        return replace(self.settings.settings(), **chosen, columns=self.columns.choices)

    def _preview(self) -> Task[str]:
        table, settings = self.table.table, self._settings()
        given = {"clinical": self.clinical.table, "settings": settings}
        outcomes = (yield from training.preview_training(table, **given, outcome=""))["outcomes"]
        self.outcome.suggest(list(outcomes))
        self.positive.suggest([str(value) for value in outcomes.get(settings.outcome, ())])
        plan = yield from training.plan_columns(table, **given)
        self.columns.show(plan["columns"])
        if not settings.outcome:
            return _("Choose the outcome.")
        if any(row["question"] for row in plan["columns"]):
            self._columns_section.collapsed = False
        preview = yield from training.preview_training(table, **given)
        lists = [line for line in preview["text"] if line.startswith(("Features", "Not features"))]
        count = _("Features: {count}").format(count=len(preview["features"]))
        return "\n".join([*(line for line in preview["text"] if line not in lists), count])

    def _train(self) -> Task[Any]:
        given = {"clinical": self.clinical.table, "settings": self._settings()}
        table = self.table.table
        yield from training.preview_training(table, **given)  # refuse before asking for a file
        path = ask_where_to_save(self.widget, "model.bqmodel", MODEL_FILES)
        if path is None:
            raise Cancelled
        self.results.setVisible(False)
        given |= {
            "external": self.external.table,
            "external_clinical": self.external_clinical.table,
        }
        description = yield from training.train(table, path, **given)
        with TemporaryDirectory() as folder:
            self.summary.gallery.show((yield from training.plot_model(path, folder)))
        return path, description

    def _done(self, result: tuple[Path, dict[str, Any]]) -> str:
        self.model, description = result
        self.summary.show(description)
        self.results.setVisible(True)
        reveal(self.results)
        return saved(self.model)

    def _report(self) -> None:
        if self.model and (path := ask_where_to_save(self.widget, "model.html", "*.html")):
            self.job.start(reporting.model_report(self.model, path), open_in_browser)

    def _compare(self) -> Task[Any]:
        cohort = self._settings()
        settings = replace(self.tests.settings(), **{n: getattr(cohort, n) for n in _SHARED})
        training.cohort_table(self.table.table)
        folder = qt.QFileDialog.getExistingDirectory(
            self.widget, _("Make the folder 'statistics' in")
        )
        if not folder:
            raise Cancelled
        return reporting.study_statistics(
            self.table.table,
            Path(folder, "statistics"),
            clinical=self.clinical.table,
            settings=settings,
        )

    def _compared(self, result: Any) -> str:
        show_table(result.comparisons)
        return " ".join([open_in_browser(Path(result.report)), *result.notes])
