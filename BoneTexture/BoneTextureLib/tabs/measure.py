"""The Measure tab."""

from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from bonequant.settings.case import Case
from bonequant.settings.errors import InputError
from bonequant.settings.protocol import Protocol, load_protocol
from bonequant_slicer.freshness import is_outdated
from bonequant_slicer.tables import show_table
from bonequant_slicer.tasks import Task
from bonequant_slicer.views import SCAN
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.form import SettingsForm
from bonequant_slicer.widgets.inputs import (
    PresetBox,
    node_selector,
    note_label,
    push_button,
    results_area,
    section,
    show_text,
    side_by_side,
)
from bonequant_slicer.widgets.sizing import reveal
from BoneTextureLib.actions import measuring, reporting, showing
from BoneTextureLib.actions.derived import PROTOCOL, REGIONS
from BoneTextureLib.actions.request import REQUEST, Request, has_markups, markups_moved
from BoneTextureLib.actions.tables import save_table
from BoneTextureLib.tabs.base import ScanInputs, Tab
from BoneTextureLib.tabs.calibration import CalibrationSection
from BoneTextureLib.tabs.features import FeatureSummary
from BoneTextureLib.tabs.results import ask_where_to_save, open_in_browser, saved

_ROI = "vtkMRMLMarkupsROINode"


def protocol_box(first: str) -> PresetBox:
    tip = _("Which parts to derive from the regions, and what to measure in them.")
    return PresetBox("protocols", _("Protocols (*.toml)"), tip, empty=first)


def _is_current(table: Any) -> bool:
    try:
        Request.of(table)
    except InputError:  # something that it was measured on has been removed
        return False
    return not is_outdated(table)


class MeasureTab(Tab):
    def __init__(self, choices: Choices) -> None:
        super().__init__("measure", choices)
        self.table: Any = None
        self.inputs = ScanInputs(self, _("Find them automatically"), (_ROI,))
        self.protocol = self.keep("protocol", protocol_box(_("Every region as drawn")))
        self.description = note_label()
        self.form.addRow(_("Protocol:"), self.protocol.widget)
        self.form.addRow(self.description)
        tip = _("Measure the density and texture of each region.")
        self.job = self.add_job(self.form, _("Measure"), tip, self._measure, self._done)
        self._add_results()
        self._add_advanced(section(self.form, _("Advanced")))

        self._places: list[float] = []
        self._tried: list[float] = []
        self.protocol.on_change(self._show_protocol)
        self.inputs.on_scan(self._change_scan)
        self._show_protocol()

    def enter(self) -> None:
        """Show the newest table of the chosen scan."""
        self.inputs.suggest_regions()
        scan = self.inputs.scan.currentNode()
        tables = [
            node
            for node in slicer.util.getNodesByClass("vtkMRMLTableNode")
            if scan and node.GetNodeReference(SCAN) is scan and node.GetAttribute(REQUEST)
        ]
        newest = tables[-1] if tables and _is_current(tables[-1]) else None
        if newest is not self.table:
            self._show(newest)

    def follow_scene(self) -> None:
        if self.table is None or self.job.running:
            return
        if not _is_current(self.table):
            removed = self.table.GetScene() is None
            self._show(None)
            self.job.say(
                "" if removed else _("The scan or its segments have changed. Measure again.")
            )
        elif has_markups(self.table):
            self._follow_markups()

    def _add_advanced(self, form: Any) -> None:
        self.inputs.add_units(form)
        self.show_parts = qt.QCheckBox(_("Add derived parts and maps"))
        self.show_parts.setToolTip(_("Add what was measured to the scene, to check it."))
        self.show_parts.setChecked(True)
        self.all_boxes = qt.QCheckBox(_("Also measure every visible ROI"))
        self.all_boxes.setToolTip(_("Each ROI markup gets a row, under its own name."))
        self.landmarks = node_selector(
            ["vtkMRMLMarkupsFiducialNode"],
            _("Points for the protocol, labelled for example asis_left or pubic_tubercle_right."),
            optional=True,
        )
        form.addRow(_("Landmarks:"), self.keep("landmarks", self.landmarks))
        form.addRow(self.keep("show_parts", self.show_parts))
        form.addRow(self.keep("all_boxes", self.all_boxes))
        self.case = self.keep("case", SettingsForm(section(form, _("This case")), Case))
        self.calibration = CalibrationSection(self, form, self.inputs)
        inner = section(form, _("Protocol settings"))
        self.settings = self.keep(
            "settings", SettingsForm(inner, Protocol, ("name", "description"))
        )

    def _add_results(self) -> None:
        self.results, form = results_area(self.form)
        self.summary = FeatureSummary(form)
        self.hint = note_label(
            _("Click a box's value for its handles. Move a box or an axis, and the values follow.")
        )
        form.addRow(self.hint)
        self.whole = push_button(
            _("Full table"), _("Show every column beside the scan."), lambda: show_table(self.table)
        )
        self.save = push_button(_("Save table…"), _("Save it as CSV or Excel."), self._save)
        self.report = push_button(
            _("Report…"), _("Save a page with pictures, values and methods."), self._report
        )
        form.addRow(side_by_side(self.whole, self.save, self.report))

    def _show_protocol(self) -> None:
        try:
            protocol = load_protocol(self.protocol.value)
        except InputError as error:
            show_text(self.description, str(error))
            return
        self.settings.show(protocol)
        self.description.setText(protocol.description or _("Histogram and 3D GLCM of each region."))
        self.description.setVisible(True)

    def _change_scan(self) -> None:
        """What was said of one patient must not carry over to the next."""
        self.job.cancel()
        self.job.say("")
        self.case.value = {}
        self.landmarks.setCurrentNodeID("")
        self.enter()

    def _measure(self) -> Task[Any]:
        # The file may have been edited, or have gone, since the form was filled from it.
        edits = self.settings.value
        self.settings.show(load_protocol(self.protocol.value))
        self.settings.value = edits
        markups = [self.landmarks.currentNode()]
        if self.all_boxes.checked:
            boxes = slicer.util.getNodesByClass(_ROI)
            markups += [
                n for n in boxes if n.GetDisplayVisibility() and not n.GetAttribute(PROTOCOL)
            ]
        return measuring.measure(
            *self.inputs.nodes,
            protocol=self.settings.settings(),
            units=self.inputs.units,
            case=self.case.settings(),
            markups=list(filter(None, markups)),
            show_parts=self.show_parts.checked,
            show=True,
        )

    def _done(self, table: Any) -> str:
        if self.inputs.regions.currentNode() is None:
            self.inputs.regions.setCurrentNode(table.GetNodeReference(REGIONS))
        self._show(table)
        reveal(self.results)
        return ""

    def _updated(self, table: Any) -> str:
        self._show(table)
        showing.show_measurement(table, self.summary.column, look=False)
        return ""

    def _show(self, table: Any) -> None:
        self.table, self._places, self._tried = table, [], []
        self.results.setVisible(table is not None)
        self.description.setVisible(table is None)  # the result needs the room
        if table is not None:
            self.summary.show(table, Request.of(table).derived.maps())
            self.hint.setVisible(has_markups(table))

    def _follow_markups(self) -> None:
        """Measure again once a moved markup has come to rest."""
        places = Request.of(self.table).markup_places()
        at_rest, self._places = places == self._places, places
        if at_rest and places != self._tried:
            self._tried = places
            if markups_moved(self.table):
                self.job.start(measuring.update(self.table, show=True), self._updated)

    def _save(self) -> None:
        if path := ask_where_to_save(self.widget, "features.csv", _("Tables (*.csv *.xlsx)")):
            self.job.start(save_table(self.table, path), saved)

    def _report(self) -> None:
        if path := ask_where_to_save(self.widget, "report.html", _("Web pages (*.html)")):
            self.job.start(reporting.case_report(self.table, path), open_in_browser)
