"""A button that starts a task, with progress, Cancel and the outcome in plain text."""

import logging
import time
from collections.abc import Callable
from typing import Any

import qt
from slicer.i18n import tr as _

from bonequant.settings.errors import BoneQuantError, Cancelled
from bonequant_slicer.spelling import for_panel
from bonequant_slicer.tasks import Status, Task
from bonequant_slicer.widgets.inputs import note_label, show_text
from bonequant_slicer.widgets.sizing import reveal

Done = Callable[[Any], str | None]

_TURN_S = 0.03  # the work done between two turns of the event loop
_ERROR_STYLE = "border-left: 4px solid #d9412b; padding-left: 4px;"  # the text keeps its contrast


def _begun_later(start: Callable[[], Task[Any]]) -> Task[Any]:
    """So that a bad setting is shown like any other error."""
    return (yield from start())


class JobWidget:
    """`start` makes the task. `done` gets its result, and gives the message to show.

    Without `start` there is no button, and tasks are given to the method `start`.
    """

    def __init__(
        self,
        text: str = "",
        start: Callable[[], Task[Any]] | None = None,
        done: Done | None = None,
        tip: str = "",
    ) -> None:
        self._task: Task[Any] | None = None
        self._done: Done | None = None
        self._stepping = self._cancelling = False
        self.error: Exception | None = None

        self.widget = qt.QWidget()
        self.button = qt.QPushButton(text)
        self.button.setMinimumHeight(32)
        self.button.setToolTip(tip)
        self.bar = qt.QProgressBar()
        self.cancel_button = qt.QPushButton(_("Cancel"))
        self.message = note_label()
        row = qt.QHBoxLayout()
        row.addWidget(self.bar, 1)
        row.addWidget(self.cancel_button)
        layout = qt.QVBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.button)
        layout.addLayout(row)
        layout.addWidget(self.message)

        self._timer = qt.QTimer(self.widget)
        self._timer.setSingleShot(True)  # a task may open a dialog, which runs the event loop
        self._timer.connect("timeout()", self._advance)
        self.button.setVisible(start is not None)
        if start is not None:
            self.button.connect("clicked()", lambda: self.start(_begun_later(start), done))
        self.cancel_button.connect("clicked()", self.cancel)
        self._show_running(False)
        self.say("")

    @property
    def running(self) -> bool:
        return self._task is not None

    def start(self, task: Task[Any], done: Done | None = None) -> None:
        """Run a task in place of the one that is running, if any."""
        self.cancel()
        if self._stepping:
            return
        self._task, self._done, self.error = task, done, None
        self._show_running(True)
        self._show_status(Status(None, ""))
        self._timer.start(0)

    def cancel(self) -> None:
        if self._stepping:
            self._cancelling = True
        elif self._task is not None:
            self._finish()
            self.say(_("Cancelled."))

    def say(self, text: str, *, error: bool = False) -> None:
        self.message.setStyleSheet(_ERROR_STYLE if error else "")
        show_text(self.message, for_panel(text))

    def _advance(self) -> None:
        try:
            self._step()
        except Cancelled:
            self.cancel()
        except Exception as error:
            self._finish()
            self.error = error
            expected = isinstance(error, BoneQuantError)
            self.say(str(error) if expected else f"{type(error).__name__}: {error}", error=True)
            reveal(self.message)
            if not expected or hasattr(error, "__notes__"):
                logging.exception("A BoneQuant job failed")

    def _step(self) -> None:
        if self._task is None:
            return
        deadline = time.monotonic() + _TURN_S
        self._stepping = True
        try:
            while (status := next(self._task)) is None and time.monotonic() < deadline:
                pass
        except StopIteration as end:
            self._finish()
            self.say((self._done and self._done(end.value)) or "")
            return
        finally:
            self._stepping = False
        if self._cancelling:
            raise Cancelled
        if status:
            self._show_status(status)
        self._timer.start(5 if status else 0)

    def _finish(self) -> None:
        task, self._task = self._task, None
        self._stepping = self._cancelling = False
        self._timer.stop()
        self._show_running(False)
        if task is not None:
            task.close()

    def _show_running(self, running: bool) -> None:
        self.button.setEnabled(not running)
        self.bar.setVisible(running)
        self.cancel_button.setVisible(running)

    def _show_status(self, status: Status) -> None:
        self.bar.setRange(0, 0 if status.fraction is None else 1000)
        self.bar.setValue(round(1000 * (status.fraction or 0)))
        if status.text != self.message.text:
            self.say(status.text)
