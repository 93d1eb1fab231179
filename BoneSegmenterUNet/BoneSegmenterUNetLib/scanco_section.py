"""The panel's section "Scanco files"."""

from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from bonequant.settings.errors import Cancelled
from bonequant.settings.plain import from_plain
from bonequant.settings.scanco import ScancoCalibration
from bonequant_slicer.spelling import parse
from bonequant_slicer.tasks import Task
from bonequant_slicer.views import show_only
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.inputs import node_selector, note_label, section
from bonequant_slicer.widgets.job import JobWidget
from BoneSegmenterUNetLib.scanco import calibrate, write_masks


class ScancoSection:
    def __init__(self, layout: Any, choices: Choices) -> None:
        form = section(layout, _("Scanco files"))
        self.section = form.parentWidget()
        form.addRow(note_label(_("Drop AIM and ISQ files on Slicer to open them.")))

        self.masks = node_selector(["vtkMRMLSegmentationNode"], _("The segments to write."))
        self.export_job = JobWidget(
            _("Save as AIM masks…"), self._exporting, self._exported, _("A file for each segment.")
        )
        form.addRow(_("Segmentation:"), self.masks)
        form.addRow(self.export_job.widget)

        self.scan = node_selector(
            ["vtkMRMLScalarVolumeNode"], _("A scan whose file has lost its calibration.")
        )
        form.addRow(_("Scan:"), self.scan)
        self.numbers = {}
        for name, label, logged in (
            ("mu_water", _("µ of water:"), "HU: mu water"),
            ("slope", _("Density slope:"), "Density: slope"),
            ("intercept", _("Density intercept:"), "Density: intercept"),
            ("mu_scaling", _("µ scaling:"), "Mu_Scaling"),
        ):
            self.numbers[name] = edit = qt.QLineEdit()
            edit.setToolTip(_("'{line}' in the scanner's log.").format(line=logged))
            form.addRow(label, edit)
            choices.keep(f"scanco.{name}", edit)
        self.numbers["mu_scaling"].setText("8192")
        self.native = qt.QCheckBox(_("The scan is in native numbers"))
        self.native.setToolTip(_("For a scan that another program converted from AIM or ISQ."))
        self.calibrate_job = JobWidget(
            _("Set calibration"),
            self._calibrating,
            self._calibrated,
            _("It is saved with the scene."),
        )
        form.addRow(self.native)
        form.addRow(self.calibrate_job.widget)

    def _exporting(self) -> Task[list[Path]]:
        path = qt.QFileDialog.getSaveFileName(self.section, _("Save masks"), "", "AIM (*.aim)")
        if not path:
            raise Cancelled
        return write_masks(self.masks.currentNode(), path if Path(path).suffix else f"{path}.aim")

    def _exported(self, files: list[Path]) -> str:
        return _("Saved {names}.").format(names=", ".join(file.name for file in files))

    def _calibrating(self) -> Task[Any]:
        typed = {name: parse(float, edit.text) for name, edit in self.numbers.items()}
        calibration = from_plain(ScancoCalibration, typed | {"native": self.native.checked})
        return calibrate(self.scan.currentNode(), calibration)

    def _calibrated(self, volume: Any) -> str:
        show_only(volume)
        return _("{name} now carries this calibration.").format(name=volume.GetName())
