"""Reacting to a widget's events, for which Qt has no signals."""

from collections.abc import Callable
from typing import Any

import qt


class Listener(qt.QObject):
    """Calls `action` with each event of the given `kinds`. Keep it as long as it should listen."""

    def __init__(self, widget: Any, kinds: tuple[Any, ...], action: Callable[[Any], Any]) -> None:
        qt.QObject.__init__(self, widget)
        self._kinds, self._action = kinds, action
        widget.installEventFilter(self)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() in self._kinds:
            self._action(event)
        return False
