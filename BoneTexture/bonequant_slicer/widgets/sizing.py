"""Making content fit Slicer's narrow, scrolling module panel."""

from typing import Any

import qt

from bonequant_slicer.widgets.events import Listener

_SETTLE_MS = 60  # wrapped labels and tables take a few turns of the event loop to find their height


def keep_tall_enough(widget: Any) -> Listener:
    """Hold a panel at the size that its content needs. Keep the result while the panel lives.

    Once a module has been left and entered again, Slicer no longer asks how tall its wrapped text
    is, so that labels are cut and print over what follows them. And it widens the side panel to
    a module's preferred width, unless the module states its least.
    """

    def fit(event: Any) -> None:
        layout = widget.layout()
        least = layout.totalMinimumSize().width(), max(layout.totalHeightForWidth(widget.width), 0)
        if least != (widget.minimumWidth, widget.minimumHeight):
            widget.setMinimumSize(*least)
        # A QFormLayout may place its rows by the heights that it worked out for another width.
        # A change of one pixel makes it work them out again.
        layout.setGeometry(widget.rect.adjusted(0, 0, -1, 0))
        layout.setGeometry(widget.rect)
        if area := _scroll_area(widget):  # or the side panel keeps another module's least width
            area.parentWidget().updateGeometry()

    return Listener(widget, (qt.QEvent.LayoutRequest, qt.QEvent.Resize, qt.QEvent.Show), fit)


def reveal(widget: Any) -> None:
    """Scroll the panel just far enough to show a widget, or as much of its top as fits."""

    def scroll() -> None:
        if area := widget and widget.visible and _scroll_area(widget):
            top = widget.mapTo(area.widget(), qt.QPoint(0, 0)).y()
            bar = area.verticalScrollBar()
            bar.setValue(min(top, max(bar.value, top + widget.height - area.viewport().height)))

    qt.QTimer.singleShot(_SETTLE_MS, scroll)


def _scroll_area(widget: Any) -> Any:
    area = widget.parentWidget()
    while area and not area.inherits("QScrollArea"):
        area = area.parentWidget()
    return area
