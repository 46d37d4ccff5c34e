"""Loading, renaming and reading back segments."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Grid
from dentalai.imaging.segments import Drawn, cut_out, label_map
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
    index = segmentation.GetSegmentIndex(segment_id)
    segment = _segment(style, label_map([field], lattice).array, lattice)
    segment.AddRepresentation("Closed surface", _surface(field.array, field.grid))
    with slicer.util.NodeModify(node):
        segmentation.RemoveSegment(segment_id)
        segmentation.AddSegment(segment, segment_id)
        segmentation.SetSegmentIndex(segment_id, index)


def _segment(style: Style, mask: Array, grid: Grid) -> Node:
    image = slicer.vtkOrientedImageData()
    image.SetDimensions(*mask.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(np.asarray(mask, np.uint8).ravel(), deep=True))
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
    return SegmentReader()(node, wanted)


class SegmentReader:
    """`drawn_segments` for one segmentation, which reads a layer again only after it has changed."""

    def __init__(self) -> None:
        #: By the time at which their layer last changed, which no other layer shares, and by their value there.
        self._kept: dict[tuple[int, int], Drawn | None] = {}

    def __call__(self, node: Node, wanted: Collection[str] | None = None) -> dict[str, Drawn]:
        if not node:
            return {}
        segmentation, found, kept = node.GetSegmentation(), {}, {}
        for layer in range(segmentation.GetNumberOfLayers()):
            changed = segmentation.GetLayerDataObject(layer).GetMTime()
            ids = segmentation.GetSegmentIDsForLayer(layer, "Binary labelmap")
            values = {
                own: segmentation.GetSegment(own).GetLabelValue() for own in ids if wanted is None or own in wanted
            }
            unread = [value for value in values.values() if (changed, value) not in self._kept]
            voxels = _cut_out_of_layer(node, layer, unread) if unread else {}
            for segment_id, value in values.items():
                name = segmentation.GetSegment(segment_id).GetName()
                own = Drawn(name, *voxels[value]) if value in voxels else self._kept.get((changed, value))
                kept[changed, value] = found[segment_id] = replace(own, name=name) if own and own.name != name else own
        self._kept = kept
        return {segment_id: own for segment_id in segmentation.GetSegmentIDs() if (own := found.get(segment_id))}


def _cut_out_of_layer(node: Node, layer: int, values: Collection[int]) -> dict[int, tuple[Array, Grid]]:
    segmentation, matrix = node.GetSegmentation(), vtk.vtkMatrix4x4()
    if (image := segmentation.GetLayerDataObject(layer)).IsEmpty():
        return {}
    first, *_ = segmentation.GetSegmentIDsForLayer(layer, "Binary labelmap")
    array = slicer.util.arrayFromSegmentInternalBinaryLabelmap(node, first)
    image.GetImageToWorldMatrix(matrix)
    grid = grid_from(array.shape, matrix)
    return cut_out(Volume(array, Grid(grid.shape, grid.points(image.GetExtent()[4::-2]), grid.steps)), values)


def version(node: Node) -> list[object]:
    """Changes when a segment's voxels, name or presence does."""
    segmentation = node.GetSegmentation()
    layers = [segmentation.GetLayerDataObject(layer).GetMTime() for layer in range(segmentation.GetNumberOfLayers())]
    return [*layers, *((own, segmentation.GetSegment(own).GetName()) for own in segmentation.GetSegmentIDs())]
