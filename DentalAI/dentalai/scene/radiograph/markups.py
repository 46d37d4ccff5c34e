"""The markups of a panoramic: the teeth's numbers, and the lines that canines are measured with."""

from collections.abc import Mapping

import numpy as np
import slicer

from dentalai.geometry import Array
from dentalai.io.overview.radiograph import LINE_COLOUR
from dentalai.scene.nodes import FLIP, Node, add_node


def add_numbers(name: str) -> Node:
    node = add_node("vtkMRMLMarkupsFiducialNode", name)
    node.CreateDefaultDisplayNodes()
    node.SetLocked(True)
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetGlyphScale(0.01)
        display.SetTextScale(2.0)
        display.SetSelectedColor(1, 1, 1)
        display.SetPointLabelsVisibility(True)
    return node


def set_numbers(node: Node, places: Mapping[str, Array]) -> None:
    with slicer.util.NodeModify(node):
        node.RemoveAllControlPoints()
        for label, point in places.items():
            node.AddControlPoint((FLIP[:3, :3] @ point).tolist(), label)


def add_line(name: str) -> Node:
    node = add_node("vtkMRMLMarkupsLineNode", name)
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetSelectedColor(*LINE_COLOUR)
        display.SetGlyphScale(1.2)
        display.SetPropertiesLabelVisibility(False)
    return node


def set_ends(line: Node, ends: Array) -> None:
    if line.GetNumberOfControlPoints() != 2 or not np.allclose(ends_of(line), ends, atol=1e-4):
        slicer.util.updateMarkupsControlPointsFromArray(line, ends @ FLIP[:3, :3])


def ends_of(line: Node) -> Array:
    return np.asarray(slicer.util.arrayFromMarkupsControlPoints(line) @ FLIP[:3, :3])
