"""What check_slicer.py has Slicer run: `inside.py uninstall | install ZIP | check FOLDER ...`."""

import os
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import SkipTest

import qt
import slicer

TESTING = Path(__file__).resolve().parents[1]
CHECKS = ("setting_up", "real_scans", "dicom_series", "analysis_tabs", "segmenter", "wrapping_up")
HEAVY = {"torch", "numba", "sklearn", "xgboost", "pandas"}


def say(text):
    print(f"check: {text}", flush=True)


def manager():
    model = slicer.app.extensionsManagerModel()
    model.interactive = False
    return model


def uninstall():
    if manager().isExtensionInstalled("BoneQuant"):
        assert manager().scheduleExtensionForUninstall("BoneQuant")


def install(archive):
    assert manager().installExtension(archive), f"Slicer did not accept {archive}."


def check(folder, torch, *words):
    sys.path.append(str(TESTING))
    from DICOMLib.DICOMUtils import TemporaryDICOMDatabase

    from application import driving

    driving.start(Path(folder), torch, everything=not words)
    with TemporaryDICOMDatabase():
        failed = [title for title, function in chosen(words) if not passes(title, function)]
    # Or Slicer's DICOM module hears of the closing database after it has itself been unloaded.
    slicer.dicomDatabase.disconnect("databaseChanged()")
    assert not HEAVY & sys.modules.keys()
    assert not failed, failed


def chosen(words):
    for name in CHECKS:
        for title, function in vars(import_module(f"application.{name}")).items():
            named = not words or name == "setting_up" or any(w in f"{name} {title}" for w in words)
            if title.startswith("check_") and named:
                yield title, function


def passes(title, function):
    from application import driving

    start = time.monotonic()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            function()
            driving.expect_no_faults()
            say(f"passed  {title} ({time.monotonic() - start:.0f} s)")
        except SkipTest as reason:
            say(f"skipped {title}: {reason}")
        except Exception:  # noqa: BLE001 - the other checks go on
            traceback.print_exc()
            driving.screenshot(f"failed-{title}")
            say(f"FAILED  {title}")
            return False
        finally:
            os.chdir(TESTING)
            driving.reset()
    return True


def main():
    try:
        {"uninstall": uninstall, "install": install, "check": check}[sys.argv[1]](*arguments)
    except Exception:  # noqa: BLE001 - Slicer would stay open after an uncaught exception
        traceback.print_exc()
        slicer.util.exit(1)
    else:
        say("finished")
        slicer.util.exit(0)


arguments = sys.argv[2:]
qt.QTimer.singleShot(0, main)  # once the window is up and its event loop runs
