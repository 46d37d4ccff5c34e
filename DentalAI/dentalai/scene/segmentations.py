"""Loading, renaming and reading back segments."""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Grid
from dentalai.imaging.segments import Drawn, cut_out
from dentalai.scene.nodes import Node, add_node, grid_from, ijk_to_ras
from dentalai.terminology import Style
from dentalai.volume import Volume


def load_segmentation(path: Path, name: str) -> Node:
    node = add_node("vtkMRMLSegmentationNode", name)
    storage = add_node("vtkMRMLSegmentationStorageNode", "")
    storage.SetFileName(str(path))
    if not storage.ReadData(node):
        raise DentalAIError("the segments could not be loaded into the scene")
    slicer.mrmlScene.RemoveNode(storage)  # its file is temporary
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetOpacity2DFill(0.2)
    return node


def adding_surfaces(node: Node, fields: Mapping[str, tuple[Array, Grid]]) -> Iterator[None]:
    """From the analysis's own coarse fields. Slicer would take seconds over the label map of a fine scan."""
    segmentation, surfaces = node.GetSegmentation(), {}
    for segment_id in segmentation.GetSegmentIDs():
        surfaces[segment_id] = _surface(*fields[segment_id])
        yield
    # For a segment that is edited later: surface nets are the quicker of Slicer's two ways.
    segmentation.SetConversionParameter("Conversion method", "1")
    segmentation.SetConversionParameter("SurfaceNets smoothing", "1")
    with slicer.util.NodeModify(node):
        for segment_id, surface in surfaces.items():
            segmentation.GetSegment(segment_id).AddRepresentation("Closed surface", surface)
        node.CreateClosedSurfaceRepresentation()
    segmentation.InvokeEvent(segmentation.ContainedRepresentationNamesModified)


def _surface(field: Array, grid: Grid) -> Node:
    image, padded = vtk.vtkImageData(), np.pad(field, 1)
    image.SetExtent(*(bound for side in field.shape[::-1] for bound in (-1, side)))
    image.GetPointData().SetScalars(numpy_to_vtk(padded.ravel(), deep=True))
    contour = vtk.vtkFlyingEdges3D()
    contour.SetInputData(image)
    contour.SetValue(0, 0.5)
    contour.ComputeScalarsOff()
    transform, placed = vtk.vtkTransform(), vtk.vtkTransformPolyDataFilter()
    transform.SetMatrix(ijk_to_ras(grid).ravel())
    placed.SetTransform(transform)
    placed.SetInputConnection(contour.GetOutputPort())
    placed.Update()
    return placed.GetOutput()


def add_segment(node: Node, segment_id: str, style: Style, mask: Array, grid: Grid) -> None:
    """In a layer of its own, so that it takes no voxel from another. `grid` is the mask's."""
    node.GetSegmentation().AddSegment(_segment(style, mask, grid), segment_id)


def replace_segment(node: Node, segment_id: str, style: Style, field: Volume, lattice: Grid) -> None:
    """By a probability map, with its surface."""
    segmentation = node.GetSegmentation()
    index, segment = (
        segmentation.GetSegmentIndex(segment_id),
        _segment(style, field.resample(lattice).array > 0.5, lattice),
    )
    segment.AddRepresentation("Closed surface", _surface(field.array, field.grid))
    with slicer.util.NodeModify(node):
        segmentation.RemoveSegment(segment_id)
        segmentation.AddSegment(segment, segment_id)
        segmentation.SetSegmentIndex(segment_id, index)


def _segment(style: Style, mask: Array, grid: Grid) -> Node:
    image = slicer.vtkOrientedImageData()
    image.SetDimensions(*mask.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(mask.astype(np.uint8).ravel(), deep=True))
    image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras(grid)))
    segment = slicer.vtkSegment()
    segment.AddRepresentation("Binary labelmap", image)
    _style(segment, style)
    return segment


def _style(segment: Node, style: Style) -> None:
    segment.SetName(style.name)
    segment.SetColor(*style.concept.colour)
    segment.SetTerminology(style.terminology_entry)


def restyle_segment(node: Node, segment_id: str, style: Style) -> None:
    _style(node.GetSegmentation().GetSegment(segment_id), style)


def remove_segment(node: Node, segment_id: str) -> None:
    if node and node.GetSegmentation().GetSegment(segment_id):
        node.GetSegmentation().RemoveSegment(segment_id)


def rename_segments(node: Node, renamed: Mapping[str, str], style: Callable[[str], Style]) -> None:
    """Give segments, by their old IDs, new IDs with the names, colours and codes that go with them."""
    segmentation = node.GetSegmentation()
    for emptied in set(renamed.values()) - set(renamed):
        remove_segment(node, emptied)
    present = [old for old in renamed if segmentation.GetSegment(old)]
    places = sorted((segmentation.GetSegmentIndex(old), old, segmentation.GetSegment(old)) for old in present)
    for old in present:
        segmentation.RemoveSegment(old)
    for index, old, segment in places:
        _style(segment, style(renamed[old]))
        segmentation.AddSegment(segment, renamed[old])
        segmentation.SetSegmentIndex(renamed[old], index)


def drawn_segments(node: Node, wanted: Collection[str] | None = None) -> dict[str, Drawn]:
    """Those that are not empty, in their order."""
    if not node:
        return {}
    segmentation, found = node.GetSegmentation(), {}
    for layer in range(segmentation.GetNumberOfLayers()):
        image, ids = (
            segmentation.GetLayerDataObject(layer),
            segmentation.GetSegmentIDsForLayer(layer, "Binary labelmap"),
        )
        ids = [segment_id for segment_id in ids if wanted is None or segment_id in wanted]
        if image.IsEmpty() or not ids:
            continue
        array, matrix = slicer.util.arrayFromSegmentInternalBinaryLabelmap(node, ids[0]), vtk.vtkMatrix4x4()
        image.GetImageToWorldMatrix(matrix)
        grid = grid_from(array.shape, matrix)
        labels = Volume(array, Grid(grid.shape, grid.points(image.GetExtent()[4::-2]), grid.steps))
        voxels = cut_out(labels, [segmentation.GetSegment(segment_id).GetLabelValue() for segment_id in ids])
        for segment_id in ids:
            segment = segmentation.GetSegment(segment_id)
            if own := voxels.get(segment.GetLabelValue()):
                found[segment_id] = Drawn(segment.GetName(), *own)
    return {segment_id: found[segment_id] for segment_id in segmentation.GetSegmentIDs() if segment_id in found}


class SegmentReader:
    """`drawn_segments`, which reads a segmentation again only after it has changed."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[list[object], dict[str, Drawn]]] = {}

    def __call__(self, node: Node) -> dict[str, Drawn]:
        if node.GetID() not in self._kept or self._kept[node.GetID()][0] != version(node):
            self._kept[node.GetID()] = version(node), drawn_segments(node)
        return self._kept[node.GetID()][1]


def version(node: Node) -> list[object]:
    """Changes when a segment's voxels, name or presence does."""
    segmentation = node.GetSegmentation()
    layers = [segmentation.GetLayerDataObject(layer).GetMTime() for layer in range(segmentation.GetNumberOfLayers())]
    return [*layers, *((own, segmentation.GetSegment(own).GetName()) for own in segmentation.GetSegmentIDs())]
