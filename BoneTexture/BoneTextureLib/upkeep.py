"""What must happen to BoneQuant's nodes whichever module is open.

This runs at start-up, so the bridge is imported only once a scene holds such nodes.
"""

from typing import Any

import slicer


def watch_scene() -> None:
    scene = slicer.mrmlScene
    # Before the panels, which show what was imported.
    scene.AddObserver(scene.EndImportEvent, _after_import, 1.0)
    scene.AddObserver(scene.StartSaveEvent, _note_outdated_results)
    scene.AddObserver(scene.EndSaveEvent, _after_save)


def _after_import(*event: Any) -> None:
    for node in slicer.util.getNodesByClass("vtkMRMLTableNode"):
        if node.GetAttribute("BoneQuant.Digits"):
            from bonequant_slicer.tables import restore_digits

            restore_digits(node)
    if any(node.GetAttribute("BoneQuant.Map") for node in slicer.mrmlScene.GetNodes()):
        from bonequant_slicer.legends import follow_slice_views

        follow_slice_views()
    _note_outdated_results()


def _note_outdated_results(*event: Any) -> None:
    for node in _results():
        from bonequant_slicer.freshness import is_outdated

        is_outdated(node)


def _after_save(*event: Any) -> None:
    for node in _results():
        from bonequant_slicer.freshness import take_as_unchanged

        take_as_unchanged(node)


def _results() -> list[Any]:
    return [node for node in slicer.mrmlScene.GetNodes() if node.GetNodeReference("BoneQuantInput")]
