"""The loss curve, drawn into the panel as training goes."""

from itertools import pairwise
from math import isfinite
from typing import Any

import qt
from slicer.i18n import tr as _

from bonequant.settings.segmenter_training import Epoch
from bonequant_slicer.widgets.canvas import Canvas

HEIGHT = 160
LEFT, TOP, BOTTOM = 42, 26, HEIGHT - 22


class LossCurve(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.epochs: list[Epoch] = []
        self.widget.setFixedHeight(HEIGHT)
        self.widget.setToolTip(_("Training stops when the validation loss no longer falls."))
        self.clear()

    def clear(self) -> None:
        self.epochs = []
        self.widget.hide()

    def add(self, epoch: Epoch) -> None:
        """Extend the curve. Each fold starts a new one."""
        self.epochs = [*(old for old in self.epochs if old.fold == epoch.fold), epoch]
        self.widget.show()
        self.widget.update()

    def draw(self, painter: Any, width: int) -> None:
        if not self.epochs:
            return
        last, right = self.epochs[-1], width - 12
        colours = {"training_loss": self.blue, "validation_loss": self.orange}
        curves = {
            name: [(e.epoch, getattr(e, name)) for e in self.epochs if isfinite(getattr(e, name))]
            for name in colours
        }
        highest = max((loss for curve in curves.values() for _n, loss in curve), default=0) or 1

        painter.setPen(self.ink(0.7))
        painter.drawLine(LEFT, TOP, LEFT, BOTTOM)
        painter.drawLine(LEFT, BOTTOM, right, BOTTOM)
        painter.drawText(6, TOP + 8, f"{highest:.2f}")
        painter.drawText(LEFT - 14, BOTTOM, "0")
        text = _("Run {run}, epoch {epoch}").format(run=last.fold, epoch=last.epoch)
        painter.drawText(LEFT, HEIGHT - 6, text)

        titles = (_("Training {:.3f}"), _("Validation {:.3f}"))
        for column, (name, title) in enumerate(zip(colours, titles, strict=True)):
            painter.setPen(qt.QPen(qt.QBrush(colours[name]), 2.0))
            painter.drawText(
                LEFT + (right - LEFT) // 2 * column, 16, title.format(getattr(last, name))
            )
            points = [
                qt.QPointF(
                    LEFT + (right - LEFT) * (number - 1) / max(last.epoch - 1, 1),
                    BOTTOM - (BOTTOM - TOP) * loss / highest,
                )
                for number, loss in curves[name]
            ]
            for start, end in pairwise(points):
                painter.drawLine(qt.QLineF(start, end))
