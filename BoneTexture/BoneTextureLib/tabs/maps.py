"""The Maps tab."""

from dataclasses import replace
from typing import Any

import qt
from slicer.i18n import tr as _

from bonequant.settings.maps import MAP_FEATURES, MapSettings
from bonequant_slicer.legends import MAP
from bonequant_slicer.spelling import parse
from bonequant_slicer.tasks import Task
from bonequant_slicer.widgets.choices import Choices
from bonequant_slicer.widgets.form import SettingsForm
from bonequant_slicer.widgets.inputs import choice_box, note_label, section
from BoneTextureLib.actions import mapping
from BoneTextureLib.tabs.base import ScanInputs, Tab

_ASK_ABOVE_S = 60
_ASK_ABOVE_MB = 2000


def _title(feature: str) -> str:
    family, _separator, rest = feature.partition("_")
    own = {"mean": _("Local mean"), "bv_tv": _("Local BV/TV")}
    return own.get(feature, f"{family.upper()} {rest.replace('_', ' ')}")


class MapsTab(Tab):
    def __init__(self, choices: Choices) -> None:
        super().__init__("maps", choices)
        self.inputs = ScanInputs(self, _("The whole scan"))
        self.feature = choice_box(
            [(_title(feature), feature) for feature in MAP_FEATURES],
            _("What to compute in the window around each voxel."),
        )
        self.feature.setCurrentIndex(MAP_FEATURES.index(MapSettings().features[0]))
        self.form.addRow(_("Feature:"), self.keep("feature", self.feature))

        tip = _("Estimate the size and time, then show the map over the scan.")
        self.job = self.add_job(self.form, _("Make map"), tip, self._map, self._done)
        self.estimate = note_label()
        self.form.addRow(self.estimate)
        self._announced: Any = None

        advanced = section(self.form, _("Advanced"))
        self.inputs.add_units(advanced)
        self.more = qt.QLineEdit()
        tip = _(
            "Further features to map in the same pass, by their columns: glcm_correlation, mean."
        )
        self.more.setToolTip(tip)
        advanced.addRow(_("More features:"), self.keep("more", self.more))
        self.settings = self.keep("settings", SettingsForm(advanced, MapSettings, ("features",)))

    def enter(self) -> None:
        self.inputs.suggest_regions()

    def _map(self) -> Task[list[Any]]:
        features = self.feature.currentData, *parse(list[str], self.more.text)
        settings = replace(self.settings.settings(), features=tuple(dict.fromkeys(features)))
        arguments, units = (*self.inputs.nodes, settings), self.inputs.units
        self.estimate.setText("")
        estimate = yield from mapping.estimate_map(*arguments, units=units)
        self.estimate.setText(_("Estimate: {summary}.").format(summary=estimate.summary))
        large = estimate.seconds > _ASK_ABOVE_S or estimate.megabytes > _ASK_ABOVE_MB
        if large and self._announced != arguments:
            self._announced = arguments
            return []
        return (yield from mapping.texture_map(*arguments, units=units))

    def _done(self, nodes: list[Any]) -> str:
        if not nodes:
            return _("This is a large map. Press the button again to make it.")
        self.estimate.setText("")
        first, *others = (node.GetAttribute(MAP) for node in nodes)
        lines = [_("The views show: {title}.").format(title=first), nodes[0].GetDescription()]
        if others:
            lines.append(_("Also made: {titles}.").format(titles=", ".join(others)))
        return " ".join(filter(None, lines))
