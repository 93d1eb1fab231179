"""Running a cohort, and correcting one of its cases in the scene."""

from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from bonequant.settings.batch import BatchSettings
from bonequant.settings.errors import InputError
from bonequant_slicer.segment_pictures import add_segment_picture, show_segments
from bonequant_slicer.segments import add_segmentation, read_segments
from bonequant_slicer.staging import staged_image, staged_regions
from bonequant_slicer.surfaces import make_surfaces
from bonequant_slicer.tasks import Task
from bonequant_slicer.views import SCAN
from bonequant_slicer.volumes import add_volume, read_volume, require
from bonequant_slicer.watching import watching
from bonequant_slicer.worker import call
from BoneTextureLib.actions.derived import link
from BoneTextureLib.actions.tables import table_argument

FOLDER, CASE = "BoneQuant.BatchFolder", "BoneQuant.BatchCase"


def plan_batch(source: Any, settings: BatchSettings | None = None) -> Task[list[dict[str, Any]]]:
    """Each case of a folder or manifest: its series, its segmentation, and any problem."""
    plan = yield from call(
        "api.batches.plan_batch", table_argument(source), settings or BatchSettings()
    )
    return plan.rows()


def run_batch(source: Any, output: str | Path, settings: BatchSettings | None = None) -> Task[Any]:
    """Segment, measure and classify a cohort into the folder `output`, or resume doing so.

    The result has the paths `features`, `failures` and `predictions`, and the counts
    `measured`, `reused` and `failed`.
    """
    source, settings = table_argument(source), settings or BatchSettings()
    torch = yield from call("api.batches.will_segment", source, settings)
    return (yield from call("api.batches.run_batch", source, Path(output), settings, torch=torch))


def batch_cases(folder: str | Path) -> Task[list[dict[str, Any]]]:
    """Each case of a batch's output folder, with its status."""
    return (yield from call("api.batches.batch_cases", Path(folder))).rows()


def open_case(folder: str | Path, case: str) -> Task[tuple[Any, Any]]:
    """Load a case as it was measured, and give its volume and segmentation nodes.

    A case that is already open is shown again, with its edits.
    """
    folder = Path(folder).resolve()
    for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode"):
        known = node.GetAttribute(FOLDER), node.GetAttribute(CASE)
        if known == (str(folder), case) and node.GetNodeReference(SCAN):
            show_segments(node, node.GetNodeReference(SCAN))
            return node.GetNodeReference(SCAN), node
    image, regions, shapes = yield from call("worker.jobs.open_case_with_shapes", folder, case)
    image = yield from staged_image(image)
    regions = yield from staged_regions(regions)
    surfaces = yield from make_surfaces(shapes)
    scan = add_volume(image, case)
    node = add_segmentation(regions, f"{case} regions", scan)
    node.SetAttribute(FOLDER, str(folder))
    node.SetAttribute(CASE, case)
    link(node, scan, None)
    add_segment_picture(node, scan, shapes, surfaces)
    show_segments(node, scan)
    return scan, node


def review_case(folder: str | Path, case: str, decision: str) -> Task[list[str]]:
    """Keep that a case is "accepted" or "rejected". Rejecting takes it out of the tables."""
    return call("api.batches.review_case", Path(folder), case, decision)


def batch_features(folder: str | Path) -> Task[str]:
    """The path of a batch's newest feature table."""
    return call("batch.reviewing.features_file", Path(folder))


def save_correction(segmentation: Any) -> Task[None]:
    """Keep the edits to a case from `open_case`. The batch's next run measures it again."""
    require(segmentation, ("vtkMRMLSegmentationNode",), _("a case"))
    folder, case = segmentation.GetAttribute(FOLDER), segmentation.GetAttribute(CASE)
    if not folder:
        message = _("'{name}' was not opened from a batch.")
        raise InputError(message.format(name=segmentation.GetName()))

    def saving() -> Task[None]:
        image = yield from read_volume(segmentation.GetNodeReference(SCAN))
        regions = yield from read_segments(segmentation, image.grid)
        yield from call("api.batches.save_correction", Path(folder), case, regions)

    yield from watching(saving(), segmentation)
