"""One reused set of ROI nodes that shows the boxes of the slice in the axial view."""

import numpy as np
import slicer
import vtk

from dentalai import teeth
from dentalai.findings import SliceBox
from dentalai.geometry import Array, Box, unit
from dentalai.scene import nodes
from dentalai.scene.cbct.result import BLOCK_COLOUR, ScanSceneResult
from dentalai.scene.nodes import FLIP, Node

_MARK = "DentalAI.SliceBox"


def shown_slice_boxes() -> list[Node]:
    rois = slicer.util.getNodesByClass("vtkMRMLMarkupsROINode")
    return [roi for roi in rois if roi.GetAttribute(_MARK) and roi.GetDisplayVisibility()]


class SliceBoxes:
    """Its nodes are made as they are needed, since each is costly in a view, and are not saved with the scene."""

    def __init__(self, result: ScanSceneResult, view: Node) -> None:
        self._result, self._view = result, view
        self._rois: list[Node] = []
        self._tag = view.AddObserver(vtk.vtkCommand.ModifiedEvent, lambda *_: self._follow())
        result.listeners.append(self._reload)
        self._reload()

    def close(self) -> None:
        self._view.RemoveObserver(self._tag)
        self._result.listeners.remove(self._reload)
        for roi in self._rois:
            if slicer.mrmlScene.IsNodePresent(roi):
                slicer.mrmlScene.RemoveNode(roi)

    def _reload(self) -> None:
        findings = self._result.findings
        self._frame, self._name = findings.frame, findings.name
        self._boxes = [(entry.position, box) for entry in findings.slices for box in entry.boxes]
        middles = [(*np.reshape(box.rectangle, (2, 2)).mean(0), position) for position, box in self._boxes]
        self._centers = findings.frame.from_levelled(np.reshape(middles, (-1, 3)))
        self._spacing = float(np.diff([entry.position for entry in findings.slices]).max(initial=0))
        self._plane = np.full(4, np.nan)
        self._follow()

    def _follow(self) -> None:
        to_result = vtk.vtkGeneralTransform()
        slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(None, self._result.part("space"), to_result)
        view = slicer.util.arrayFromVTKMatrix(self._view.GetSliceToRAS())
        point = FLIP[:3, :3] @ to_result.TransformPoint(view[:3, 3].tolist())
        normal = unit(FLIP[:3, :3] @ to_result.TransformNormalAtPoint(view[:3, 3].tolist(), view[:3, 2].tolist()))
        plane = np.r_[normal, normal @ point]
        if np.allclose(plane, self._plane):
            return
        self._plane = plane
        # On a tilted head the view cuts across levelled slices, so each box is taken from where the view meets it.
        distances = np.abs((self._centers - point) @ normal)
        nearest: dict[str, tuple[float, SliceBox]] = {}
        upright = abs(normal @ self._frame.axes[2]) > 0.6
        for index in np.argsort(distances)[: np.count_nonzero(distances <= 0.55 * self._spacing) * upright]:
            nearest.setdefault(self._boxes[index][1].name, self._boxes[index])
        for place, (position, box) in enumerate(nearest.values()):
            self._show(place, box, self._frame.box(box.rectangle, position, position), normal)
        for roi in self._rois[len(nearest) :]:
            roi.SetDisplayVisibility(False)

    def _show(self, place: int, box: SliceBox, flat: Box, normal: Array) -> None:
        if place == len(self._rois):
            self._rois.append(self._new_roi())
        roi, is_tooth = self._rois[place], box.kind == "tooth"
        thickness = np.abs(flat.axes[:2] @ normal) @ flat.size[:2] / abs(flat.axes[2] @ normal) + 2 * self._spacing
        nodes.place_roi(roi, Box(flat.center, flat.axes, np.r_[flat.size[:2], thickness]))
        nodes.label_roi(roi, self._name(box.name), teeth.colour(box.fdi) if is_tooth else BLOCK_COLOUR)
        roi.GetDisplayNode().SetPropertiesLabelVisibility(is_tooth)
        roi.GetDisplayNode().SetOutlineOpacity(1.0 if is_tooth else 0.4)
        roi.SetDisplayVisibility(True)

    def _new_roi(self) -> Node:
        roi = slicer.vtkMRMLMarkupsROINode()
        roi.SetHideFromEditors(True)
        roi.SetSaveWithScene(False)
        roi.SetLocked(True)
        roi.SetAttribute(_MARK, "1")
        nodes.style_roi(slicer.mrmlScene.AddNode(roi))
        roi.SetAndObserveTransformNodeID(self._result.node.GetNodeReferenceID("space"))
        roi.GetDisplayNode().SetSaveWithScene(False)
        roi.GetDisplayNode().SetViewNodeIDs([self._view.GetID()])
        return roi
