"""Radiographs as volume nodes."""

import json
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import slicer
import vtk

from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Grid
from dentalai.io import PICTURE_SUFFIXES, VOLUME_SUFFIXES
from dentalai.io.radiographs import stated_by
from dentalai.radiograph import Radiograph, StatedRegion, Turn, grey, turn_onto_screen
from dentalai.radiographs.mounts import MOST_IMAGES
from dentalai.scene import nodes, sources
from dentalai.scene.nodes import Node

# What its file stated. Saving a scene rewrites the file as NRRD, which states none of it.
_CALIBRATED, _TURN, _REGIONS = "DentalAI.Calibrated", "DentalAI.Turn", "DentalAI.Regions"
# A spacing that one of these gives is a picture's dots per inch, and no calibration.
_USUAL_DPI = (72, 96, 120, 144, 150, 200, 300, 600, 1200)


def add_radiograph(array: Array, grid: Grid, name: str, *, calibrated: bool, regions: Sequence[object] = ()) -> Node:
    volume = nodes.add_volume(array, grid, name)
    volume.SetAttribute(_REGIONS, json.dumps(regions))
    volume.SetAttribute(_CALIBRATED, str(int(calibrated)))
    low, high = np.nanpercentile(array[0, ::5, ::5], (0.2, 99.9))
    volume.GetDisplayNode().AutoWindowLevelOff()
    volume.GetDisplayNode().SetWindowLevelMinMax(float(low), float(high))
    return volume


def stored_radiographs(volume: Node) -> list[Radiograph]:
    """Each slice as the node stores it. Grids are before any parent transform."""
    array, grid = nodes.voxels_of(volume)
    if min(grid.shape) > MOST_IMAGES:
        raise DentalAIError(f"{volume.GetName()} is a 3D scan; Dental CBCT Detect analyses those")
    axes = np.argsort(np.array(grid.shape) > 1, kind="stable")
    grid = Grid((1, *(grid.shape[axis] for axis in axes[1:])), grid.origin, grid.steps[axes])
    planes, stated = np.moveaxis(array, axes, range(3)), json.loads(volume.GetAttribute(_REGIONS) or "[]")
    regions = tuple(StatedRegion(*one) for one in stated if len(planes) == 1)
    return [Radiograph(grey(plane), grid, _is_calibrated(volume), regions) for plane in planes]


def upright_radiographs(volume: Node) -> list[Radiograph]:
    """Each slice as a view shows it or, if nothing has turned it there, as its file states."""
    _note_what_its_file_states(volume)
    images, world = stored_radiographs(volume), nodes.to_world(volume)
    grid = images[0].grid
    own, turn = (
        turn_onto_screen(*one.steps[:0:-1]) for one in (grid, grid if world is None else grid.transformed(world))
    )
    if turn == own == Turn(rows=True, columns=True):  # an array added with no matrix shows upside down
        turn = Turn()
    elif not any(own) and not any(turn):
        if volume.GetAttribute(_TURN):
            turn = Turn(*json.loads(volume.GetAttribute(_TURN)))
        elif sources.is_from_dicom_module(volume):
            raise DentalAIError(
                f"the DICOM file of {volume.GetName()} says which side is which, and Slicer's database cannot reach "
                "it; put its disc back or import it again, or open the file with this module's Open button"
            )
    return [image.turned(turn) for image in images]


def watch_loaded_volumes() -> None:
    """From now on, note what the file of each flat volume states, as soon as Slicer has loaded it."""

    def note(volume: Node, *_: object) -> None:
        if volume.GetImageData() and min(volume.GetImageData().GetDimensions()) == 1:
            with suppress(DentalAIError, OSError):  # Detect reports it
                _note_what_its_file_states(volume)

    @vtk.calldata_type(vtk.VTK_OBJECT)  # type: ignore[untyped-decorator]
    def watch(_scene: object, _event: object, node: Node) -> None:
        if node.IsA("vtkMRMLVolumeNode"):
            note(node)
            for event in (vtk.vtkCommand.ModifiedEvent, node.ImageDataModifiedEvent, node.ReferenceAddedEvent):
                node.AddObserver(event, note)

    for volume in slicer.util.getNodesByClass("vtkMRMLVolumeNode"):
        watch(None, None, volume)
    slicer.mrmlScene.AddObserver(slicer.mrmlScene.NodeAddedEvent, watch)


def _note_what_its_file_states(volume: Node) -> None:
    file = sources.file_of(volume)
    if file is None or file.name.lower().endswith(VOLUME_SUFFIXES):
        return
    if file.suffix.lower() in PICTURE_SUFFIXES and not volume.GetAttribute(_CALIBRATED):
        volume.SetAttribute(_CALIBRATED, "0")
    if file.is_file() and not volume.GetAttribute(_TURN):
        stated = stated_by(file)
        volume.SetAttribute(_TURN, json.dumps(stated.turn))
        volume.SetAttribute(_REGIONS, json.dumps(stated.regions))


def _is_calibrated(volume: Node) -> bool:
    """Slicer's spacing is 1 where there is none."""
    if stated := volume.GetAttribute(_CALIBRATED):
        return bool(stated == "1")
    spacing = min(volume.GetSpacing())
    is_dicom = isinstance(sources.source_of(volume), str) or sources.is_from_dicom_module(volume)
    return bool(spacing < 1 and (is_dicom or not np.isclose(25.4 / spacing, _USUAL_DPI, rtol=1e-4).any()))
