"""The panel's section "Train your own model"."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from bonequant.settings.errors import Cancelled
from bonequant.settings.presets import builtins
from bonequant.settings.segmenter_training import SegmenterTraining
from bonequant.settings.segmenting import SUFFIX, read_spec
from bonequant.words import name_words
from bonequant_slicer.tables import read_table, show_table
from bonequant_slicer.tasks import Task
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.form import SettingsForm
from bonequant_slicer.widgets.inputs import PresetBox, path_edit, section
from bonequant_slicer.widgets.job import JobWidget
from BoneSegmenterUNetLib.cases import CaseList, scene_cases
from BoneSegmenterUNetLib.inputs import model_filter
from BoneSegmenterUNetLib.loss_curve import LossCurve
from BoneSegmenterUNetLib.training import Trained, train


class TrainingSection:
    def __init__(self, layout: Any, choices: Choices, use_model: Callable[[str], None]) -> None:
        self._use_model = use_model
        form = section(layout, _("Train your own model"))
        self.section = form.parentWidget()
        self.cases = CaseList(form)
        self.folder = path_edit(
            _("A folder of scans and their segmentations. If set, it replaces the list above.")
        )
        self.start_from = PresetBox(
            "weights",
            model_filter(),
            _("Fine-tuning a model needs far fewer scans than training a new one."),
            names=[name for name in builtins("weights") if read_spec(name).kind != "clinical"],
            empty=_("A new network"),
        )
        self.output = path_edit(_("The model file to write."), model_filter(), saving=True)
        self.resume = qt.QCheckBox(_("Resume a cancelled training"))
        self.resume.setChecked(True)
        self.resume.setToolTip(_("Only with the same file, cases and settings."))
        form.addRow(_("Or a folder:"), self.folder)
        form.addRow(_("Start from:"), self.start_from.widget)
        form.addRow(_("Save as:"), self.output)
        form.addRow(self.resume)
        self.settings = SettingsForm(
            section(form, _("Advanced")), SegmenterTraining, ["start_from"]
        )
        self.job = JobWidget(
            _("Train"), self._training, self._done, _("Train, and test on patients kept aside.")
        )
        self.curve = LossCurve()
        form.addRow(self.job.widget)
        form.addRow(self.curve.widget)
        for name in ("folder", "start_from", "output", "settings"):
            choices.keep(f"train.{name}", getattr(self, name))

    def _training(self) -> Task[Trained]:
        self.cases.refresh()
        self.curve.clear()
        output = self.output.currentPath
        if output and Path(output).suffix != SUFFIX:
            self.output.currentPath = output = output + SUFFIX
        question = _("{name} exists. Replace it with the new model?").format(name=Path(output).name)
        if Path(output).is_file() and not slicer.util.confirmOkCancelDisplay(question, "BoneQuant"):
            raise Cancelled
        return train(
            self.folder.currentPath or scene_cases(),
            output,
            settings=replace(self.settings.settings(), start_from=self.start_from.value),
            resume=None if self.resume.checked else False,
            on_epoch=self.curve.add,
        )

    def _done(self, trained: Trained) -> str:
        self._use_model(trained.path)
        dice: dict[str, list[float]] = {}
        for row in read_table(trained.scores).rows():
            if row["dice"] is not None:
                dice.setdefault(row["label"], []).append(row["dice"])
        lines = [_("Saved {name}, and chose it as the model.").format(name=Path(trained.path).name)]
        for label, values in dice.items():
            text = _("{label}: mean Dice {dice:.3f} (cases kept aside: {count})")
            lines.append(
                text.format(label=name_words(label), dice=fmean(values), count=len(values))
            )
        if dice:
            show_table(trained.scores)
        return "\n".join([*lines, *trained.notes])
