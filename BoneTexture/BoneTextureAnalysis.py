"""Bone Texture Analysis. Slicer runs this file at start-up, so the rest loads on first use."""

from typing import Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class BoneTextureAnalysis(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Bone Texture Analysis")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.dependencies = ["Segmentations", "Markups", "Tables", "Colors"]
        parent.contributors = ["BoneQuant contributors"]
        parent.helpText = _(
            "<p><b>Measure</b> gives each bone's density and 3D texture. <b>Maps</b> shows texture "
            "voxel by voxel. <b>Classify</b> applies a model to a scan or a table. <b>Train</b> "
            "makes and validates a model from a cohort, and gives its statistics. <b>Batch</b> "
            "runs a folder of scans.</p>"
            "<p>To try it, load a simulated scan from the Sample Data module.</p>"
        )
        parent.acknowledgementText = _("BoneQuant is research software, not a medical device.")

    def setup(self) -> None:
        """Slicer calls this once the module is loaded, at start-up or later."""
        from BoneTextureLib.upkeep import watch_scene

        watch_scene()


class BoneTextureAnalysisWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from BoneTextureLib.logic import BoneTextureAnalysisLogic
        from BoneTextureLib.panel import Panel

        super().setup()
        self.logic = BoneTextureAnalysisLogic()
        self.panel = Panel(self.layout, self.logic.getParameterNode)

    def enter(self) -> None:
        self.panel.enter()

    def cleanup(self) -> None:
        self.panel.close()


class BoneTextureAnalysisTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        from BoneTextureLib.selftest import check_measuring_and_classifying

        check_measuring_and_classifying(self)
        self.delayDisplay(_("Test passed"))


def __getattr__(name: str) -> Any:
    if name != "BoneTextureAnalysisLogic":
        raise AttributeError(f"module 'BoneTextureAnalysis' has no attribute {name!r}")
    from BoneTextureLib.logic import BoneTextureAnalysisLogic

    return BoneTextureAnalysisLogic
