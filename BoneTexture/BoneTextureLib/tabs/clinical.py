"""Inputs for the clinical values that a model asks for."""

from collections.abc import Callable
from typing import Any

import qt
from slicer.i18n import tr as _

from bonequant.settings.errors import InputError
from bonequant.settings.plain import from_plain
from bonequant.words import input_words, spaced
from bonequant_slicer.spelling import parse
from bonequant_slicer.widgets.inputs import choice_box, results_area

_NUMBER: Any = float | None


class ClinicalForm:
    def __init__(self, layout: Any, on_change: Callable[[], Any]) -> None:
        self.widget, self._form = results_area(layout)
        self._on_change = on_change
        self.editors: dict[str, Any] = {}
        self._inputs: list[dict[str, Any]] = []

    def ask_for(self, inputs: list[dict[str, Any]]) -> None:
        """`inputs` come from a model's description. What is typed stays if they are the same."""
        inputs = [entry for entry in inputs if entry["source"] == "clinical"]
        if inputs == self._inputs:
            return
        while self._form.rowCount():
            self._form.removeRow(0)
        self._inputs, self.editors = inputs, {entry["name"]: _editor(entry) for entry in inputs}
        for entry in inputs:
            label = qt.QLabel()
            label.setTextFormat(qt.Qt.PlainText)
            unit = f" ({entry['unit']})" if entry["unit"] else ""
            label.setText(f"{input_words(entry['name'])}{unit}:")
            editor = self.editors[entry["name"]]
            self._form.addRow(label, editor)
            signal = "currentIndexChanged(int)" if entry["categories"] else "textChanged(QString)"
            editor.connect(signal, lambda: self._on_change())
        self.widget.setVisible(bool(inputs))

    def clear(self) -> None:
        inputs = self._inputs
        self.ask_for([])
        self.ask_for(inputs)

    @property
    def typed(self) -> list[str]:
        editors = self.editors.values()
        return [e.currentText if e.inherits("QComboBox") else e.text for e in editors]

    def values(self) -> dict[str, Any]:
        """What is filled in. The model says what it does about the rest."""
        values = {}
        for name, editor in self.editors.items():
            if editor.inherits("QComboBox"):
                values[name] = editor.currentData or None
            else:
                values[name] = from_plain(_NUMBER, parse(_NUMBER, editor.text), name)
        if values and all(value is None for value in values.values()):
            raise InputError(
                _("Fill in what the model asks for: {names}.").format(names=", ".join(values))
            )
        return values


def _editor(entry: dict[str, Any]) -> Any:
    if entry["categories"]:
        return choice_box(
            [("", ""), *((spaced(value), value) for value in entry["categories"])], ""
        )
    edit = qt.QLineEdit()
    if entry["low"] is not None:
        edit.setPlaceholderText(_("trained on {low:g} to {high:g}").format(**entry))
    return edit
