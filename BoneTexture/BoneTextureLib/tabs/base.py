"""What the tabs have in common."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from bonequant.settings.units import Units
from bonequant_slicer.segments import REGION_CLASSES
from bonequant_slicer.tasks import Task
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.inputs import (
    choice_box,
    form_layout,
    node_selector,
    on_other_node,
    side_by_side,
)
from bonequant_slicer.widgets.job import Done, JobWidget
from BoneTextureLib.actions.derived import PROTOCOL
from BoneTextureLib.tabs.results import TABLE_FILES


class Tab:
    def __init__(self, name: str, choices: Choices) -> None:
        self._name, self._choices = name, choices
        self._jobs: list[JobWidget] = []
        self.widget = qt.QWidget()
        self.form = form_layout(self.widget)
        self.form.setContentsMargins(0, 4, 0, 0)

    def keep(self, name: str, widget: Any) -> Any:
        self._choices.keep(f"{self._name}.{name}", widget)
        return widget

    def add_job(
        self, form: Any, text: str, tip: str, start: Callable[[], Task[Any]], done: Done
    ) -> JobWidget:
        job = JobWidget(text, start, done, tip)
        form.addRow(job.widget)
        self._jobs.append(job)
        return job

    def add_quiet_job(self, form: Any) -> JobWidget:
        """A job with no button of its own."""
        job = JobWidget()
        form.addRow(job.widget)
        self._jobs.append(job)
        return job

    def enter(self) -> None:
        """Called when the tab comes into view."""

    def follow_scene(self) -> None:
        """Called several times a second, to notice edits in other modules."""

    def close(self) -> None:
        for job in self._jobs:
            job.cancel()


class ScanInputs:
    """A scan and its regions. Choosing another scan drops the regions of the last one."""

    def __init__(self, tab: Tab, without_regions: str, more: tuple[str, ...] = ()) -> None:
        self._tab = tab
        self._suggested: Any = None
        self.scan = node_selector(["vtkMRMLScalarVolumeNode"], _("The CT, HR-pQCT or MRI scan."))
        self.regions = node_selector(
            [*REGION_CLASSES, *more],
            _("A segmentation, label map or model. Name each segment after its bone and side."),
            none=without_regions,
        )
        self.units_box = choice_box(
            [(_("As the scan states"), ""), *((units.label, units.value) for units in Units)],
            _("What the grey values mean. NIfTI files, for one, do not say."),
        )
        tab.form.addRow(_("Scan:"), tab.keep("scan", self.scan))
        tab.form.addRow(_("Regions:"), tab.keep("regions", self.regions))
        self.on_scan(self._change_scan)

    def add_units(self, form: Any) -> None:
        form.addRow(_("Units:"), self._tab.keep("units", self.units_box))

    @property
    def nodes(self) -> tuple[Any, Any]:
        return self.scan.currentNode(), self.regions.currentNode()

    @property
    def units(self) -> str | None:
        return self.units_box.currentData or None

    def on_scan(self, action: Callable[[], Any]) -> None:
        on_other_node(self.scan, action)

    def suggest_regions(self) -> None:
        """If none are chosen, take the newest segmentation that was made on the scan."""
        self._suggested = self._newest_segmentation()
        if self._suggested and self.regions.currentNode() is None:
            self.regions.setCurrentNode(self._suggested)

    def follow_scene(self) -> None:
        """A segmentation that is loaded while the tab is open is suggested too, but only once."""
        if self._newest_segmentation() is not self._suggested:
            self.suggest_regions()

    def _newest_segmentation(self) -> Any:
        scan = self.scan.currentNode()
        for node in reversed(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")):
            drawn_on = node.GetNodeReference(node.GetReferenceImageGeometryReferenceRole())
            if scan and drawn_on is scan and not node.GetAttribute(PROTOCOL):
                return node
        return None

    def _change_scan(self) -> None:
        self.regions.setCurrentNodeID("")
        self.units_box.setCurrentIndex(0)
        self.suggest_regions()


class TableInput:
    """A table node, or in its place a file, which the engine reads however it was saved."""

    def __init__(self, tab: Tab, name: str, tooltip: str) -> None:
        self.selector = node_selector(["vtkMRMLTableNode"], tooltip, optional=True)
        self.file = qt.QLineEdit()
        self.file.setClearButtonEnabled(True)
        self.file.setToolTip(tooltip)
        self.browse = qt.QToolButton()
        self.browse.setText("…")
        self.browse.setToolTip(_("Choose a CSV or Excel file."))
        self.browse.connect("clicked()", self._browse)
        self.widget = side_by_side(self.selector, self.file, self.browse)
        self.file.connect("textChanged(QString)", self._show_one)
        self._show_one()
        tab.keep(name, self.selector)
        tab.keep(f"{name}_file", self.file)

    @property
    def table(self) -> Any:
        return self.file.text or self.selector.currentNode()

    def on_change(self, action: Callable[[], Any]) -> None:
        on_other_node(self.selector, action)
        self.file.connect("textChanged(QString)", lambda: action())

    def _show_one(self) -> None:
        self.file.setVisible(bool(self.file.text))
        self.selector.setVisible(not self.file.text)

    def _browse(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.widget, _("Open"), "", TABLE_FILES):
            self.file.setText(path)
