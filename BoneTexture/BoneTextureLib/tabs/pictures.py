"""Plots in a panel."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import qt

from bonequant_slicer.spelling import title

_WIDTH = 320


class Gallery:
    """One picture at a time, each under a tab."""

    def __init__(self, form: Any) -> None:
        self.tabs = qt.QTabWidget()
        form.addRow(self.tabs)

    def show(self, files: Mapping[str, Path]) -> None:
        """The files are read at once, and need not stay."""
        while self.tabs.count:
            page = self.tabs.widget(0)
            self.tabs.removeTab(0)
            page.deleteLater()
        ratio = self.tabs.devicePixelRatioF()
        for name, path in files.items():
            picture = qt.QPixmap(str(path))
            picture = picture.scaledToWidth(round(_WIDTH * ratio), qt.Qt.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
            page = qt.QLabel()
            page.setAlignment(qt.Qt.AlignCenter)
            page.setPixmap(picture)
            self.tabs.addTab(page, "ROC" if name == "roc" else title(name))
