"""Pointing the slice views at things."""

import numpy as np
import slicer
import vtk

from dentalai.geometry import Array, Grid, unit
from dentalai.scene.nodes import FLIP, Node, to_world

AXIAL, CORONAL, SAGITTAL = "Red", "Green", "Yellow"
#: On the axial view while it shows a radiograph: the layout to go back to.
_LAYOUT_BEFORE = "DentalAI.LayoutBefore"
#: On the yellow view while it is turned across the arch.
_SHOWS_SECTION = "DentalAI.Section"


def slice_node(name: str) -> Node:
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")


def jump_to(roi: Node, but: str | None = None) -> None:
    """In every slice view, or in all but one."""
    center = [0.0] * 3
    roi.GetCenterWorld(center)
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        if view.GetLayoutName() != but:
            view.JumpSliceByCentering(*center)


def _to_world(space: Node) -> Array:
    """The matrix of a transform node, which may be None, in RAS."""
    matrix = vtk.vtkMatrix4x4()
    slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes(space, None, matrix)
    return np.asarray(slicer.util.arrayFromVTKMatrix(matrix))


def center_on(point: Array, space: Node) -> None:
    """Every slice view, on a point in LPS."""
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.JumpSliceByCentering(*(_to_world(space) @ FLIP @ np.r_[point, 1])[:3].tolist())


def bring_into_view(point: Array, space: Node) -> None:
    """Centre the red view on a point in LPS, if the view is zoomed so far that it does not show it."""
    if view := slice_node(AXIAL):
        world = _to_world(space) @ FLIP @ np.r_[point, 1]
        share = (np.linalg.inv(slicer.util.arrayFromVTKMatrix(view.GetXYToRAS())) @ world)[:2] / view.GetDimensions()[
            :2
        ]
        if np.abs(share - 0.5).max() > 0.4:
            view.JumpSliceByCentering(*world[:3].tolist())


def show_volume(volume: Node, view_name: str | None = None) -> None:
    """Fit the volume into one slice view, or into all of them."""
    axial = slice_node(AXIAL)
    if axial and (before := axial.GetAttribute(_LAYOUT_BEFORE)):
        axial.RemoveAttribute(_LAYOUT_BEFORE)
        axial.SetOrientationToAxial()
        _arrange(int(before))
    sagittal = slice_node(SAGITTAL)
    if view_name is None and sagittal and sagittal.GetAttribute(_SHOWS_SECTION):
        sagittal.RemoveAttribute(_SHOWS_SECTION)
        sagittal.SetOrientationToSagittal()
    _fit(volume, view_name)


def show_radiograph(volume: Node, upright: Grid) -> None:
    """Alone in the red view, which is turned so that the first pixel of `upright` is at the top left."""
    if not (view := slice_node(AXIAL)):
        return
    before = _arrange(slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView)
    view.SetAttribute(_LAYOUT_BEFORE, view.GetAttribute(_LAYOUT_BEFORE) or str(before))
    _turn(view, upright, to_world(volume))
    _fit(volume, AXIAL)


def show_section(section: Grid, space: Node) -> None:
    """In the yellow view, with the other views through its middle. `space` is its parent transform, if any."""
    if not (view := slice_node(SAGITTAL)):
        return
    _turn(view, section, FLIP @ _to_world(space) @ FLIP)
    view.SetAttribute(_SHOWS_SECTION, "1")
    width, height, depth = view.GetFieldOfView()
    zoom = section.shape[1] * section.spacing[1] / height
    view.SetFieldOfView(zoom * width, zoom * height, depth)
    view.SetXYZOrigin(0, 0, 0)
    center = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())[:3, 3].tolist()
    for other in filter(None, map(slice_node, (AXIAL, CORONAL))):
        other.JumpSliceByCentering(*center)


def _turn(view: Node, plane: Grid, world: Array | None) -> None:
    """So that the plane's first pixel is at the top left."""
    grid = plane.transformed(FLIP if world is None else FLIP @ world)
    right, up = unit(grid.steps[2]), -unit(grid.steps[1])
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([right, up, -np.cross(right, up), grid.center])
    slicer.util.updateVTKMatrixFromArray(view.GetSliceToRAS(), matrix)
    view.UpdateMatrices()


def _arrange(arrangement: int) -> int:
    """Returns the arrangement of the views before."""
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    before = layout.GetViewArrangement() if layout else arrangement
    if before != arrangement:
        layout.SetViewArrangement(arrangement)
    return int(before)


def _fit(volume: Node, view_name: str | None) -> None:
    logics = slicer.modules.volumes.logic().GetMRMLApplicationLogic().GetSliceLogics()
    for logic in logics or ():
        if view_name in (None, logic.GetSliceNode().GetLayoutName()):
            logic.GetSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
            logic.FitSliceToAll()
