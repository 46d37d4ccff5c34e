"""The teeth's numbers on a radiograph."""

from collections.abc import Iterable

import slicer

from dentalai.geometry import Array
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


def set_numbers(node: Node, places: Iterable[tuple[str, Array]]) -> None:
    with slicer.util.NodeModify(node):
        node.RemoveAllControlPoints()
        for label, point in places:
            node.AddControlPoint((FLIP[:3, :3] @ point).tolist(), label)
