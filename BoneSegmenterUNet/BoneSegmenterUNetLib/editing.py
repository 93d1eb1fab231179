"""Putting the engine's regions into the segmentation that the Segment Editor has open.

They go through the editor, so that its undo and its masking settings apply.
"""

import re
from itertools import chain, count
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from bonequant.regions import Layer, Regions
from bonequant.settings.errors import InputError
from bonequant_slicer.geometry import voxels
from bonequant_slicer.segments import SEGMENTER, name_segment, oriented_image


def set_segments(
    effect: Any, regions: Regions, ids: list[str | None], *, add: bool = False
) -> list[str]:
    """Write each region to the segment with its ID in `ids`, or for None to a new segment.

    This is one step for undo. With `add`, the segments keep what they had. Gives their names.
    """
    node = effect.parameterSetNode().GetSegmentationNode()
    layers = [_on_editor_grid(effect, layer) for layer in regions.layers]
    masks = [_mask(layers[segment.layer], segment.label) for segment in regions.segments]
    if not any(mask is not None for mask in masks):
        raise InputError(_("The result lies outside this segmentation's geometry."))
    modes = slicer.qSlicerSegmentEditorAbstractEffect
    mode = modes.ModificationModeAdd if add else modes.ModificationModeSet
    effect.saveStateForUndo()
    names = []
    for source, mask, id in zip(regions.segments, masks, ids, strict=True):
        if mask is None:
            continue
        if id is None:
            name = _free_name(node, source.name)
            id = node.GetSegmentation().AddEmptySegment()
            name_segment(node.GetSegmentation().GetSegment(id), name)
        names.append(node.GetSegmentation().GetSegment(id).GetName())
        if regions.segmenter:
            node.GetSegmentation().GetSegment(id).SetTag(SEGMENTER, regions.segmenter)
        effect.modifySegmentByLabelmap(node, id, mask, mode)
    return names


def _free_name(node: Any, wanted: str) -> str:
    """`wanted`, or if a segment has that name, the next number: `bone_2` after `bone_1`."""
    stem = re.sub(r"_\d+$", "", wanted)
    tries = chain([wanted], (f"{stem}_{number}" for number in count(2)))
    return next(n for n in tries if not node.GetSegmentation().GetSegmentIdBySegmentName(n))


def _on_editor_grid(effect: Any, layer: Layer) -> Any:
    """The segmentation may have a grid and a transform of its own."""
    node = effect.parameterSetNode().GetSegmentationNode()
    # Not the inverse of the transform to the world: Slicer takes that lazy object for the identity.
    from_world = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
        None, node.GetParentTransformNode(), from_world
    )
    placed = slicer.vtkOrientedImageData()
    slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(
        oriented_image(layer.labels, layer.grid),
        effect.defaultModifierLabelmap(),
        placed,
        False,  # nearest neighbour
        False,  # no padding
        from_world,
    )
    return placed


def _mask(layer: Any, label: int) -> Any:
    """One label, cropped to its box, since the editor's work grows with the extent."""
    if layer.IsEmpty():
        return None
    inside = voxels(layer) == label
    spans = [np.flatnonzero(inside.any(axis=axes)) for axes in ((1, 2), (0, 2), (0, 1))]
    if not spans[0].size:
        return None
    mask = slicer.vtkOrientedImageData()
    starts = layer.GetExtent()[::2]
    mask.SetExtent(
        [
            int(start + span[end])
            for start, span in zip(starts, spans[::-1], strict=True)
            for end in (0, -1)
        ]
    )
    mask.SetOrigin(layer.GetOrigin())
    mask.SetSpacing(layer.GetSpacing())
    mask.CopyDirections(layer)
    mask.AllocateScalars(vtk.VTK_UNSIGNED_CHAR, 1)
    voxels(mask)[:] = inside[tuple(slice(span[0], span[-1] + 1) for span in spans)]
    return mask
