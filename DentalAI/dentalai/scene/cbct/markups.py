"""The markups of a scan that the user can drag: each canal's curve, and each measurement's line."""

import numpy as np
import slicer

from dentalai.findings import Canal, Measurement
from dentalai.scene.markups import add_line, points_of, set_points
from dentalai.scene.nodes import Node, add_node

SURE_COLOUR, UNSURE_COLOUR = (0.2, 0.95, 0.95), (1.0, 0.85, 0.1)


def add_curve(canal: Canal) -> Node:
    node = add_node("vtkMRMLMarkupsCurveNode", canal.definition.name)
    node.SetCurveTypeToLinear()
    node.CreateDefaultDisplayNodes()
    with slicer.util.NodeModify(display := node.GetDisplayNode()):
        display.SetSelectedColor(*canal.definition.colour)
        display.SetColor(*UNSURE_COLOUR)
        display.SetGlyphScale(1.2)
        display.SetTextScale(2.0)
        display.SetPointLabelsVisibility(True)
        display.SetPropertiesLabelVisibility(False)
    return node


def show_canal(curve: Node, canal: Canal) -> None:
    """A bridged point is unselected, which gives it the other colour. The ends say what they end in."""
    labels = [canal.back_end.capitalize(), *[""] * (len(canal.points) - 2), canal.front_end.capitalize()]
    with slicer.util.NodeModify(curve):
        set_points(curve, np.array(canal.points))
        for index, (label, seen) in enumerate(zip(labels, canal.seen, strict=True)):
            curve.SetNthControlPointLabel(index, label)
            curve.SetNthControlPointSelected(index, seen)
            curve.SetNthControlPointDescription(index, "seen" if seen else "bridged")


def add_measuring_line(name: str) -> Node:
    """It is hidden until its place in the chart is chosen."""
    line = add_line(name, SURE_COLOUR)
    line.SetDisplayVisibility(False)
    return line


def show_measurement(line: Node, name: str, measurement: Measurement) -> None:
    line.SetName(f"{name} (unsure)" if measurement.doubt else name)
    line.GetDisplayNode().SetSelectedColor(*(UNSURE_COLOUR if measurement.doubt else SURE_COLOUR))
    set_points(line, np.array(measurement.line))


def has_moved(markup: Node, points: list[list[float]]) -> bool:
    own = points_of(markup)
    return len(own) != len(points) or not np.allclose(own, points, atol=2e-3)
