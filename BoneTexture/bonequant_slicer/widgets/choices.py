"""Keeping a panel's choices in its parameter node, so that they are saved with the scene."""

import json
import logging
from collections.abc import Callable
from typing import Any

import slicer

FORMAT_VERSION = 1


class Choices:
    """`parameter_node` gives the node. It is asked each time, as closing a scene replaces it."""

    def __init__(self, parameter_node: Callable[[], Any]) -> None:
        self._parameter_node = parameter_node
        self._selectors: dict[str, Any] = {}
        self._inputs: dict[str, tuple[Any, str]] = {}
        self._live = False
        scene = slicer.mrmlScene
        # Node selectors catch up when an import or a closing ends. What they then select must not
        # be stored over the scene's own choices, so restoring comes after them.
        self._observers = [
            scene.AddObserver(scene.StartImportEvent, self._pause),
            scene.AddObserver(scene.StartCloseEvent, self._pause),
            scene.AddObserver(scene.EndImportEvent, lambda *event: self.restore(), -1.0),
            scene.AddObserver(scene.EndCloseEvent, self._resume, -1.0),
        ]

    def keep(self, name: str, widget: Any) -> None:
        """Keep a Qt input, or any object with a `value` of JSON's types and an `on_change`.

        Inputs are restored in this order, so a preset goes before the form that it fills.
        """
        if not hasattr(widget, "inherits"):
            self._inputs[name] = widget, "value"
            widget.on_change(self._store)
        elif widget.inherits("qMRMLNodeComboBox"):
            self._selectors[name] = widget
            widget.connect("currentNodeIDChanged(QString)", self._store)
        else:
            attribute, signal = _property_and_signal(widget)
            self._inputs[name] = widget, attribute
            widget.connect(signal, self._store)

    def restore(self) -> None:
        """Show the stored choices, and from now on store every change."""
        node = self._parameter_node()
        self._live = False
        try:
            if node.GetParameter("format_version") == str(FORMAT_VERSION):
                self._show(node)
        finally:
            self._live = True
        self._store()

    def close(self) -> None:
        self._live = False
        while self._observers:
            slicer.mrmlScene.RemoveObserver(self._observers.pop())

    def _pause(self, *event: Any) -> None:
        self._live = False

    def _resume(self, *event: Any) -> None:
        self._live = True

    def _show(self, node: Any) -> None:
        for name, selector in self._selectors.items():
            if node.GetNodeReference(name) or selector.noneEnabled:
                selector.setCurrentNodeID(node.GetNodeReferenceID(name) or "")
        for name, (widget, attribute) in self._inputs.items():
            if not node.GetParameter(name):
                continue
            try:
                value = json.loads(node.GetParameter(name))
                if attribute == "currentText":
                    widget.setCurrentIndex(max(widget.findText(value), 0))
                else:
                    setattr(widget, attribute, value)
            except (ValueError, TypeError):
                logging.warning("BoneQuant could not restore the choice '%s'", name)

    def _store(self) -> None:
        scene = slicer.mrmlScene
        if not self._live or scene.IsImporting() or scene.IsClosing() or scene.IsRestoring():
            return
        node = self._parameter_node()
        with slicer.util.NodeModify(node):
            node.SetParameter("format_version", str(FORMAT_VERSION))
            for name, selector in self._selectors.items():
                node.SetNodeReferenceID(name, selector.currentNodeID or None)
            for name, (widget, attribute) in self._inputs.items():
                node.SetParameter(name, json.dumps(getattr(widget, attribute)))


def _property_and_signal(widget: Any) -> tuple[str, str]:
    for kind, attribute, signal in (
        ("ctkPathLineEdit", "currentPath", "currentPathChanged(QString)"),
        ("QAbstractButton", "checked", "toggled(bool)"),
        ("QComboBox", "currentText", "currentIndexChanged(int)"),
        ("QLineEdit", "text", "textChanged(QString)"),
        ("QSpinBox", "value", "valueChanged(int)"),
        ("QDoubleSpinBox", "value", "valueChanged(double)"),
        ("QTabWidget", "currentIndex", "currentChanged(int)"),
        ("QTabBar", "currentIndex", "currentChanged(int)"),
    ):
        if widget.inherits(kind):  # PythonQt's classes know no `isinstance` of a base
            return attribute, signal
    raise TypeError(f"The choice in a {type(widget).__name__} cannot be kept.")
