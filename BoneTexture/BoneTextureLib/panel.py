"""The module's panel: five tabs, and the Python packages."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from bonequant.settings.presets import builtins
from bonequant.settings.protocol import load_protocol
from bonequant_slicer.installer.panel import PackagesPanel
from bonequant_slicer.segments import segmenter_of
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.following import scene_timer
from bonequant_slicer.widgets.sizing import keep_tall_enough
from BoneTextureLib.tabs.base import Tab
from BoneTextureLib.tabs.batch import BatchTab
from BoneTextureLib.tabs.classify import ClassifyTab
from BoneTextureLib.tabs.maps import MapsTab
from BoneTextureLib.tabs.measure import MeasureTab
from BoneTextureLib.tabs.train import TrainTab


class Panel:
    def __init__(self, layout: Any, parameter_node: Callable[[], Any]) -> None:
        self._choices = Choices(parameter_node)
        self.measure = MeasureTab(self._choices)
        self.maps = MapsTab(self._choices)
        self.classify = ClassifyTab(self._choices)
        self.train = TrainTab(self._choices, self._classify_with)
        self.batch = BatchTab(self._choices, self._train_on)
        self._tabs = (self.measure, self.maps, self.classify, self.train, self.batch)
        titles = (_("Measure"), _("Maps"), _("Classify"), _("Train"), _("Batch"))

        # A QTabWidget is always as tall as its tallest page, so pages are hidden by hand.
        self.bar = qt.QTabBar()
        self.bar.setUsesScrollButtons(False)
        self.bar.setMinimumWidth(1)  # the tabs give up some padding, and do not widen the panel
        layout.addWidget(self.bar)
        for tab, title in zip(self._tabs, titles, strict=True):
            self.bar.addTab(title)
            layout.addWidget(tab.widget)
        layout.addStretch(1)
        self.packages = PackagesPanel(layout)

        self.bar.connect("currentChanged(int)", self.enter)
        self._choices.keep("tab", self.bar)
        self._choices.restore()
        scene = slicer.mrmlScene
        self._observer = scene.AddObserver(scene.EndImportEvent, lambda *event: self.enter(), -2.0)
        self._height = keep_tall_enough(layout.parentWidget())
        self._follower = scene_timer(self.bar, self._follow_scene)
        self.enter()

    def enter(self) -> None:
        current = self._tabs[self.bar.currentIndex]
        for tab in self._tabs:
            tab.widget.setVisible(tab is current)
        current.enter()
        self.packages.refresh()

    def show(self, tab: Tab) -> None:
        self.bar.setCurrentIndex(self._tabs.index(tab))

    def measure_with(self, scan: Any, regions: Any) -> None:
        """Make the Measure tab ready for a new segmentation, with the protocol of its U-Net."""
        self.measure.inputs.scan.setCurrentNode(scan)
        self.measure.inputs.regions.setCurrentNode(regions)
        made_by = segmenter_of(regions)
        for name in builtins("protocols"):
            if made_by and made_by.partition(" ")[0] == load_protocol(name).segmenter:
                self.measure.protocol.value = name
        self.show(self.measure)

    def close(self) -> None:
        slicer.mrmlScene.RemoveObserver(self._observer)
        self._follower.stop()
        self._choices.close()
        self.packages.job.cancel()
        for tab in self._tabs:
            tab.close()

    def _follow_scene(self) -> None:
        for scan_tab in (self.measure, self.maps, self.classify):
            scan_tab.inputs.follow_scene()
        for tab in self._tabs:
            tab.follow_scene()

    def _classify_with(self, model: str) -> None:
        self.classify.model.value = model
        self.show(self.classify)

    def _train_on(self, table: str) -> None:
        self.train.table.file.setText(table)
        self.show(self.train)
