"""Putting a measurement or a prediction into Slicer's views."""

from typing import Any

from slicer.i18n import tr as _

from bonequant.names import Name, is_unnamed, parse_name
from bonequant.settings.markups import OrientedBox
from bonequant.words import outcome_words
from bonequant_slicer.legends import round_range
from bonequant_slicer.markups import read_markup, show_handles
from bonequant_slicer.picture import BONE_COLOUR, Picture, Scale
from bonequant_slicer.tables import read_table
from bonequant_slicer.views import fill_segments, go_to, show_only
from BoneTextureLib.actions.headlines import Headlines
from BoneTextureLib.actions.request import Request

_AROUND_PARTS_MM = 30  # so that the joint around a box is in view


def show_measurement(table: Any, column: str | None = None, *, look: bool = True) -> None:
    """Show a table's scan and parts, and its bones in 3D, coloured by one of its columns.

    Without `look`, the views stay where they are.
    """
    show_sources(table)
    if not (picture := Picture.of(table)):
        return
    headlines = Headlines(read_table(table))
    column = column or headlines.leading
    values = headlines.values_in_3d(column)
    inside = any(name.part != "whole" for name in values)
    bones = [name for name in headlines.all_parts if name.part == "whole"]
    picture.paint(
        {name.text: BONE_COLOUR for name in bones},
        {name.text: value for name, value in values.items()},
        Scale(headlines.title(column), *_value_range(list(values.values()))),
        see_through=inside,
    )
    if look:
        picture.look_at(
            (name.text for name in values or bones), margin_mm=_AROUND_PARTS_MM * inside
        )


def show_prediction(
    result: Any, features: Any, outcome: str | None = None, *, look: bool = True
) -> None:
    """Colour each bone by how far it lies from its cut-off for an outcome, if the model has any."""
    rows, picture = read_table(result).rows(), Picture.of(features)
    if not picture or "cutoff" not in rows[0]:
        show_measurement(features, look=look)
        return
    outcome = outcome or rows[0]["outcome"]
    margins = {
        Name(row["region"], row["side"] or "").text: row["value"] - row["cutoff"]
        for row in rows
        if row["outcome"] == outcome and row["prediction"]
    }
    reach = max(map(abs, margins.values()), default=0) or 1
    title = _("HU below the cut-off for {outcome}").format(outcome=outcome_words(outcome))
    bones = [name for name in picture.names if name in _whole_bones(features)]
    show_sources(features)
    picture.paint(
        dict.fromkeys(bones, BONE_COLOUR),
        {name: -margin for name, margin in margins.items()},  # the scale's high end is red
        Scale(title, *round_range(-reach, reach), "diverging"),
    )
    if look:
        named = [name for name in bones if not is_unnamed(parse_name(name).region)]
        picture.look_at(margins or named or bones)


def show_sources(table: Any, map: Any = None) -> None:
    """Show the scan that a table was measured on, with what was measured in it, and no other."""
    request = Request.of(table)
    parts, picture = request.derived.parts(), Picture.of(table)
    markups = [*request.markups, *request.derived.markups()]
    models = picture.nodes if picture else []
    show_only(request.scan, [request.regions, parts, *markups, *models], map=map)
    if parts:
        fill_segments(request.regions, False)


def go_to_part(table: Any, name: Name, map: Any = None) -> None:
    """Centre the slices on a part, or else on its bone. A box gets handles to move it by."""
    show_sources(table, map)
    picture = Picture.of(table)
    centre = picture.centre([name.text, name._replace(part="whole").text]) if picture else None
    if centre is not None:
        go_to(centre)
    for node in Request.of(table).derived.markups():
        for markup in read_markup(node):
            if isinstance(markup, OrientedBox):
                show_handles(node, markup.name == Name(name.part, name.side).text)


def _whole_bones(table: Any) -> set[str]:
    return {name.text for name in Headlines(read_table(table)).all_parts if name.part == "whole"}


def _value_range(values: list[float]) -> tuple[float, float]:
    """Round ends for a legend. A lone value lies in the middle of a range from 0."""
    low, high = min(values, default=0), max(values, default=0)
    if low == high:
        low, high = sorted((0, 2 * high or 1))
    return round_range(low, high)
