"""The Batch tab's review queue: look at each case, and accept, reject or correct it."""

from collections.abc import Callable
from typing import Any

import slicer
from slicer.i18n import tr as _

from bonequant.settings.errors import InputError
from bonequant_slicer.picture import Picture, remove_picture
from bonequant_slicer.tasks import Task
from bonequant_slicer.views import SCAN, open_segment_editor
from bonequant_slicer.watching import stamp
from bonequant_slicer.widgets.inputs import headline_label, push_button, results_area, side_by_side
from bonequant_slicer.widgets.listing import Cell, Listing
from BoneTextureLib.actions import batches, reporting
from BoneTextureLib.tabs.base import Tab
from BoneTextureLib.tabs.results import open_in_browser

Row = dict[str, Any]


class ReviewQueue:
    def __init__(self, tab: Tab, train_on: Callable[[str], None]) -> None:
        self.folder = ""
        self._cases: list[Row] = []
        self._current = -1
        self._opened: Any = None  # the current case's segmentation
        self._as_saved: dict[Any, Any] = {}  # each open segmentation's stamp when it was last kept
        self.widget, form = results_area(tab.form)
        self.counts = headline_label()
        self.listing = Listing(most_rows=5)
        self.listing.on_click(lambda row: self._start(self._open(row)))

        def button(text: str, tip: str, task: Callable[[], Task[str]]) -> Any:
            return push_button(text, tip, lambda: self._start(task()))

        self.previous = button(_("Previous"), _("Open the case above."), lambda: self._step(-1))
        self.next = button(_("Next"), _("Open the case below."), lambda: self._step(1))
        tip = _("Keep that this case is right, and open the next.")
        self.accept = button(_("Accept"), tip, lambda: self._decide("accepted"))
        tip = _("Take this case out of the features and predictions, and open the next.")
        self.reject = button(_("Reject"), tip, lambda: self._decide("rejected"))
        self.edit = push_button(_("Edit segments"), _("Open the Segment Editor."), self._edit)
        tip = _("Keep the open case's segments. They are never overwritten.")
        self.save = button(_("Save correction"), tip, self._correct)
        self.report = push_button(
            _("Report"),
            _("A contact sheet of every case, with outliers first."),
            lambda: self.job.start(reporting.batch_report(self.folder), open_in_browser),
        )
        self.train = push_button(
            _("Train on this"),
            _("Take the features to the Train tab."),
            lambda: self.job.start(batches.batch_features(self.folder), lambda p: train_on(str(p))),
        )
        form.addRow(self.counts)
        form.addRow(self.listing.widget)
        form.addRow(side_by_side(self.previous, self.next, self.accept, self.reject))
        self.job = tab.add_quiet_job(form)
        form.addRow(side_by_side(self.edit, self.save))
        form.addRow(side_by_side(self.report, self.train))

    def show(self, folder: str) -> Task[None]:
        """List a batch's cases: first those that need a look, and last those that have had one."""
        cases = yield from batches.batch_cases(folder)
        self.folder, self._current, self._opened = folder, -1, None
        self._cases = sorted(cases, key=lambda row: (bool(row["decision"]), not _reason(row)))
        self._list()
        self.job.say("")
        self.widget.setVisible(True)

    def hide(self) -> None:
        self.job.cancel()
        self.folder = ""
        self.widget.setVisible(False)

    def _start(self, task: Task[str]) -> None:
        self.job.start(task, str)

    def _list(self) -> None:
        cells: list[list[Cell | str]] = [
            [f"{row['case']}\n{_reason(row)}".strip(), Cell(_state(row), bold=_needs_a_look(row))]
            for row in self._cases
        ]
        self.listing.show(["", ""], cells)
        text = _("Cases: {all}. Flagged: {flagged}. Accepted: {accepted}. Rejected: {rejected}.")
        decisions = [row["decision"] for row in self._cases]
        counts = {word: decisions.count(word) for word in ("accepted", "rejected")}
        flagged = sum(map(_needs_a_look, self._cases))
        self.counts.setText(text.format(all=len(decisions), flagged=flagged, **counts))
        self._show_current()

    def _show_current(self) -> None:
        chosen = self._current >= 0
        if chosen:
            self.listing.widget.selectRow(self._current)
        self.previous.setEnabled(self._current > 0)
        self.next.setEnabled(self._current < len(self._cases) - 1)
        self.accept.setEnabled(chosen and self._cases[self._current]["status"] == "measured")
        self.reject.setEnabled(chosen and self._cases[self._current]["status"] != "waiting")
        for button in (self.edit, self.save):
            button.setEnabled(self._opened is not None)

    def _step(self, by: int) -> Task[str]:
        return self._open(self._current + by)

    def _open(self, row: int) -> Task[str]:
        self._current, self._opened = row, None
        self._show_current()
        self._close_unedited()
        case = self._cases[row]["case"]
        _scan, self._opened = yield from batches.open_case(self.folder, case)
        self._as_saved.setdefault(self._opened, stamp(self._opened))
        self._show_current()
        return ""

    def _close_unedited(self) -> None:
        """A hundred reviewed scans would fill the memory. What has unsaved edits stays."""
        for node, saved in list(self._as_saved.items()):
            if stamp(node) == saved:
                if picture := Picture.of(node):
                    remove_picture(picture.nodes[0])
                for each in filter(None, (node.GetNodeReference(SCAN), node)):
                    slicer.mrmlScene.RemoveNode(each)
            if node.GetScene() is None:
                del self._as_saved[node]

    def _decide(self, decision: str) -> Task[str]:
        edited = self._opened and stamp(self._opened) not in (None, self._as_saved[self._opened])
        if edited and decision == "accepted":
            raise InputError(_("The segments have been edited. Save the correction first."))
        case = self._cases[self._current]["case"]
        notes = yield from batches.review_case(self.folder, case, decision)
        yield from self._refresh()
        if self.next.enabled:
            yield from self._step(1)
        return " ".join(notes)

    def _refresh(self) -> Task[None]:
        """The order stays, so that the reviewer does not lose their place."""
        now = {row["case"]: row for row in (yield from batches.batch_cases(self.folder))}
        self._cases = [now.get(row["case"], row) for row in self._cases]
        self._list()

    def _edit(self) -> None:
        if self._opened.GetScene() is None:
            self.job.say(_("The case has been closed. Click it again."), error=True)
        else:
            open_segment_editor(self._opened, self._opened.GetNodeReference(SCAN))

    def _correct(self) -> Task[str]:
        yield from batches.save_correction(self._opened)
        self._as_saved[self._opened] = stamp(self._opened)
        yield from self._refresh()
        return _("Saved. Run the batch again to measure the correction.")


def _reason(row: Row) -> str:
    return str(row["reason"] or row["review"] or "")


def _needs_a_look(row: Row) -> bool:
    return bool(_reason(row)) and not row["decision"]


def _state(row: Row) -> str:
    if row["decision"] and row["status"] != "waiting":
        return {"accepted": _("Accepted"), "rejected": _("Rejected")}[row["decision"]]
    if row["status"] == "measured":
        return _("Check") if _reason(row) else _("Corrected") if row["corrected"] else _("Measured")
    return {"failed": _("Failed"), "waiting": _("Waiting")}[row["status"]]
