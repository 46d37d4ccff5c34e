"""Making and reading plain nodes. The scene is RAS; every argument and result here is LPS."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import slicer
import vtk

from dentalai.geometry import Array, Box, Grid
from dentalai.io.csv import Columns
from dentalai.worker.parent import Steps

Node = Any

#: Turns LPS into RAS, and RAS into LPS.
FLIP = np.diag([-1.0, -1, 1, 1])


def add_node(class_name: str, name: str) -> Node:
    return slicer.mrmlScene.AddNewNodeByClass(class_name, name)


def all_or_nothing[T](steps: Steps[T]) -> Steps[T]:
    """If the steps fail or are cancelled, remove the nodes and folders that they added, and none that the user did."""
    scene, nodes, items = slicer.mrmlScene, list[Node](), set[int]()
    try:
        while True:
            nodes_before, items_before = set(scene.GetNodes()), _hierarchy_items()
            try:
                next(steps)
            except StopIteration as stop:
                result: T = stop.value
                return result
            finally:
                nodes += [node for node in scene.GetNodes() if node not in nodes_before]
                items |= _hierarchy_items() - items_before
            yield None
    except BaseException:
        for item in sorted(items & _hierarchy_items(), reverse=True):  # children first: they were made later
            scene.GetSubjectHierarchyNode().RemoveItem(item, False, False)
        for node in nodes:
            if scene.IsNodePresent(node):
                scene.RemoveNode(node)
        raise


def _hierarchy_items() -> set[int]:
    hierarchy, items = slicer.mrmlScene.GetSubjectHierarchyNode(), vtk.vtkIdList()
    hierarchy.GetItemChildren(hierarchy.GetSceneItemID(), items, True)
    return {items.GetId(index) for index in range(items.GetNumberOfIds())}


def grid_from(shape: tuple[int, ...], ijk_to_ras: Any) -> Grid:
    matrix = FLIP @ slicer.util.arrayFromVTKMatrix(ijk_to_ras)
    return Grid(shape, matrix[:3, 3], matrix[:3, 2::-1].T)


def voxels_of(volume: Node) -> tuple[Array, Grid]:
    """The node's own array, not a copy, and its grid before any parent transform."""
    matrix, array = vtk.vtkMatrix4x4(), slicer.util.arrayFromVolume(volume)
    volume.GetIJKToRASMatrix(matrix)
    return array, grid_from(array.shape[:3], matrix)


def ijk_to_ras(grid: Grid) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = grid.steps[::-1].T, grid.origin
    return FLIP @ matrix


def add_volume(array: Array, grid: Grid, name: str) -> Node:
    if array.dtype == np.int8:  # Slicer cannot save a scene that holds such a volume
        array = array.astype(np.int16)
    return slicer.util.addVolumeFromArray(array, ijk_to_ras(grid), slicer.mrmlScene.GetUniqueNameByString(name))


def to_world(node: Node) -> Array | None:
    """The matrix of the node's parent transforms, or None if they are not linear."""
    parent, matrix = node.GetParentTransformNode(), vtk.vtkMatrix4x4()
    if parent and not parent.IsTransformToWorldLinear():
        return None
    if parent:
        parent.GetMatrixTransformToWorld(matrix)
    return np.asarray(FLIP @ slicer.util.arrayFromVTKMatrix(matrix) @ FLIP)


def add_roi(name: str, colour: Sequence[float], box: Box, *, handles: bool = False) -> Node:
    roi = add_node("vtkMRMLMarkupsROINode", name)
    style_roi(roi, handles=handles)
    label_roi(roi, name, colour)
    place_roi(roi, box)
    return roi


def style_roi(roi: Node, *, handles: bool = False) -> None:
    roi.CreateDefaultDisplayNodes()
    display = roi.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetHandlesInteractive(handles)
        display.SetFillVisibility(False)
        display.SetOutlineOpacity(1.0 if handles else 0.5)
        display.SetGlyphScale(0.5)
        display.SetTextScale(2.2)


def label_roi(roi: Node, name: str, colour: Sequence[float]) -> None:
    roi.SetName(name)
    roi.GetDisplayNode().SetSelectedColor(*colour)


def place_roi(roi: Node, box: Box) -> None:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = box.axes.T, box.center
    with slicer.util.NodeModify(roi):
        roi.SetAndObserveObjectToNodeMatrix(slicer.util.vtkMatrixFromArray(FLIP @ matrix))
        roi.SetSize(*box.size)


def box_of(roi: Node) -> Box:
    matrix = FLIP @ slicer.util.arrayFromVTKMatrix(roi.GetObjectToNodeMatrix())
    scales = np.linalg.norm(matrix[:3, :3], axis=0)
    return Box(matrix[:3, 3], (matrix[:3, :3] / scales).T, np.array(roi.GetSize()) * scales)


def add_table(name: str, columns: Columns) -> Node:
    table = add_node("vtkMRMLTableNode", slicer.mrmlScene.GetUniqueNameByString(name))
    fill_table(table, columns)
    return table


def fill_table(table: Node, columns: Columns) -> None:
    """Replace the table's content. A column holds text, or numbers and None."""
    with slicer.util.NodeModify(table):
        table.RemoveAllColumns()
        for name, values in columns.items():
            is_text = not values or any(isinstance(value, str) for value in values)
            column = vtk.vtkStringArray() if is_text else vtk.vtkDoubleArray()
            column.SetName(name)
            for value in values:
                column.InsertNextValue(str(value) if is_text else np.nan if value is None else value)
            table.GetTable().AddColumn(column)
        table.SetUseColumnTitleAsColumnHeader(True)
        table.SetLocked(True)
        table.Modified()
