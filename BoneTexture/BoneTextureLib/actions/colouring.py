"""A map as a volume node, with a colour scale and a legend."""

from typing import Any

import numpy as np
import slicer

from bonequant.image import Image
from bonequant_slicer.legends import COLOUR_TABLES, MAP, add_legend, follow_slice_views, round_range
from bonequant_slicer.volumes import add_volume

_LARGEST = float(np.finfo(np.float32).max)


def add_map(image: Image, name: str, node: Any = None) -> Any:
    """Put a map into a new node or into `node`, coloured as its header suggests."""
    if node is None:
        unique = slicer.mrmlScene.GenerateUniqueName(name)
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", unique)
        node.CreateDefaultDisplayNodes()  # while it is empty, which spares a histogram
    header, display = image.header, node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetAndObserveColorNodeID(COLOUR_TABLES[header.get("colours", "viridis")])
        display.AutoWindowLevelOff()
        display.SetWindowLevelMinMax(*round_range(float(header["low"]), float(header["high"])))
        # Outside the region a map is NaN, which alone fails this threshold and so is clear.
        display.SetThreshold(float(header.get("least", -_LARGEST)), _LARGEST)
        display.ApplyThresholdOn()
        display.InterpolateOff()
    add_volume(image, node=node)
    title = header.get("title", image.name)
    node.SetAttribute(MAP, title)
    add_legend(node, title)
    follow_slice_views()
    return node
