"""A widget to draw on, in the colours of Slicer's light or dark style."""

from abc import ABC, abstractmethod
from typing import Any

import qt

from bonequant_slicer.widgets.events import Listener

# Blue and orange, which the colour-blind tell apart too: for a light and for a dark background.
_BLUE, _ORANGE = ("#0072b2", "#56b4e9"), ("#c85200", "#f0a030")


class Canvas(ABC):
    """Subclasses define `draw`, and call `widget.update()` when there is something new."""

    def __init__(self) -> None:
        self.widget = qt.QWidget()
        self._painting = Listener(self.widget, (qt.QEvent.Paint,), self._paint)

    @abstractmethod
    def draw(self, painter: Any, width: int) -> None:
        """Paint the whole widget."""

    def ink(self, opacity: float = 1.0) -> Any:
        """The colour of text."""
        colour = qt.QColor(self.widget.palette.color(qt.QPalette.WindowText))
        colour.setAlphaF(opacity)
        return colour

    @property
    def blue(self) -> Any:
        return qt.QColor(_BLUE[self._is_dark])

    @property
    def orange(self) -> Any:
        return qt.QColor(_ORANGE[self._is_dark])

    @property
    def _is_dark(self) -> bool:
        return bool(self.ink().lightness() > 127)

    def _paint(self, event: Any) -> None:
        painter = qt.QPainter()
        painter.begin(self.widget)
        try:
            painter.setRenderHint(qt.QPainter.Antialiasing)
            self.draw(painter, self.widget.width)
        finally:
            painter.end()
