"""A read-only table that fits a narrow panel: its text wraps, and it is as tall as its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from math import floor, isfinite, log10
from typing import Any

import qt

from bonequant_slicer.widgets.events import Listener

_SWATCH = 12  # pixels
_PADDING = 4


@dataclass(frozen=True)
class Cell:
    text: str
    number: bool = False  # which is set to the right
    bold: bool = False
    colour: tuple[float, float, float] | None = None  # of a swatch before the text
    tip: str = ""


def number_cells(values: Sequence[float | None], decimals: int | None = None) -> list[Cell]:
    """Numbers that share their decimals: by default, enough for three digits of the largest."""
    if decimals is None:
        largest = max((abs(v) for v in values if v is not None and isfinite(v)), default=0)
        decimals = max(0, 2 - floor(log10(largest))) if largest else 0
    texts = ("–" if value is None else f"{value:z,.{decimals}f}" for value in values)
    return [Cell(text.replace("-", "−"), number=True) for text in texts]


class Listing:
    """The column `wide` takes the width that is left. Past `most_rows`, the table scrolls."""

    def __init__(self, wide: int = 0, most_rows: int = 40) -> None:
        self._wide, self._most_rows = wide, most_rows
        self.widget = table = qt.QTableWidget()
        table.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        table.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
        table.setSelectionMode(qt.QAbstractItemView.SingleSelection)
        table.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
        table.setShowGrid(False)
        table.horizontalHeader().setHighlightSections(False)
        table.horizontalHeader().setDefaultAlignment(qt.Qt.AlignLeft | qt.Qt.AlignVCenter)
        table.verticalHeader().setVisible(False)
        table.verticalHeader().setMinimumSectionSize(table.fontMetrics().height() + _PADDING)
        table.setVisible(False)
        # A layout overlooks a change of height that is made while it is resizing its widgets.
        self._soon = qt.QTimer(table)
        self._soon.setSingleShot(True)
        self._soon.connect("timeout()", self._fit)
        self._resizing = Listener(
            table.viewport(), (qt.QEvent.Resize,), lambda _: self._soon.start()
        )

    def show(self, titles: Sequence[str], rows: Sequence[Sequence[Cell | str | None]]) -> None:
        """A row of one cell is a heading across the table. Empty titles are not shown."""
        table = self.widget
        table.clearSpans()
        table.setRowCount(0)
        table.setColumnCount(len(titles))
        table.setHorizontalHeaderLabels(list(titles))
        table.horizontalHeader().setVisible(any(titles))
        table.setRowCount(len(rows))
        for row, cells in enumerate(rows):
            for column, given in enumerate(cells):
                cell = given if isinstance(given, Cell) else Cell(given or "")
                table.setItem(row, column, _item(cell))
                if cell.number:
                    table.horizontalHeaderItem(column).setTextAlignment(_right())
            if len(cells) < len(titles):
                table.setSpan(row, 0, 1, len(titles))
        self._fit()
        table.setVisible(bool(rows))

    def on_click(self, action: Callable[..., Any]) -> None:
        """`action` gets the row and, if it takes two arguments, the column."""
        self.widget.connect("cellClicked(int,int)", action)

    def _fit(self) -> None:
        table = self.widget
        if not table.columnCount:
            return
        room, wide = table.viewport().width, self._wide % table.columnCount
        table.setWordWrap(False)  # or a column's width would depend on how it is wrapped now
        for column in set(range(table.columnCount)) - {wide}:
            table.resizeColumnToContents(column)
            table.setColumnWidth(
                column, min(table.columnWidth(column), table.viewport().width // 2)
            )
            room -= table.columnWidth(column)
        table.setColumnWidth(wide, room)
        table.setWordWrap(True)
        table.resizeRowsToContents()
        scrolls = table.rowCount > self._most_rows
        table.setVerticalScrollBarPolicy(
            qt.Qt.ScrollBarAlwaysOn if scrolls else qt.Qt.ScrollBarAlwaysOff
        )
        header = table.horizontalHeader()
        height = sum(map(table.rowHeight, range(min(table.rowCount, self._most_rows))))
        height += 2 * table.frameWidth + (0 if header.isHidden() else header.sizeHint.height())
        table.setFixedHeight(height)


def _right() -> Any:
    return qt.Qt.AlignRight | qt.Qt.AlignVCenter


def _item(cell: Cell) -> Any:
    item = qt.QTableWidgetItem(cell.text)
    if cell.number:
        item.setTextAlignment(_right())
    if cell.tip or not cell.number:
        item.setToolTip(f"<qt>{escape(cell.tip or cell.text)}</qt>" if cell.text else "")
    if cell.bold:
        font = item.font()
        font.setBold(True)
        item.setFont(font)
    if cell.colour:
        swatch = qt.QPixmap(_SWATCH, _SWATCH)
        swatch.fill(qt.QColor.fromRgbF(*cell.colour))
        item.setIcon(qt.QIcon(swatch))
    return item
