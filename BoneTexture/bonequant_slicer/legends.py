"""Colour scales, and their legends in the views."""

import textwrap
from math import floor, log10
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
        legend.SetLabelFormat("%7.6g")  # the font grows until the labels fill their width
        legend.SetSize(0.13, 0.5)
        legend.SetPosition(0.96, 0.45)
    return legend


def round_range(low: float, high: float) -> tuple[float, float]:
    """Wider ends, between which a legend's five labels are round numbers."""
    magnitude = 10.0 ** floor(log10((high - low) / 4))
    steps = (magnitude * factor for factor in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20))
    start = 0 if low == -high else floor(low / magnitude) * magnitude
    step = next(step for step in steps if start + step * (2 if low == -high else 4) >= high)
    return (-2 * step, 2 * step) if low == -high else (start, start + 4 * step)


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
