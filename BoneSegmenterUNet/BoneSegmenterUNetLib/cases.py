"""The scene's training cases. Each is marked on its segmentation, so it is saved with the scene."""

import hashlib
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from bonequant_slicer.widgets.inputs import node_selector, push_button, side_by_side
from BoneSegmenterUNetLib.training import Case

SCAN, PATIENT = "BoneQuant.TrainingScan", "BoneQuant.Patient"


def scene_cases() -> list[Case]:
    nodes = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    cases = (Case(node.GetNodeReference(SCAN), node, node.GetAttribute(PATIENT)) for node in nodes)
    return [case for case in cases if case.volume is not None]


def default_patient(volume: Any) -> str:
    """A code shared by the scans that DICOM files under one patient, or else the scan's name."""
    tree = slicer.vtkMRMLSubjectHierarchyNode.GetSubjectHierarchyNode(slicer.mrmlScene)
    item = tree.GetItemByDataNode(volume)
    patient = item and tree.GetItemAncestorAtLevel(item, "Patient")
    if not patient:
        return volume.GetName()
    return "patient_" + hashlib.sha256(tree.GetItemName(patient).encode()).hexdigest()[:6]


class CaseList:
    def __init__(self, form: Any) -> None:
        self.scan = node_selector(["vtkMRMLScalarVolumeNode"], _("A scan to learn from."))
        self.segmentation = node_selector(
            ["vtkMRMLSegmentationNode"], _("Its checked and corrected segments.")
        )
        self.patient = qt.QLineEdit()
        self.patient.setPlaceholderText(_("from DICOM, or the scan"))
        self.patient.setToolTip(_("Give all scans of one patient the same code."))
        self.add_button = push_button(_("Add case"), _("Add these to the list."), self._add)
        self.remove_button = push_button(
            _("Remove case"), _("Take the selected case off the list."), self._remove
        )
        self.list = qt.QListWidget()
        self.list.setFixedHeight(72)
        self.list.setWordWrap(True)
        self.list.setToolTip(_("The cases to train on."))
        self._shown: list[Case] = []
        form.addRow(_("Scan:"), self.scan)
        form.addRow(_("Segmentation:"), self.segmentation)
        form.addRow(_("Patient:"), self.patient)
        form.addRow(side_by_side(self.add_button, self.remove_button))
        form.addRow(self.list)

    def refresh(self) -> None:
        self._shown = scene_cases()
        self.list.clear()
        for volume, segmentation, patient in self._shown:
            self.list.addItem(f"{patient}: {volume.GetName()}, {segmentation.GetName()}")

    def _add(self) -> None:
        volume, segmentation = self.scan.currentNode(), self.segmentation.currentNode()
        if volume is not None and segmentation is not None:
            segmentation.SetNodeReferenceID(SCAN, volume.GetID())
            segmentation.SetAttribute(PATIENT, self.patient.text.strip() or default_patient(volume))
            self.patient.clear()
        self.refresh()

    def _remove(self) -> None:
        if self.list.currentRow >= 0:
            segmentation = self._shown[self.list.currentRow].segmentation
            segmentation.RemoveNodeReferenceIDs(SCAN)
            segmentation.RemoveAttribute(PATIENT)
        self.refresh()
