"""Lines and curves. Their points are LPS here, and RAS in the scene."""

from collections.abc import Sequence

import numpy as np
import slicer

from dentalai.geometry import Array
from dentalai.scene.nodes import FLIP, Node, add_node


def add_line(name: str, colour: Sequence[float]) -> Node:
    node = add_node("vtkMRMLMarkupsLineNode", name)
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetSelectedColor(*colour)
        display.SetGlyphScale(1.2)
        display.SetPropertiesLabelVisibility(False)
    return node


def set_points(markup: Node, points: Array) -> None:
    if markup.GetNumberOfControlPoints() != len(points) or not np.allclose(points_of(markup), points, atol=1e-4):
        slicer.util.updateMarkupsControlPointsFromArray(markup, points @ FLIP[:3, :3])


def points_of(markup: Node) -> Array:
    return np.asarray(slicer.util.arrayFromMarkupsControlPoints(markup) @ FLIP[:3, :3])
