"""A bar chart of values against their cut-offs, as wide as the panel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import qt

from bonequant_slicer.widgets.canvas import Canvas
from bonequant_slicer.widgets.events import Listener

_GAP = 6  # pixels
_LEAST_BARS = 60


@dataclass(frozen=True)
class Bar:
    side: str
    value: float | None  # None draws no bar
    text: str  # the value, or why there is none
    positive: bool = False


@dataclass(frozen=True)
class Group:
    label: str
    cutoff: float
    cutoff_text: str
    bars: list[Bar]


class CutoffChart(Canvas):
    """Each group has its name and cut-off on the left, and a bar from zero for each side."""

    def __init__(self, on_click: Callable[[Group, Bar], Any]) -> None:
        super().__init__()
        self.groups: list[Group] = []
        self._top = 1.0
        self._on_click = on_click
        self._clicks = Listener(self.widget, (qt.QEvent.MouseButtonPress,), self._press)

    def show(self, groups: list[Group], top: float | None = None) -> None:
        """`top` is the end of the axis, by default a little past the largest number."""
        numbers = [n for g in groups for n in (g.cutoff, *(bar.value or 0 for bar in g.bars))]
        self.groups, self._top = groups, top or 1.02 * max(numbers, default=1)
        self.widget.setFixedHeight(len(groups) * self._group_height)
        self.widget.setVisible(bool(groups))
        self.widget.update()

    def draw(self, painter: Any, width: int) -> None:
        measure = self.widget.fontMetrics().horizontalAdvance
        labels = [text for group in self.groups for text in (group.label, group.cutoff_text)]
        values = [_value_text(b) for g in self.groups for b in g.bars if b.value is not None]
        left = max(map(measure, labels), default=0) + _GAP
        right = max(width - max(map(measure, values), default=0) - _GAP, left + _LEAST_BARS)
        for number, group in enumerate(self.groups):
            top = number * self._group_height
            if number % 2 == 0:
                painter.fillRect(qt.QRectF(0, top, width, self._group_height), self.ink(0.06))
            self._draw_group(painter, group, top + 1, left, right, width)

    @property
    def _line(self) -> int:
        return int(self.widget.fontMetrics().height())

    @property
    def _group_height(self) -> int:
        return max([2, *(len(group.bars) for group in self.groups)]) * self._line + 3

    def _draw_group(
        self, painter: Any, group: Group, top: int, left: int, right: int, width: int
    ) -> None:
        def write(text: str, x: float, y: float, opacity: float, to_right: bool = False) -> None:
            painter.setPen(self.ink(opacity))
            side = qt.Qt.AlignRight if to_right else qt.Qt.AlignLeft
            painter.drawText(qt.QRectF(x, y, width - x - 2, self._line), int(side), text)

        def place(value: float) -> float:
            return left + (right - left) * min(max(value / self._top, 0.01), 1)

        write(group.label, 2, top, 1)
        write(group.cutoff_text, 2, top + self._line, 0.7)
        start = top + (self._line / 2 if len(group.bars) == 1 else 0)
        for number, bar in enumerate(group.bars):
            y = start + number * self._line
            if bar.value is None:
                write(_value_text(bar), left, y, 0.7, to_right=True)
                continue
            area = qt.QRectF(left, y + 2, place(bar.value) - left, self._line - 4)
            painter.fillRect(area, self.orange if bar.positive else self.blue)
            painter.fillRect(qt.QRectF(place(group.cutoff) - 1, y, 2, self._line), self.ink())
            write(_value_text(bar), left, y, 1, to_right=True)

    def _press(self, event: Any) -> None:
        number, inside = divmod(event.pos().y(), self._group_height)
        if number < len(self.groups):
            bars = self.groups[number].bars
            self._on_click(self.groups[number], bars[min(inside // self._line, len(bars) - 1)])


def _value_text(bar: Bar) -> str:
    return f"{bar.side[:1].upper()} {bar.text}".strip()
