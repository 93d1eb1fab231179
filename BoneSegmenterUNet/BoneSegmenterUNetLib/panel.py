"""The panel of Bone Segmenter (U-Net)."""

from collections.abc import Callable
from typing import Any

import slicer
from slicer.i18n import tr as _

from bonequant_slicer.installer.panel import PackagesPanel
from bonequant_slicer.tasks import Task
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.following import scene_timer
from bonequant_slicer.widgets.inputs import node_selector, on_other_node, section
from bonequant_slicer.widgets.job import JobWidget
from bonequant_slicer.widgets.sizing import keep_tall_enough
from BoneSegmenterUNetLib.bone_list import BoneList
from BoneSegmenterUNetLib.inputs import ModelBox, device_box, units_box
from BoneSegmenterUNetLib.scanco_section import ScancoSection
from BoneSegmenterUNetLib.segmenting import segment
from BoneSegmenterUNetLib.training_section import TrainingSection


class Panel:
    def __init__(self, layout: Any, parameter_node: Callable[[], Any]) -> None:
        self._choices = Choices(parameter_node)
        self._add_segmenting(section(layout, _("Segment a scan"), collapsed=False))
        self.training = TrainingSection(layout, self._choices, self._use_model)
        self.scanco = ScancoSection(layout, self._choices)
        self.packages = PackagesPanel(layout)
        layout.addStretch(1)
        self._choices.restore()
        self._height = keep_tall_enough(layout.parentWidget())
        self._follower = scene_timer(layout.parentWidget(), self.bones.follow_scene)
        scene = slicer.mrmlScene
        self._observers = [
            scene.AddObserver(scene.StartCloseEvent, lambda *event: self._cancel_scene_jobs()),
            scene.AddObserver(scene.EndBatchProcessEvent, lambda *event: self.refresh()),
        ]

    def refresh(self) -> None:
        self.training.cases.refresh()
        self.packages.refresh()

    def close(self) -> None:
        self._cancel_scene_jobs()
        self.packages.job.cancel()
        self._follower.stop()
        self._choices.close()
        while self._observers:
            slicer.mrmlScene.RemoveObserver(self._observers.pop())

    def _add_segmenting(self, form: Any) -> None:
        self.scan = node_selector(["vtkMRMLScalarVolumeNode"], _("The CT or HR-pQCT scan."))
        self.model, self.units, self.device = ModelBox(), units_box(), device_box()
        form.addRow(_("Scan:"), self.scan)
        form.addRow(_("Model:"), self.model.widget)
        form.addRow(self.model.description)
        self.job = JobWidget(
            _("Segment"), self._segmenting, self._done, _("Segment into a new segmentation.")
        )
        form.addRow(self.job.widget)
        self.bones = BoneList(form)
        advanced = section(form, _("Advanced"))
        advanced.addRow(_("Units:"), self.units)
        advanced.addRow(_("Run on:"), self.device)
        on_other_node(self.scan, self._change_scan)
        for name in ("scan", "model", "units", "device"):
            self._choices.keep(name, getattr(self, name))

    def _change_scan(self) -> None:
        """What was said of one patient must not carry over to the next."""
        self.bones.hide()
        self.units.setCurrentIndex(0)

    def _segmenting(self) -> Task[tuple[Any, Any]]:
        scan = self.scan.currentNode()
        self.bones.hide()
        options = {"units": self.units.currentData or None, "device": self.device.currentData}
        return (yield from segment(scan, model=self.model.value, show=True, **options)), scan

    def _done(self, nodes: tuple[Any, Any]) -> None:
        self.bones.show(*nodes)
        self.packages.refresh()

    def _use_model(self, path: str) -> None:
        self.model.value = path

    def _cancel_scene_jobs(self) -> None:
        for job in (self.job, self.training.job, self.scanco.export_job, self.scanco.calibrate_job):
            job.cancel()
