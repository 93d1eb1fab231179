"""A trained model at a glance: its validation, its plots and its warnings."""

from typing import Any

from slicer.i18n import tr as _

from bonequant_slicer.spelling import for_panel, title
from bonequant_slicer.widgets.inputs import headline_label, note_label, section
from bonequant_slicer.widgets.listing import Listing
from BoneTextureLib.tabs.pictures import Gallery

_LISTED = ("auc", "sensitivity", "specificity", "ppv", "npv", "accuracy")


class ValidationSummary:
    def __init__(self, form: Any) -> None:
        self.headline, self.notes, self.details = headline_label(), note_label(), note_label()
        self.listing = Listing()
        for widget in (self.headline, self.listing.widget, self.notes):
            form.addRow(widget)
        self.gallery = Gallery(form)
        section(form, _("All figures")).addRow(self.details)

    def show(self, description: dict[str, Any]) -> None:
        held_out = description["validation"]
        cohorts = {_("Validation\n(95% interval)"): held_out}
        if description["external"]:
            cohorts[_("External\ncohort")] = description["external"]
        headline = _("AUC {auc} in {n} people, {n_positive} of them positive")
        self.headline.setText(headline.format(auc=_text(held_out["metrics"]["auc"]), **held_out))
        rows = [
            [name.upper() if len(name) == 3 else title(name)]
            + [_text(cohort["metrics"][name]) for cohort in cohorts.values()]
            for name in _LISTED
        ]
        baselines = (f"{cohort['majority_baseline']:.2f}" for cohort in cohorts.values())
        self.listing.show(["", *cohorts], [*rows, [_("Accuracy of always guessing"), *baselines]])
        notes = (held_out["scheme"], *description["warnings"])
        self.notes.setText("\n".join(f"• {for_panel(note)}" for note in notes))
        self.details.setText("\n".join(description["text"]))


def _text(estimate: dict[str, Any] | None) -> str:
    if not estimate or estimate["value"] is None:
        return "–"
    if estimate["low"] is None or estimate["high"] is None:
        return f"{estimate['value']:.2f}"
    return "{value:.2f} ({low:.2f} to {high:.2f})".format(**estimate)
