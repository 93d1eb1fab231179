"""The self-tests, the package folder's buttons, and that no button has been left out."""

import os
from importlib import import_module
from pathlib import Path
from unittest import SkipTest, mock

import slicer

from application.driving import click, collapse, expand, finish, open_module, press, run

MODULES = ("BoneTextureAnalysis", "BoneSegmenterUNet")
# Slicer's and Qt's own: the corner of a table, the arrows of a tab bar, and the like.
OWN_BUTTONS = ("QTableWidget", "QTabBar", "QLineEdit", "QComboBox", "ctkPathLineEdit")


def check_the_self_tests_pass():
    for name in MODULES:
        getattr(import_module(name), f"{name}Test")().runTest()


def check_the_package_folder_is_moved_and_emptied():
    """With an empty private folder, so that the installed packages stay."""
    for name in MODULES:
        packages = open_module(name).packages
        widget, moved = packages.section.parentWidget(), Path(name, "moved").resolve()
        expand(widget, "Python packages")
        moved.mkdir(parents=True)
        private = {"BONEQUANT_HOME": str(Path(name).resolve()), "BONEQUANT_PACKAGES": ""}
        with mock.patch.dict(os.environ, private):
            press(packages.job, packages.move_button, moved)
            assert str(moved) in packages.status.text
            press(packages.job, packages.remove_button, True)
            assert press(packages.job, None, False) == "Cancelled."
            click(packages.save_button, moved)
            click(packages.job.cancel_button)
            assert finish(packages.job) == "Cancelled." and not list(moved.iterdir())
        collapse(widget, but=("Segment a scan",))


def check_every_button_has_been_pressed():
    """Each job's Cancel is the same code, so one stands for all."""
    if not run.everything:
        raise SkipTest("only some checks were run")
    effect = slicer.util.getModuleWidget("SegmentEditor").editor.effectByName("Bone U-Net")
    roots = [slicer.util.getModule(name).widgetRepresentation() for name in MODULES]
    buttons = [
        b for root in (*roots, effect.optionsFrame()) for b in root.findChildren("QAbstractButton")
    ]
    ours = [b for b in buttons if b.text and not any(map(b.parentWidget().inherits, OWN_BUTTONS))]
    missed = [b.text for b in ours if b not in run.pressed and b.text != "Cancel"]
    assert len(ours) > 100 and not missed, missed
