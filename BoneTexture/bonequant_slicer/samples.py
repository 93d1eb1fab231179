"""Simulated scans with their true segments, made on this computer."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import slicer
from slicer.i18n import tr as _

from bonequant.settings.errors import Cancelled
from bonequant_slicer.segments import add_segmentation
from bonequant_slicer.tasks import Task, blocking
from bonequant_slicer.views import show_only
from bonequant_slicer.volumes import add_volume
from bonequant_slicer.widgets.waiting import run_in_dialog
from bonequant_slicer.worker import call


def sample(kind: str, *, seed: int = 0, severity: float = 0.0) -> Task[tuple[Any, Any]]:
    """A volume node and a segmentation node of the kind "foot", "hip", "hrpqct" or "knee"."""
    image, regions = yield from call("api.simulating.simulate", kind, seed=seed, severity=severity)
    volume = add_volume(image, f"simulated_{kind}")
    return volume, add_segmentation(regions, f"{volume.GetName()}_truth", volume)


load_sample = blocking(sample)


def open_sample(kind: str, title: str) -> None:
    """What a button of the Sample Data module does."""
    with slicer.util.tryWithErrorDisplay(_("The sample could not be made.")), suppress(Cancelled):
        volume, truth = run_in_dialog(sample(kind), title)
        show_only(volume, [truth], fit=True)


@contextmanager
def temporary_nodes() -> Iterator[None]:
    """Remove the nodes that the block adds, so that a self-test leaves the user's scene alone."""
    before = list(slicer.mrmlScene.GetNodes())
    try:
        yield
    finally:
        for node in list(slicer.mrmlScene.GetNodes()):
            if node not in before and node.GetScene() and not node.GetSingletonTag():
                slicer.mrmlScene.RemoveNode(node)
