"""The small inputs that panels are made of."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from bonequant.settings.presets import builtins


def node_selector(
    types: Sequence[str], tooltip: str, *, optional: bool = False, none: str = ""
) -> Any:
    """`none` is the text for no node, and makes the selector optional."""
    selector = slicer.qMRMLNodeComboBox()
    selector.nodeTypes = list(types)
    selector.showChildNodeTypes = False  # a label map is a kind of scalar volume, but no scan
    selector.addEnabled = False
    selector.removeEnabled = False
    selector.noneEnabled = optional or bool(none)
    if none:
        selector.noneDisplay = none
    selector.setMRMLScene(slicer.mrmlScene)
    selector.setToolTip(tooltip)
    return selector


def on_other_node(selector: Any, action: Callable[[], Any]) -> None:
    """Call `action` when another node is chosen. The selector also signals a mere renaming."""
    chosen = selector.currentNode()

    def check() -> None:
        nonlocal chosen
        if selector.currentNode() is not chosen:
            chosen = selector.currentNode()
            action()

    selector.connect("currentNodeIDChanged(QString)", check)


def path_edit(tooltip: str, file_filter: str | None = None, *, saving: bool = False) -> Any:
    """An input for a file that matches `file_filter`, or without one for a folder."""
    kind = ctk.ctkPathLineEdit
    edit = kind()
    filters = (kind.Files if file_filter else kind.Dirs) | kind.NoDotAndDotDot
    edit.filters = filters | (kind.Writable if saving else kind.Readable)
    if file_filter:
        edit.nameFilters = [file_filter]
    edit.showHistoryButton = False
    edit.sizeAdjustPolicy = kind.AdjustToMinimumContentsLength
    edit.setToolTip(tooltip)
    return edit


def choice_box(choices: Iterable[tuple[str, str]], tooltip: str) -> Any:
    """A drop-down list of (text, value) pairs. Its `currentData` is the value."""
    box = qt.QComboBox()
    for text, value in choices:
        box.addItem(text, value)
    box.setSizeAdjustPolicy(qt.QComboBox.AdjustToMinimumContentsLengthWithIcon)
    box.setToolTip(tooltip)
    return box


def push_button(text: str, tooltip: str, action: Callable[[], Any]) -> Any:
    button = qt.QPushButton(text)
    button.setToolTip(tooltip)
    button.connect("clicked()", lambda: action())
    return button


def note_label(text: str = "") -> Any:
    """A label that wraps, can be copied, and never takes a user's text for HTML."""
    label = qt.QLabel()
    label.setTextFormat(qt.Qt.PlainText)
    label.setText(text)
    label.setWordWrap(True)
    label.setTextInteractionFlags(qt.Qt.TextSelectableByMouse)
    return label


def headline_label() -> Any:
    label = note_label()
    font = label.font
    font.setBold(True)
    label.setFont(font)
    return label


def show_text(label: Any, text: str) -> None:
    """An empty label takes no room."""
    label.setText(text)
    label.setVisible(bool(text))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"• {line}" for line in lines)


def results_area(layout: Any) -> tuple[Any, Any]:
    """A hidden group in a form, and the form inside it."""
    widget = qt.QWidget()
    form = form_layout(widget)
    form.setContentsMargins(0, 0, 0, 0)
    layout.addRow(widget)
    widget.setVisible(False)
    return widget, form


def side_by_side(*widgets: Any) -> Any:
    row = qt.QWidget()
    layout = qt.QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return row


def form_layout(parent: Any) -> Any:
    form = qt.QFormLayout(parent)
    form.setFieldGrowthPolicy(qt.QFormLayout.AllNonFixedFieldsGrow)  # not the default on macOS
    form.setRowWrapPolicy(qt.QFormLayout.WrapLongRows)  # rather than widen the panel
    return form


def section(layout: Any, title: str, *, collapsed: bool = True) -> Any:
    """Add a collapsible section to a box or form layout, and give the form inside it."""
    button = ctk.ctkCollapsibleButton()
    button.text = title
    # By itself it is never narrower than its wrapped text would like to be.
    button.setSizePolicy(qt.QSizePolicy.Preferred, button.sizePolicy.verticalPolicy())
    form = form_layout(button)
    form.setContentsMargins(6, 4, 0, 4)  # sections nest three deep in a narrow panel
    button.collapsed = collapsed
    if layout.inherits("QFormLayout"):
        layout.addRow(button)
    else:
        layout.addWidget(button)
    return form


class PresetBox:
    """A list of the built-in files of one kind, and a button that adds the user's own."""

    def __init__(
        self,
        folder: str,
        file_filter: str,
        tooltip: str,
        *,
        names: Iterable[str] | None = None,
        empty: str | None = None,
    ) -> None:
        """`names` replaces the folder's files. `empty` is the text of a first entry for none."""
        choices = [(name, name) for name in (builtins(folder) if names is None else names)]
        self.box = choice_box([(empty, ""), *choices] if empty else choices, tooltip)
        self._file_filter = file_filter
        self.browse = qt.QToolButton()
        self.browse.setText("…")
        self.browse.setToolTip(_("Choose a file of your own."))
        self.browse.connect("clicked()", self._browse)
        self.widget = side_by_side(self.box, self.browse)

    @property
    def value(self) -> str:
        """A built-in name, a file's path, or nothing."""
        return str(self.box.currentData or "")

    @value.setter
    def value(self, value: str) -> None:
        if self.box.findData(value) < 0:
            self.box.addItem(Path(value).name, value)
        self.box.setCurrentIndex(self.box.findData(value))

    def on_change(self, action: Callable[[], Any]) -> None:
        self.box.connect("currentIndexChanged(int)", lambda: action())

    def _browse(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.widget, _("Open"), "", self._file_filter):
            self.value = path
