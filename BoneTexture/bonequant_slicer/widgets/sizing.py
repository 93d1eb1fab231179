"""Making content fit Slicer's narrow, scrolling module panel."""

from typing import Any

import qt

from bonequant_slicer.widgets.events import Listener

_SETTLE_MS = 60  # wrapped labels and tables take a few turns of the event loop to find their height


def keep_tall_enough(widget: Any) -> Listener:
    """Hold a widget at the height that its wrapped text needs. Keep the result while it lives.

    Once a module has been left and entered again, Slicer's panel no longer asks for that height,
    so that labels are cut and print over what follows them.
    """

    def fit(event: Any) -> None:
        needed = max(widget.layout().totalHeightForWidth(widget.width), 0)
        if needed != widget.minimumHeight:
            widget.setMinimumHeight(needed)

    return Listener(widget, (qt.QEvent.LayoutRequest, qt.QEvent.Resize, qt.QEvent.Show), fit)


def reveal(widget: Any) -> None:
    """Scroll the panel just far enough to show a widget, or as much of its top as fits."""

    def scroll() -> None:
        area = widget.parentWidget() if widget and widget.visible else None
        while area and not area.inherits("QScrollArea"):
            area = area.parentWidget()
        if area:
            top = widget.mapTo(area.widget(), qt.QPoint(0, 0)).y()
            bar = area.verticalScrollBar()
            bar.setValue(min(top, max(bar.value, top + widget.height - area.viewport().height)))

    qt.QTimer.singleShot(_SETTLE_MS, scroll)
