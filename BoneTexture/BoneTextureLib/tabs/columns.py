"""The Train tab's plan of the columns: what each one is, for the user to check and change."""

from collections.abc import Callable
from typing import Any

import qt
from slicer.i18n import tr as _

from bonequant.settings.column_plan import ROLE_LABELS, ColumnChoice
from bonequant.settings.plain import from_plain, to_plain
from bonequant.words import capitalised, input_words
from bonequant_slicer.spelling import parse
from bonequant_slicer.widgets.inputs import choice_box, note_label, results_area, show_text
from bonequant_slicer.widgets.listing import Cell, Listing

Row = dict[str, Any]

_MOST_ROWS = 300  # a texture study has thousands of measured columns


class ColumnPlan:
    """`value` is what the user has changed, as plain data by column."""

    def __init__(self, form: Any) -> None:
        self._choices: dict[str, ColumnChoice] = {}
        self._rows: list[Row] = []
        self._current = ""
        self._actions: list[Callable[[], Any]] = []
        self.listing, self.hint = Listing(most_rows=6), note_label()
        form.addRow(self.listing.widget)
        form.addRow(self.hint)
        self.editor, inner = results_area(form)
        roles = [(_(label), role) for role, label in ROLE_LABELS.items()]
        self.role = choice_box([(_("As found"), ""), *roles], _("What the column is."))
        self.unit, self.missing = qt.QLineEdit(), qt.QLineEdit()
        self.unit.setToolTip(_("The unit of its values, if the table does not state it."))
        self.missing.setToolTip(_("The codes that stand for a missing value, such as -9, 999."))
        inner.addRow(_("Role:"), self.role)
        inner.addRow(_("Unit:"), self.unit)
        inner.addRow(_("Missing codes:"), self.missing)
        self.listing.on_click(self._edit)
        self.role.connect("activated(int)", self._keep)
        for edit in (self.unit, self.missing):
            edit.connect("editingFinished()", self._keep)

    @property
    def choices(self) -> dict[str, ColumnChoice]:
        return dict(self._choices)

    @property
    def value(self) -> dict[str, Any]:
        return dict(to_plain(self._choices))

    @value.setter
    def value(self, plain: dict[str, Any]) -> None:
        self._choices = {name: from_plain(ColumnChoice, own) for name, own in plain.items()}
        self._current = ""
        self.editor.setVisible(False)
        self._announce()

    def on_change(self, action: Callable[[], Any]) -> None:
        self._actions.append(action)

    def show(self, rows: list[Row]) -> None:
        """Open questions come first, and what BoneQuant measured last."""
        order = sorted(rows, key=lambda row: (not row["question"], row["column"].count(".") >= 2))
        self._rows = order[:_MOST_ROWS]
        self.listing.show([_("Column"), _("Role")], [_cells(row) for row in self._rows])
        hint = _("Click a column to change it.") if rows else ""
        if len(rows) > _MOST_ROWS:
            hint += " " + _("A saved plan has the other {count}.").format(
                count=len(rows) - _MOST_ROWS
            )
        show_text(self.hint, hint)
        names = [row["column"] for row in self._rows]
        self.editor.setVisible(self._current in names)
        if self._current in names:
            self.listing.widget.selectRow(names.index(self._current))

    def _edit(self, index: int) -> None:
        row = self._rows[index]
        self._current = row["column"]
        choice = self._choices.get(self._current, ColumnChoice())
        self.role.setCurrentIndex(self.role.findData(choice.role or ""))
        self.unit.setText(choice.unit)
        self.unit.setPlaceholderText(row["unit"])
        self.missing.setText(", ".join(choice.missing or ()))
        self.editor.setVisible(True)

    def _keep(self) -> None:
        codes = tuple(parse(list[str], self.missing.text)) or None
        role, unit = self.role.currentData or None, self.unit.text.strip()
        choice = ColumnChoice(role=role, unit=unit, missing=codes)
        if self._current and choice != self._choices.get(self._current, ColumnChoice()):
            self._choices[self._current] = choice
            self._announce()

    def _announce(self) -> None:
        for action in self._actions:
            action()


def _cells(row: Row) -> list[Cell]:
    missing = (
        _("missing: {codes}").format(codes=", ".join(row["missing"])) if row["missing"] else ""
    )
    why = row["why"] if row["role"] in ("ignored", "scan") else ""
    details = capitalised("; ".join(filter(None, (why, missing))))
    name = input_words(row["column"])
    name += f" ({row['unit']})" if row["unit"] and "(" not in name else ""
    role = _("To decide") if row["question"] else _(ROLE_LABELS[row["role"]])
    tip = row["question"] or row["column"]
    return [Cell(f"{name}\n{details}".strip(), tip=tip), Cell(role, bold=bool(row["question"]))]
