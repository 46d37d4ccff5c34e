"""Turning a result's folder into nodes."""

import json
from pathlib import Path

import numpy as np
import slicer
from PIL import Image

from dentalai.findings import ScanFindings
from dentalai.geometry import Array, Grid
from dentalai.imaging.curved_mpr import PANORAMA_PIXEL_MM
from dentalai.imaging.segments import GROUP_VOXELS_MM, VOXEL_RANGE_MM
from dentalai.io import FINDINGS_FILE, GROUP_FILES, PANORAMA_FILE
from dentalai.scene import nodes
from dentalai.scene.cbct.result import BLOCK_COLOUR, ScanSceneResult
from dentalai.scene.nodes import FLIP, Node
from dentalai.scene.result import SEGMENTATIONS
from dentalai.scene.segmentations import adding_surfaces, load_segmentation
from dentalai.terminology import GROUPS
from dentalai.worker import load_fields
from dentalai.worker.parent import Steps

# The panoramic view stands this far in front of the teeth, so that no ROI or segment crosses it.
_PANORAMA_OFFSET_MM = np.array([0.0, -250.0, 0.0])


def adding_result(folder: Path, volume: Node, to_world: Array) -> Steps[ScanSceneResult]:
    """Add a new result for `volume`, whose findings are in the space that the matrix `to_world` put it in."""
    text = (folder / FINDINGS_FILE).read_text(encoding="utf-8")
    findings, name = ScanFindings.from_dict(json.loads(text)), volume.GetName()
    result = ScanSceneResult(ScanSceneResult.new_node(volume, findings.method), findings)
    _follow_transform(result, to_world)
    for table in ("teeth", "zones"):
        result.adopt(table, nodes.add_node("vtkMRMLTableNode", f"{name} {table} table"))
    if (folder / PANORAMA_FILE).exists():
        result.adopt("panorama", _add_panorama(folder / PANORAMA_FILE, findings, f"{name} panorama"))
    yield None
    if findings.method == "volume" and (findings.teeth or findings.items):
        fields = load_fields(folder)
        for group in (group for group in GROUPS if (folder / GROUP_FILES[group]).exists()):
            title = "teeth" if group == GROUPS[0] else group
            segmentation = load_segmentation(folder / GROUP_FILES[group], f"{name} {title}")
            result.adopt(SEGMENTATIONS[group], segmentation)
            if GROUP_VOXELS_MM[group] == VOXEL_RANGE_MM:
                segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
            _set_opacities(segmentation, findings)
            yield None
            yield from adding_surfaces(segmentation, fields)
    for tooth in findings.teeth:
        yield None
        result.add_roi(tooth)
    for block, box in findings.blocks.items():
        yield None
        roi = nodes.add_roi(findings.name(block), BLOCK_COLOUR, box, handles=True)
        roi.SetDisplayVisibility(False)
        result.adopt(block, roi, "Blocks")
    yield from result.placing_markups()
    yield from result.reading_segments()
    result.store(text)
    result.note_measured()
    return result


def _set_opacities(segmentation: Node, findings: ScanFindings) -> None:
    """What is translucent in the 3D view is only outlined in the slices."""
    display = segmentation.GetDisplayNode()
    for segment_id in segmentation.GetSegmentation().GetSegmentIDs():
        if (opacity := findings.style(segment_id).concept.opacity) < 1:
            display.SetSegmentOpacity3D(segment_id, opacity)
            display.SetSegmentOpacity2DFill(segment_id, 0)


def _follow_transform(result: ScanSceneResult, to_world: Array) -> None:
    """Make the nodes move with the volume, while their own coordinates stay those of the findings."""
    parent = result.volume.GetTransformNodeID()
    if np.allclose(to_world, np.eye(4)):
        result.node.SetNodeReferenceID("space", parent)
        return
    undo = nodes.add_node("vtkMRMLLinearTransformNode", f"{result.name} space")
    undo.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(FLIP @ np.linalg.inv(to_world) @ FLIP))
    result.adopt("space", undo)
    undo.SetAndObserveTransformNodeID(parent)


def _add_panorama(path: Path, findings: ScanFindings, name: str) -> Node:
    with Image.open(path) as image:
        pixels = np.array(image)[None]
    axes = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
    volume = nodes.add_volume(
        pixels, Grid.around(findings.frame.origin + _PANORAMA_OFFSET_MM, pixels.shape, PANORAMA_PIXEL_MM, axes), name
    )
    volume.GetDisplayNode().AutoWindowLevelOff()
    volume.GetDisplayNode().SetWindowLevelMinMax(0, 255)
    return volume
