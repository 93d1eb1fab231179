"""A form for any settings class, so that a setting is defined and checked in one place only."""

from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any, Literal, get_args, get_origin, get_type_hints

import qt
from slicer.i18n import tr as _
from slicer.i18n import translate

from bonequant.settings.plain import from_plain, to_plain
from bonequant.words import spaced
from bonequant_slicer.spelling import explanations, parse, spell, title, without_none
from bonequant_slicer.widgets.inputs import choice_box, section


class SettingsForm:
    """Adds a row for each field of `kind` to a form layout, and a section for nested settings.

    Fields in `skip` have no row and keep the value last shown. `nested.field` skips an inner one.
    """

    def __init__(self, layout: Any, kind: Any, skip: Collection[str] = ()) -> None:
        self._kind = kind
        self._shown: dict[str, Any] = {}
        self._pristine: dict[str, Any] = {}
        self._actions: list[Callable[[], Any]] = []
        self.editors: dict[str, Any] = {}
        hints = get_type_hints(kind)
        for field in fields(kind):
            if field.name not in skip and _editable(hints[field.name]):
                self.editors[field.name] = self._add(layout, field.name, hints[field.name], skip)
        self.show(kind())

    def show(self, settings: Any) -> None:
        self.show_plain(to_plain(settings))
        for action in self._actions:  # nothing counts as changed any more
            action()

    def show_plain(self, plain: dict[str, Any]) -> None:
        self._shown = plain
        for name, editor in self.editors.items():
            editor.show_plain(plain[name])
        self._pristine = {name: editor.value for name, editor in self.editors.items()}

    def settings(self) -> Any:
        """The settings as edited. A bad value raises InputError."""
        return from_plain(self._kind, self.plain())

    def plain(self) -> dict[str, Any]:
        return self._shown | {name: self.editors[name].plain() for name in self.value}

    @property
    def value(self) -> dict[str, Any]:
        """What the user has changed since the last `show`."""
        now = {name: editor.value for name, editor in self.editors.items()}
        return {name: value for name, value in now.items() if value != self._pristine.get(name)}

    @value.setter
    def value(self, changes: dict[str, Any]) -> None:
        for name, editor in self.editors.items():
            editor.value = changes.get(name, self._pristine[name])

    def on_change(self, action: Callable[[], Any]) -> None:
        self._actions.append(action)
        for editor in self.editors.values():
            editor.on_change(action)

    def _add(self, layout: Any, name: str, hint: Any, skip: Collection[str]) -> Any:
        kind, optional = without_none(hint)
        label = translate("BoneQuant", title(name))
        if is_dataclass(kind):
            inner = [path.partition(".")[2] for path in skip if path.startswith(f"{name}.")]
            return _Nested(section(layout, label), kind, optional, inner)
        explanation = translate("BoneQuant", explanations(self._kind)[name])
        editor = _editor(hint)
        editor.widget.setToolTip(f"{name}: {explanation}" if explanation else name)
        layout.addRow(f"{label}:", editor.widget)
        return editor


def _editable(hint: Any) -> bool:
    """Lists of settings, such as a recipe's learners, are edited in their file."""
    kind = without_none(hint)[0]
    return kind is not Any and all(
        not is_dataclass(arg) and _editable(arg) for arg in get_args(kind)
    )


def _editor(hint: Any) -> Any:
    kind, optional = without_none(hint)
    if kind is bool and not optional:
        return _Flag()
    if choices := _choices(kind):
        return _Choice([None, *choices] if optional else choices)
    if get_origin(kind) is tuple and (choices := _choices(get_args(kind)[0])):
        return _Several(choices)
    return _Text(hint, _example(kind) or (_("not set") if optional else ""))


def _example(kind: Any) -> str:
    if get_origin(kind) is not dict:
        return ""
    inner = _example(get_args(kind)[1])
    return _("column: code = word") if inner else _("name = value; …")


def _choices(kind: Any) -> list[Any]:
    if kind is bool:
        return [True, False]
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [member.value for member in kind] if isinstance(kind, type(Enum)) else []


class _Editor:
    """`value` is the state of the widget, and `plain` the setting that it stands for."""

    widget: Any
    attribute: str
    signal: str

    @property
    def value(self) -> Any:
        return getattr(self.widget, self.attribute)

    @value.setter
    def value(self, value: Any) -> None:
        setattr(self.widget, self.attribute, value)

    def show_plain(self, plain: Any) -> None:
        self.value = plain

    def plain(self) -> Any:
        return self.value

    def on_change(self, action: Callable[[], Any]) -> None:
        self.widget.connect(self.signal, lambda: action())


class _Flag(_Editor):
    attribute, signal = "checked", "toggled(bool)"

    def __init__(self, text: str = "") -> None:
        self.widget = qt.QCheckBox(text)


class _Text(_Editor):
    attribute, signal = "text", "textChanged(QString)"

    def __init__(self, hint: Any, placeholder: str) -> None:
        self._hint = hint
        self.widget = qt.QLineEdit()
        self.widget.setPlaceholderText(placeholder)

    def show_plain(self, plain: Any) -> None:
        self.value = spell(plain)
        self.widget.setCursorPosition(0)

    def plain(self) -> Any:
        return parse(self._hint, self.value)


class _Choice(_Editor):
    signal = "currentIndexChanged(int)"

    def __init__(self, choices: list[Any]) -> None:
        self._choices = choices
        texts = [spell(choice) or _("not set") for choice in choices]
        self.widget = choice_box([(spaced(text), text) for text in texts], "")

    @property
    def value(self) -> Any:
        return self.widget.currentData

    @value.setter
    def value(self, value: Any) -> None:
        self.widget.setCurrentIndex(max(self.widget.findData(value), 0))

    def show_plain(self, plain: Any) -> None:
        self.widget.setCurrentIndex(self._choices.index(plain))

    def plain(self) -> Any:
        return self._choices[self.widget.currentIndex]


class _Several:
    def __init__(self, choices: list[Any]) -> None:
        self._flags = {choice: _Flag(str(choice)) for choice in choices}
        self.widget = qt.QWidget()
        column = qt.QVBoxLayout(self.widget)
        column.setContentsMargins(0, 0, 0, 0)
        for flag in self._flags.values():
            column.addWidget(flag.widget)

    def plain(self) -> list[Any]:
        return [choice for choice, flag in self._flags.items() if flag.value]

    def show_plain(self, chosen: list[Any]) -> None:
        for choice, flag in self._flags.items():
            flag.value = choice in chosen

    value = property(plain, show_plain)

    def on_change(self, action: Callable[[], Any]) -> None:
        for flag in self._flags.values():
            flag.on_change(action)


class _Nested:
    def __init__(self, layout: Any, kind: Any, optional: bool, skip: Collection[str]) -> None:
        self._defaults = to_plain(kind())
        self.used = _Flag(_("Use this step"))
        if optional:
            layout.addRow(self.used.widget)
        self.form = SettingsForm(layout, kind, skip)

    @property
    def value(self) -> list[Any]:
        return [self.used.value, self.form.value]

    @value.setter
    def value(self, value: list[Any]) -> None:
        self.used.value, self.form.value = value

    def show_plain(self, plain: dict[str, Any] | None) -> None:
        self.used.value = plain is not None
        self.form.show_plain(plain or self._defaults)

    def plain(self) -> dict[str, Any] | None:
        return self.form.plain() if self.used.value else None

    def on_change(self, action: Callable[[], Any]) -> None:
        self.used.on_change(action)
        self.form.on_change(action)
