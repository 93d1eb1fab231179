"""Predictions at a glance: a statement for each side, a chart, and what lies behind them."""

import json
from typing import Any

from slicer.i18n import tr as _

from bonequant.names import Name
from bonequant.words import capitalised, input_words, name_words, outcome_words
from bonequant_slicer.tables import read_table
from bonequant_slicer.widgets.inputs import (
    bullets,
    choice_box,
    headline_label,
    note_label,
    show_text,
)
from bonequant_slicer.widgets.listing import Cell, Listing, number_cells
from BoneTextureLib.actions import showing
from BoneTextureLib.actions.classifying import CAVEATS, DRIVERS, FEATURES
from BoneTextureLib.actions.headlines import grouped_notes, sentences, side_words
from BoneTextureLib.tabs.chart import Bar, CutoffChart, Group

Row = dict[str, Any]

_MOST_CASES = 500
_MOST_NOTES = 4
_MOST_DRIVERS = 8


class PredictionSummary:
    def __init__(self, form: Any) -> None:
        self.headline, self.notes = headline_label(), note_label()
        self.chart = CutoffChart(self._go_to)
        self.outcome = choice_box([], _("The outcome whose cut-offs are applied."))
        self.listing = Listing(most_rows=12)
        for widget in (self.headline, self.chart.widget, self.listing.widget):
            form.addRow(widget)
        form.addRow(_("Cut-offs for:"), self.outcome)
        form.addRow(self.notes)
        self._outcome_label = form.labelForField(self.outcome)
        self._result: Any = None
        self.outcome.connect("activated(int)", self._change_outcome)

    def show(self, result: Any) -> None:
        self._result, table = result, read_table(result)
        self.outcome.clear()
        for outcome in dict.fromkeys(table.columns["outcome"]):
            self.outcome.addItem(capitalised(outcome_words(outcome)), outcome)
        for widget in (self.outcome, self._outcome_label):
            widget.setVisible("cutoff" in table.columns)
        self._show_outcome()

    def _show_outcome(self) -> None:
        table = read_table(self._result)
        rows = [row for row in table.rows() if row["outcome"] == self.outcome.currentData]
        who = list(table.columns)[: list(table.columns).index("side")]
        ruled = "cutoff" in table.columns
        alone = len({tuple(row[name] for name in who) for row in rows}) == 1
        if alone:
            rows.sort(key=lambda row: row["side"] != "right")  # as in the views
        verdicts = {(*(row[name] for name in who), row["side"]): row for row in rows}

        show_text(self.headline, "\n".join(map(_statement, verdicts.values())) if alone else "")
        if alone and ruled:
            self.chart.show(_bone_groups(rows))
            self.listing.show([""], [])
        elif alone:
            self.chart.show(_probability_groups(rows), top=1)
            self._list_drivers(rows)
        else:
            self.chart.show([])
            self._list_cases(verdicts, ruled)
        notes = _notes(rows)
        if len(notes) > _MOST_NOTES or (notes and not alone):
            notes[_MOST_NOTES * alone :] = [_("The full table has each result's notes.")]
        show_text(self.notes, bullets([*notes, *json.loads(self._result.GetAttribute(CAVEATS))]))

    def _list_cases(self, verdicts: dict[tuple[Any, ...], Row], ruled: bool) -> None:
        shown = list(verdicts.items())[:_MOST_CASES]
        names = [" ".join(str(word) for word in key if word) for key, _row in shown]
        rows = [row for _key, row in shown]
        if ruled:
            cells = [[name, row["summary"]] for name, row in zip(names, rows, strict=True)]
            self.listing.show([_("Case"), _("Result")], cells)
            return
        title = _("Probability\n(threshold {threshold:.2f})").format(**rows[0])
        chances = number_cells([row["probability"] for row in rows], 2)
        listed = list(zip(names, chances, (row["prediction"] for row in rows), strict=True))
        self.listing.show([_("Case"), title, _("Prediction")], listed)

    def _list_drivers(self, rows: list[Row]) -> None:
        """The inputs that moved the probability most, for each side."""
        drivers = self._result.GetNodeReference(DRIVERS)
        every = read_table(drivers).rows() if drivers else []
        listed: list[list[Cell]] = []
        for side in (row["side"] for row in rows):
            own = [row for row in every if row["side"] == side][:_MOST_DRIVERS]
            listed += [[Cell(side_words(side), bold=True)]] if side else []
            for row, effect in zip(own, number_cells([r["effect"] for r in own], 2), strict=True):
                value = f"{row['value'] or '–'} {row['unit'] or ''}".strip()
                listed.append([Cell(input_words(row["input"])), Cell(value, number=True), effect])
        self.listing.show([_("Input"), _("Value"), _("Log-odds")], listed)

    def _change_outcome(self) -> None:
        self._show_outcome()
        if features := self._result.GetNodeReference(FEATURES):
            showing.show_prediction(self._result, features, self.outcome.currentData, look=False)

    def _go_to(self, group: Group, bar: Bar) -> None:
        features = self._result.GetNodeReference(FEATURES)
        for region in read_table(self._result).columns.get("region", ()) if features else ():
            if name_words(Name(region)) == group.label:
                showing.go_to_part(features, Name(region, bar.side))
                return


def _notes(rows: list[Row]) -> list[str]:
    """What holds for every verdict is said without a list of bones."""
    judged = [sentences(row["note"]) for row in rows if row["prediction"]]
    general = [text for text in (judged or [[]])[0] if text and all(text in own for own in judged)]
    remarks: dict[Name, list[str]] = {}
    for row in rows:
        own = remarks.setdefault(Name(row.get("region") or "", row["side"] or ""), [])
        own += [text for text in sentences(row["note"]) if text not in general]
    return [*grouped_notes(remarks), *general]


def _statement(row: Row) -> str:
    outcome = outcome_words(row["outcome"])
    if "cutoff" in row:
        text = _("{summary} for {outcome}.").format(summary=row["summary"], outcome=outcome)
    elif row["probability"] is None:
        text = _("{outcome} cannot be predicted.").format(outcome=outcome)
    else:
        chance, threshold = _told_apart(row["probability"], row["threshold"])
        reaches = row["probability"] >= row["threshold"]
        text = _("{outcome}: {prediction}. Probability {chance}, {where} the threshold of {limit}.")
        text = text.format(
            outcome=outcome,
            prediction=row["prediction"],
            chance=chance,
            where=_("at or above") if reaches else _("below"),
            limit=threshold,
        )
    return f"{side_words(row['side'])}: {text}" if row["side"] else capitalised(text)


def _told_apart(value: float, cutoff: float, decimals: int = 2) -> tuple[str, str]:
    """Two numbers with enough decimals to show which is the larger."""
    while decimals < 6 and f"{value:.{decimals}f}" == f"{cutoff:.{decimals}f}":
        decimals += 1
    return f"{value:.{decimals}f}", f"{cutoff:.{decimals}f}"


def _bone_groups(rows: list[Row]) -> list[Group]:
    groups = []
    for region in dict.fromkeys(row["region"] for row in rows):
        own = [row for row in rows if row["region"] == region]
        cutoff = own[0]["cutoff"]
        close = any(r["prediction"] and round(r["value"]) == round(cutoff) for r in own)
        bars = [
            Bar(
                r["side"] or "",
                r["value"],
                ("≈" if r["prediction"] == "too close" else "") + f"{r['value']:.{close:d}f}",
                r["prediction"] == "positive",
            )
            if r["prediction"]
            else Bar(r["side"] or "", None, _("not judged"))
            for r in own
        ]
        text = _("cut-off {value} HU").format(value=f"{cutoff:.{close:d}f}")
        groups.append(Group(name_words(Name(region)), cutoff, text, bars))
    return groups


def _probability_groups(rows: list[Row]) -> list[Group]:
    threshold = rows[0]["threshold"]
    bars = [
        Bar(row["side"] or "", chance, f"{chance:.2f}", chance >= threshold)
        for row in rows
        if (chance := row["probability"]) is not None
    ]
    text = _("threshold {value:.2f}").format(value=threshold)
    return [Group(_("Probability"), threshold, text, bars)] if bars else []
