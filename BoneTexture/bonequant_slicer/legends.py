"""Colour scales, and their legends in the views."""

import textwrap
from typing import Any

import slicer

COLOUR_TABLES = {
    "viridis": "vtkMRMLColorTableNodeFileViridis.txt",
    "diverging": "vtkMRMLColorTableNodeFileDivergingBlueRed.txt",
}
MAP = "BoneQuant.Map"  # a map's title
_TITLE_LETTERS = 22  # to a line
_followed: set[Any] = set()


def add_legend(node: Any, title: str) -> Any:
    """Give a volume or model a legend that suits a quarter of a laptop's screen."""
    legend = slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(node)
    with slicer.util.NodeModify(legend):
        legend.SetTitleText(textwrap.fill(title, _TITLE_LETTERS))
        legend.SetLabelFormat("%.3g")
        legend.SetSize(0.12, 0.55)
        legend.SetPosition(0.96, 0.3)
    return legend


def follow_slice_views() -> None:
    """From now on, a map's legend comes and goes with the map.

    Slicer itself notices a change of layers only when it is made in a view's own controls.
    """
    for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
        if layers not in _followed:
            _followed.add(layers)
            layers.AddObserver("ModifiedEvent", _refresh_legends)


def _refresh_legends(*event: Any) -> None:
    for legend in slicer.util.getNodesByClass("vtkMRMLColorLegendDisplayNode"):
        if (shown := legend.GetDisplayableNode()) and shown.GetAttribute(MAP):
            legend.Modified()
