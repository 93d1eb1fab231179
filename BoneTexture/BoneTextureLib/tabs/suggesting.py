"""An input with suggestions."""

from collections.abc import Callable
from typing import Any

import qt


class Suggesting:
    """A drop-down list whose value may also be typed, and outlasts its suggestions."""

    def __init__(self, tooltip: str, titles: dict[str, str] | None = None) -> None:
        """`titles` are the words to show for some values."""
        self._titles = titles or {}
        self.widget = qt.QComboBox()
        self.widget.setEditable(True)
        self.widget.setInsertPolicy(qt.QComboBox.NoInsert)
        self.widget.setSizeAdjustPolicy(qt.QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.widget.setToolTip(tooltip)

    @property
    def value(self) -> str:
        text = str(self.widget.currentText).strip()
        return next((value for value, title in self._titles.items() if title == text), text)

    @value.setter
    def value(self, text: str) -> None:
        self.widget.setEditText(self._titles.get(text, text))

    def suggest(self, texts: list[str]) -> None:
        kept = self.value
        self.widget.blockSignals(True)
        self.widget.clear()
        self.widget.addItems([self._titles.get(text, text) for text in texts])
        self.widget.setCurrentIndex(-1)
        self.value = kept
        self.widget.blockSignals(False)

    def on_change(self, action: Callable[[], Any]) -> None:
        self.widget.connect("editTextChanged(QString)", lambda: action())
