"""A new segmentation at a glance: what needs a look, and then each bone with its colour."""

import json
from typing import Any

import slicer
from slicer.i18n import tr as _

from bonequant.names import is_unnamed, parse_name
from bonequant.words import name_words
from bonequant_slicer.picture import Picture
from bonequant_slicer.segment_pictures import show_segments
from bonequant_slicer.views import go_to, open_segment_editor
from bonequant_slicer.watching import stamp
from bonequant_slicer.widgets.inputs import (
    bullets,
    headline_label,
    note_label,
    push_button,
    results_area,
    show_text,
    side_by_side,
)
from bonequant_slicer.widgets.listing import Cell, Listing
from bonequant_slicer.widgets.sizing import reveal
from BoneSegmenterUNetLib.segmenting import AT_EDGE, notes


class BoneList:
    def __init__(self, layout: Any) -> None:
        self.widget, form = results_area(layout)
        self.headline, self.notes = headline_label(), note_label()
        self.listing = Listing(most_rows=9)
        self.edit = push_button(
            _("Edit segments"),
            _("Open them in the Segment Editor."),
            lambda: open_segment_editor(self._node, self._scan),
        )
        self.measure = push_button(
            _("Measure"), _("Take them to Bone Texture Analysis."), self._measure
        )
        for row in (self.headline, self.notes, self.listing.widget):
            form.addRow(row)
        form.addRow(side_by_side(self.edit, self.measure))
        self.listing.on_click(self._go_to)
        self._node: Any = None
        self._scan: Any = None
        self._stamp: Any = None
        self._ids: list[str] = []

    def show(self, node: Any, scan: Any) -> None:
        self._node, self._scan = node, scan
        self._list()
        show_text(self.notes, bullets(notes(node)))
        self.widget.setVisible(True)
        reveal(self.widget)

    def hide(self) -> None:
        self._node = self._scan = None
        self.widget.setVisible(False)

    def follow_scene(self) -> None:
        if self._node is None:
            return
        if self._node.GetScene() is None or self._scan.GetScene() is None:
            self.hide()
        elif stamp(self._node) != self._stamp:
            self._list()

    def _list(self) -> None:
        self._stamp = stamp(self._node)
        segment = self._node.GetSegmentation().GetSegment
        names = {id: segment(id).GetName() for id in self._node.GetSegmentation().GetSegmentIDs()}
        at_edge = json.loads(self._node.GetAttribute(AT_EDGE) or "[]")
        bones = {id: parse_name(name) for id, name in names.items()}
        unnamed = {id for id, bone in bones.items() if is_unnamed(bone.region)}
        # A compartment of HR-pQCT always runs through the scan.
        cut = {id for id in names if names[id] in at_edge and bones[id].part == "whole"}
        self._ids = sorted(names, key=lambda id: (id in unnamed, id not in cut))
        rows = [
            [
                Cell(name_words(bones[id]), colour=segment(id).GetColor()),
                _("Cut by the scan's edge") if id in cut else "",
            ]
            for id in self._ids
        ]
        self.listing.show(["", ""], rows)
        count = len({bone[:2] for bone in bones.values()})
        named = count - len({bones[id][:2] for id in unnamed})
        text = _("Bones found: {count}, of which {named} are named.") if 0 < named < count else ""
        self.headline.setText((text or _("Bones found: {count}.")).format(count=count, named=named))

    def _go_to(self, row: int) -> None:
        segment = self._node.GetSegmentation().GetSegment(self._ids[row])
        if segment is None:
            return
        show_segments(self._node, self._scan, look=False)
        picture = Picture.of(self._node)
        # Slicer's own centre is slower, but follows edits.
        centre = picture.centre([segment.GetName()]) if picture else None
        go_to(self._node.GetSegmentCenterRAS(self._ids[row]) if centre is None else centre)

    def _measure(self) -> None:
        slicer.util.selectModule("BoneTextureAnalysis")
        slicer.util.getModuleWidget("BoneTextureAnalysis").panel.measure_with(
            self._scan, self._node
        )
