"""Knowing when a result in the scene no longer belongs to the scan and segments that it is of."""

from typing import Any

import slicer

from bonequant_slicer.watching import stamp

OUTDATED = "BoneQuant.Outdated"
INPUT = "BoneQuantInput"

# Stamps hold only within one run of Slicer, so a saved scene keeps just the verdict.
_stamps: dict[Any, list[Any]] = {}


def made_from(result: Any, *inputs: Any) -> None:
    """Note that a node has just been made from these others. None is skipped."""
    result.RemoveNodeReferenceIDs(INPUT)
    for node in inputs:
        if isinstance(node, slicer.vtkMRMLNode):
            result.AddNodeReferenceID(INPUT, node.GetID())
    result.RemoveAttribute(OUTDATED)
    _stamps[result] = _input_stamps(result)


def is_outdated(result: Any) -> bool:
    """Whether an input has been edited, moved or removed since."""
    for gone in [node for node in _stamps if node.GetScene() is None]:
        del _stamps[gone]
    if result.GetScene() is None or result.GetAttribute(OUTDATED):
        return True
    now = _input_stamps(result)
    if _stamps.setdefault(result, now) != now:
        result.SetAttribute(OUTDATED, "yes")
    return bool(result.GetAttribute(OUTDATED))


def take_as_unchanged(result: Any) -> None:
    """Saving a scene may pack a segmentation's layers anew, which is no edit."""
    _stamps[result] = _input_stamps(result)


def _input_stamps(result: Any) -> list[Any]:
    count = result.GetNumberOfNodeReferences(INPUT)
    inputs = (result.GetNthNodeReference(INPUT, number) for number in range(count))
    return [node and stamp(node) for node in inputs]
