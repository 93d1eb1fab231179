"""Letting a panel notice what happens to its results in other modules."""

from collections.abc import Callable
from typing import Any

import qt
import slicer

from bonequant_slicer.picture import remove_outdated_pictures

_INTERVAL_MS = 250


def scene_timer(parent: Any, action: Callable[[], Any]) -> Any:
    """A running timer that clears outdated pictures and calls `action`, while the scene is idle."""

    def follow() -> None:
        scene = slicer.mrmlScene
        if not (scene.IsBatchProcessing() or scene.GetStates() & scene.SaveState):
            remove_outdated_pictures()
            action()

    timer = qt.QTimer(parent)
    timer.connect("timeout()", follow)
    timer.start(_INTERVAL_MS)
    return timer
