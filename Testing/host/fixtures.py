"""Fixtures for tests in the host. Importing this file starts the host."""

import pytest

import host

__all__ = ["open_module", "scene", "slicer_console"]

host.start()


@pytest.fixture
def scene(monkeypatch):
    """Slicer's scene, empty. The test fails if a slot raises."""
    import slicer

    from host.modules import load_module
    from host.pythonqt import slot_errors

    host.use_installed_packages(monkeypatch.setenv)
    load_module("BoneTextureAnalysis")  # as at start-up, from when it looks after the scene
    slicer.mrmlScene.Clear()
    slot_errors.clear()
    yield slicer.mrmlScene
    slicer.mrmlScene.Clear()
    assert not slot_errors


@pytest.fixture
def open_module(scene):
    """Open a module's panel by the module's name."""
    from host.modules import close_widget, open_widget

    opened = []

    def open_one(name):
        opened.append(open_widget(name))
        return opened[-1]

    yield open_one
    for widget in opened:
        close_widget(widget)


@pytest.fixture
def slicer_console(scene):
    """Run code as if typed into Slicer's console. Names last from one call to the next."""
    import slicer

    names = {"__name__": "__main__", "slicer": slicer, "getNode": slicer.util.getNode}
    return lambda code, source="<console>": exec(compile(code, source, "exec"), names)
