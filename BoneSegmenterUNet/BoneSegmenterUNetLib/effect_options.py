"""The options and the actions of the Segment Editor effect."""

from collections.abc import Callable
from typing import Any, TypeVar

import qt
from slicer.i18n import tr as _

from bonequant.settings.errors import InputError
from bonequant.words import name_words
from bonequant_slicer.tasks import Task
from bonequant_slicer.watching import StaleResult, watching
from bonequant_slicer.widgets.inputs import form_layout, note_label, push_button
from bonequant_slicer.widgets.job import JobWidget
from bonequant_slicer.widgets.sizing import keep_tall_enough
from BoneSegmenterUNetLib.correcting import Point, bone_at, pieces
from BoneSegmenterUNetLib.editing import set_segments
from BoneSegmenterUNetLib.inputs import ModelBox
from BoneSegmenterUNetLib.seeds import Seeds
from BoneSegmenterUNetLib.segmenting import find_regions

T = TypeVar("T")


class EffectOptions:
    """`effect` is Slicer's qSlicerSegmentEditorScriptedEffect."""

    def __init__(self, effect: Any) -> None:
        self._effect = effect
        self.seeds = Seeds()
        self.widget = qt.QWidget()
        self.modes = {
            "segment": qt.QRadioButton(_("Segment the whole scan")),
            "select": qt.QRadioButton(_("Add a bone with a click")),
            "split": qt.QRadioButton(_("Split the selected segment")),
        }
        self.model = ModelBox()
        self.hint = note_label()
        self.clear_button = push_button(_("Clear seeds"), _("Start again."), self._clear_seeds)
        self.job = JobWidget(_("Apply"), self._applying, str, _("Undo takes the result back."))
        form = form_layout(self.widget)
        form.setContentsMargins(0, 0, 0, 0)
        for mode, button in self.modes.items():
            form.addRow(button)
            button.connect("clicked()", self._chooser(mode))
        for row in (self.model.widget, self.model.description, self.hint, self.clear_button):
            form.addRow(row)
        form.addRow(self.job.widget)
        self.model.on_change(lambda: effect.setParameter("Model", self.model.value))
        self._mode = "segment"
        self._height = keep_tall_enough(self.widget)

    def show(self, mode: str, model: str) -> None:
        if mode != self._mode:
            self.seeds.clear()
            self.job.say("")
        self._mode = mode if mode in self.modes else "segment"
        self.modes[self._mode].setChecked(True)
        if model:
            self.model.value = model
        self._update()

    def click(self, point: Point, *, same_bone: bool) -> None:
        """A click in a slice view, in world RAS."""
        if self._mode == "split":
            self.seeds.add(point, same_bone=same_bone)
            self._update()
        elif not self.job.running:
            self.job.start(self._selecting(point), str)

    def stop(self) -> None:
        self.job.cancel()
        self._clear_seeds()

    def _chooser(self, mode: str) -> Callable[[], None]:
        def choose() -> None:
            self._effect.setParameter("Mode", mode)
            self.show(mode, "")

        return choose

    def _clear_seeds(self) -> None:
        self.seeds.clear()
        self._update()

    def _update(self) -> None:
        hints = {
            "segment": _("Segments that already have a result's name are replaced."),
            "select": _(
                "Click inside a bone in a slice view. It joins the selected segment, or else "
                "becomes a new one. For clinical CT."
            ),
            "split": _(
                "Click once inside each bone; the first keeps the segment's name. Ctrl-click adds "
                "a seed to the last bone. Bones marked: {count}."
            ).format(count=len(self.seeds.groups())),
        }
        self.hint.setText(hints[self._mode])
        self.model.widget.setVisible(self._mode == "segment")
        self.model.description.setVisible(self._mode == "segment")
        self.clear_button.setVisible(self._mode == "split")
        self.job.button.setVisible(self._mode != "select")

    def _nodes(self) -> tuple[Any, Any]:
        editor = self._effect.parameterSetNode()
        return editor.GetSourceVolumeNode(), editor.GetSegmentationNode()

    def _guarded(self, task: Task[T]) -> Task[T]:
        """A result must land in the segmentation that it was asked for, as that was then."""
        nodes = self._nodes()
        regions = yield from watching(task, *nodes)
        if self._nodes() != nodes:
            raise StaleResult(_("The editor's scan or segmentation was changed. Run it again."))
        return regions

    def _selected(self) -> str | None:
        editor = self._effect.parameterSetNode()
        id = editor.GetSelectedSegmentID()
        return id if id and editor.GetSegmentationNode().GetSegmentation().GetSegment(id) else None

    def _applying(self) -> Task[str]:
        return self._splitting() if self._mode == "split" else self._segmenting()

    def _segmenting(self) -> Task[str]:
        volume, node = self._nodes()
        task = find_regions(volume, self.model.value, None, "auto")
        regions, _shapes = yield from self._guarded(task)
        ids = [
            node.GetSegmentation().GetSegmentIdBySegmentName(name) or None for name in regions.names
        ]
        count = len(set_segments(self._effect, regions, ids))
        return "\n".join([_("Segments found: {count}.").format(count=count), *regions.notes])

    def _selecting(self, point: Point) -> Task[str]:
        id = self._selected()
        regions = yield from self._guarded(bone_at(self._nodes()[0], point))
        (name,) = set_segments(self._effect, regions, [id], add=True)
        return "\n".join([_("Added to: {name}.").format(name=name_words(name)), *regions.notes])

    def _splitting(self) -> Task[str]:
        id, groups = self._selected(), self.seeds.groups()
        if id is None:
            raise InputError(_("Select the segment to split."))
        if len(groups) < 2:
            raise InputError(_("Click once inside each of at least two bones first."))
        regions = yield from self._guarded(pieces(*self._nodes(), id, groups))
        names = set_segments(self._effect, regions, [id] + [None] * (len(regions.segments) - 1))
        self._clear_seeds()
        listed = ", ".join(map(name_words, names))
        return "\n".join([_("Split into: {names}.").format(names=listed), *regions.notes])
