"""The first use: both panels open from the installed zip, and the packages install."""

import slicer

from application.driving import collapse, expand, look, open_module, press, run


def check_both_panels_open_from_the_installed_extension():
    for name in ("BoneTextureAnalysis", "BoneSegmenterUNet"):
        assert slicer.util.modulePath(name).startswith(slicer.app.extensionsInstallPath)
        assert open_module(name)
        look(f"empty-{name}")


def check_the_packages_install():
    from bonequant_slicer import installer

    packages = open_module("BoneTextureAnalysis").packages
    expand(packages.section.parentWidget(), "Python packages")
    packages.build.setCurrentIndex(packages.build.findData(run.torch))
    asks = [True] * bool(installer.installing.missing("torch", run.torch))
    assert press(packages.job, None, *asks) == "The packages are ready."
    assert installer.is_installed("torch")
    look("packages")
    collapse(packages.section.parentWidget())
