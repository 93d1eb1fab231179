"""PySide held to the rules of PythonQt, which is what `import qt` gives in Slicer.

A property hides the getter of its name. Methods take no keywords and no numpy numbers. Plain
objects take no new attributes. A slot gets as many of a signal's arguments as it has
parameters, and its exceptions are only printed (here, collected in `slot_errors`). Qt's classes
have no Python bases, so `isinstance(comboBox, qt.QWidget)` is false, and `inherits` must be used.
"""

import enum
import inspect
import traceback
from functools import cache
from types import ModuleType

from host.binding import QtCore, QtGui, QtWidgets, isValid

slot_errors = []

_NOT_IN_PYTHONQT = {"Signal", "Slot", "Property", "QThread"}
_PYSIDE_PACKAGES = ("PySide2", "PySide6")


class _Exposed(type):
    def __getattr__(cls, name):
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(cls._class, name)
        if isinstance(member, type):
            raise AttributeError(f"PythonQt's enums are flat: leave out '{name}'")
        if not callable(member):
            return member
        if issubclass(cls._class, QtWidgets.QFileDialog | QtWidgets.QInputDialog):
            return lambda *arguments: _answer(_method(member)(*arguments))
        return _method(member)


class Wrapper(metaclass=_Exposed):
    _class = object

    def __init__(self, *arguments):
        kind = self._class
        if "eventFilter" in vars(type(self)):
            kind = type(kind.__name__, (kind,), {"eventFilter": _relayed_filter(self)})
        vars(self)["_object"] = kind(*map(unwrap, arguments))

    def __getattr__(self, name):
        target = vars(self)["_object"]
        if name.startswith("_"):
            raise AttributeError(name)
        if not isValid(target):
            raise ValueError(f"Trying to read '{name}' from a destroyed object")
        if _property(target, name):
            value = target.property(name)
            return wrap(value)
        if name == "inherits":  # stand-ins are Python classes, which PySide's own would miss
            return lambda kind: any(base.__name__ == kind for base in type(target).__mro__)
        member = getattr(target, "exec" if name == "exec_" and hasattr(target, "exec") else name)
        if isinstance(inspect.getattr_static(type(target), name, None), property):
            return wrap(member)
        if isinstance(member, QtCore.SignalInstance):
            return _BoundSignal(member)
        return _method(member) if callable(member) else member

    def __setattr__(self, name, value):
        target = vars(self).get("_object")
        if isinstance(inspect.getattr_static(type(target), name, None), property):
            setattr(target, name, unwrap(value))
        elif found := _property(target, name):
            if not found.isWritable() or not target.setProperty(name, unwrap(value)):
                raise AttributeError(f"Property '{name}' does not accept {value!r}")
        elif "_class" in vars(type(self)):
            raise AttributeError(f"'{name}' does not exist on {type(self).__name__}")
        else:
            object.__setattr__(self, name, value)

    def __bool__(self):
        return isValid(self._object)

    def __eq__(self, other):
        return isinstance(other, Wrapper) and self._object == other._object

    def __hash__(self):
        return id(self._object)

    def connect(self, signature, slot):
        _BoundSignal(_signal(self._object, signature)).connect(slot)
        return True

    def disconnect(self, signature, slot):
        _BoundSignal(_signal(self._object, signature)).disconnect(slot)
        return True


def _relayed_filter(wrapper):
    def event_filter(self, watched, event):
        try:
            return wrapper.eventFilter(wrap(watched), wrap(event))
        except Exception as error:  # noqa: BLE001
            traceback.print_exc()
            slot_errors.append(error)
            return False

    return event_filter


class _BoundSignal:
    relays = {}  # noqa: RUF012 - shared on purpose, as these objects are short-lived

    def __init__(self, signal):
        self._signal = signal

    def __call__(self, *arguments):
        self._signal.emit(*map(unwrap, arguments))

    def connect(self, slot):
        code = getattr(slot, "__code__", None)
        count = None
        if code and not code.co_flags & inspect.CO_VARARGS:
            count = code.co_argcount - inspect.ismethod(slot)

        def relay(*arguments):
            try:
                slot(*map(wrap, arguments[:count]))
            except Exception as error:  # noqa: BLE001
                traceback.print_exc()
                slot_errors.append(error)

        # PySide picks the overload of clicked(bool = false) by the number of parameters.
        one = count and "clicked" in repr(self._signal)
        self.relays[slot] = (lambda checked: relay(checked)) if one else relay
        self._signal.connect(self.relays[slot])

    def disconnect(self, slot):
        self._signal.disconnect(self.relays[slot])


def _signal(target, signature):
    """A stand-in names in `_signals` those whose C++ signatures PySide cannot spell."""
    if signature in getattr(target, "_signals", {}):
        return getattr(target, target._signals[signature])
    normal = QtCore.QMetaObject.normalizedSignature(signature).data().decode()
    if target.metaObject().indexOfSignal(normal) < 0:
        raise AttributeError(f"{type(target).__name__} has no signal {signature}")
    return getattr(target, signature.partition("(")[0])


def _property(target, name):
    if not isinstance(target, QtCore.QObject):
        return None
    index = target.metaObject().indexOfProperty(name)
    return target.metaObject().property(index) if index >= 0 else None


def _method(function):
    def call(*arguments):
        return wrap(function(*map(unwrap, arguments)))

    return call


def _answer(result):
    """PythonQt's dialogs give the answer alone, without the filter or the OK flag."""
    return result[0] if isinstance(result, tuple) else result


@cache
def expose(kind):
    """The PythonQt face of a PySide class, or of a stand-in derived from one."""
    return _Exposed(kind.__name__, (Wrapper,), {"_class": kind})


def _is_qt(kind):
    return any(base.__module__.startswith(_PYSIDE_PACKAGES) for base in kind.__mro__)


def wrap(value):
    if type(value) in (list, tuple):
        return tuple(map(wrap, value))
    if isinstance(value, enum.Enum) or hasattr(value, "__int__") or not _is_qt(type(value)):
        return value
    wrapper = object.__new__(expose(type(value)))
    vars(wrapper)["_object"] = value
    return wrapper


def unwrap(value):
    if type(value).__module__ == "numpy" or hasattr(value, "__fspath__"):
        raise ValueError(f"PythonQt cannot convert a {type(value).__name__}")
    if type(value) in (list, tuple):
        return [unwrap(item) for item in value]
    return value._object if isinstance(value, Wrapper) else value


def _find(name):
    for module in (QtWidgets, QtGui, QtCore):
        if name not in _NOT_IN_PYTHONQT and name.startswith("Q") and hasattr(module, name):
            return expose(getattr(module, name))
    raise AttributeError(f"module 'qt' has no attribute {name!r}")


qt = ModuleType("qt")
qt.__getattr__ = _find
