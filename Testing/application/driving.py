"""Using the application as a person does, on a laptop's screen."""

import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest import SkipTest

import ctk
import qt
import slicer

from application.layout import layout_faults, widest_widgets
from bonequant_slicer.widgets.sizing import reveal

SCREEN, PANEL_WIDTH = (1366, 768), 390
DATA = Path(__file__).resolve().parents[3] / "shared" / "data"

run = SimpleNamespace(pressed=[], answers=[], faults=[])


def start(folder, torch, everything):
    run.folder, run.torch, run.everything = folder, torch, everything
    qt.QApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)
    slicer.util.setPythonConsoleVisible(False)
    run.dialogs = qt.QTimer()
    run.dialogs.connect("timeout()", _answer_dialog)
    run.dialogs.start(100)
    reset()


def reset():
    run.answers.clear()
    run.faults.clear()
    slicer.app.layoutManager().removeAllMaximizedViewNodes()
    slicer.mrmlScene.Clear()
    slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    use_style("Light Slicer")
    slicer.util.mainWindow().setGeometry(0, 0, *SCREEN)


def use_style(name):
    if slicer.app.style().objectName.lower() != name.lower():
        slicer.app.setStyle(name)
        slicer.app.setPalette(slicer.app.style().standardPalette())


def real_data(name):
    if not DATA.is_dir():
        raise SkipTest(f"{DATA} is absent")
    return DATA / name


def open_module(name):
    """The module's panel. Slicer gives a widget even if its `setup` raised, but then no panel."""
    slicer.util.selectModule(name)
    settle()
    return slicer.util.getModuleWidget(name).panel


def open_tab(name):
    panel = open_module("BoneTextureAnalysis")
    panel.show(getattr(panel, name))
    settle()
    return getattr(panel, name)


def settle(seconds=0.4):
    end = time.monotonic() + seconds
    turns = count()  # one slow drawing must not use up the time that layouts need
    wait_until(lambda: next(turns) > 20 and time.monotonic() > end)


def wait_until(condition, timeout=1800):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "The application did not get there in time."
        slicer.app.processEvents()
        time.sleep(0.002)


def click(button, *answers):
    """`answers` are for the dialogs that follow: a path, True for OK, or False for Cancel."""
    assert button.enabled and button.visible, f"'{button.text}' cannot be pressed."
    run.pressed.append(button)
    run.answers += answers
    button.click()


def press(job, button=None, *answers, may_fail=False):
    """Click a job's button, or another that starts it. Wait, and give the job's message."""
    click(button or job.button, *answers)
    return finish(job, may_fail=may_fail)


def finish(job, *, may_fail=False):
    wait_until(lambda: not job.running)
    if job.error and not may_fail:
        raise job.error
    settle()
    return job.message.text


def choose(box, text):
    """Pick an entry of a drop-down list, as the mouse does."""
    index = box.findText(text)
    assert index >= 0, [box.itemText(n) for n in range(box.count)]
    box.setCurrentIndex(index)
    box.activated(index)
    settle()


def mouse_click(widget, x, y):
    for kind in (qt.QEvent.MouseButtonPress, qt.QEvent.MouseButtonRelease):
        left = qt.Qt.LeftButton
        event = qt.QMouseEvent(kind, qt.QPointF(x, y), left, left, qt.Qt.NoModifier)
        qt.QApplication.sendEvent(widget, event)
    settle()


def click_cell(table, row, column=0):
    middle = table.visualItemRect(table.item(row, column)).center()
    mouse_click(table.viewport(), middle.x(), middle.y())


def listed(table):
    """The text of a table widget's cells."""
    cells = ([table.item(r, c) for c in range(table.columnCount)] for r in range(table.rowCount))
    return [[item.text() for item in row if item] for row in cells]


def expand(widget, *titles):
    """Open the collapsed sections with these titles, or without titles all."""
    for section in widget.findChildren("ctkCollapsibleButton"):
        if section.collapsed and section.visible and (section.text in titles or not titles):
            click(section)
    settle()


def collapse(widget, *, but=()):
    for section in widget.findChildren("ctkCollapsibleButton"):
        section.collapsed = section.text not in but


def look(name, widget=None, *, focus=None):
    """Check the module's layout, also after leaving it and coming back, and keep a picture."""
    module = slicer.util.selectedModule()
    _narrow_panel()
    _picture_without_data_probe(name, focus or widget)
    run.faults += [f"{name}: {fault}" for fault in layout_faults(widget or _module_widget())]
    if widget is None:
        for each in ("Data", module):
            slicer.util.selectModule(each)
            settle()
        _narrow_panel()
        run.faults += [f"{name}, entered again: {f}" for f in layout_faults(_module_widget())]


def in_view(widget):
    """Whether a widget is wholly on the screen, with no scrolling."""
    return widget.visible and widget.visibleRegion().boundingRect().height() == widget.height


def screenshot(name):
    settle()
    slicer.util.forceRenderAllViews()
    picture = ctk.ctkWidgetsUtils.grabWidget(slicer.util.mainWindow())
    assert picture.save(str(run.folder / f"{name}.png"))


def _picture_without_data_probe(name, focus):
    """The panel from its top, or as far down as shows `focus`."""
    probe = slicer.util.findChild(slicer.util.mainWindow(), "DataProbeCollapsibleWidget")
    probe.collapsed = True
    # Slicer flags whatever is printed to its error stream. check_slicer.py reads that log.
    slicer.util.findChild(slicer.util.mainWindow(), "StatusBar").findChild("QToolButton").hide()
    settle()
    reveal(focus or _module_widget())
    screenshot(name)
    probe.collapsed = False
    settle()


def expect_no_faults():
    assert not run.faults, "\n".join(["", *run.faults])


def _module_widget():
    return slicer.util.getModule(slicer.util.selectedModule()).widgetRepresentation()


def _narrow_panel():
    window = slicer.util.mainWindow()
    dock = slicer.util.findChild(window, "PanelDockWidget")
    if dock.width != PANEL_WIDTH:
        window.resizeDocks([dock], [PANEL_WIDTH], qt.Qt.Horizontal)
        settle()
    ours = slicer.util.selectedModule() != "SegmentEditor"  # which may itself be wider
    if (window.width, window.height) != SCREEN or (ours and dock.width > PANEL_WIDTH):
        widest = widest_widgets(_module_widget())
        run.faults.append(f"The panel needs {dock.width} pixels of {window.size}, for {widest}.")


def _answer_dialog():
    dialog = qt.QApplication.activeModalWidget()
    if not dialog or not (dialog.inherits("QFileDialog") or dialog.inherits("QMessageBox")):
        return
    if not run.answers:
        run.faults.append(f"Nobody expected the dialog '{dialog.windowTitle}'.")
    answer = run.answers.pop(0) if run.answers else False
    if answer is False:
        dialog.reject()
    elif answer is True:
        dialog.button(qt.QMessageBox.Ok).click()
    else:
        dialog.findChild("QLineEdit", "fileNameEdit").setText(str(Path(answer).resolve()))
        dialog.accept()
