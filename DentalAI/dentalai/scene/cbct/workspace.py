"""The CBCT results in the scene, the one that is shown, and the jobs that make new ones."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from dentalai.errors import DentalAIError
from dentalai.geometry import Array
from dentalai.io.discovery.search import is_volume_file
from dentalai.io.volume_files import direction_that_itk_misses
from dentalai.scene import installation, nodes, sources, views, workers
from dentalai.scene.cbct.building import adding_result
from dentalai.scene.cbct.result import ScanSceneResult
from dentalai.scene.cbct.slice_boxes import SliceBoxes
from dentalai.scene.nodes import Node
from dentalai.scene.workspace import Workspace
from dentalai.worker import RESULT_FOLDER, load_voxels, saving_voxels
from dentalai.worker.parent import Job, Steps


class ScanWorkspace(Workspace[ScanSceneResult]):
    def __init__(self) -> None:
        self._slice_boxes: SliceBoxes | None = None
        super().__init__(ScanSceneResult)

    @property
    def shows_slice_boxes(self) -> bool:
        return self._slice_boxes is not None

    def start_open(self, path: Path | str, choice: int | None = None) -> Job[Node]:
        def finish(folder: Path, answer: dict[str, Any]) -> Node:
            volume = self.add_image(folder, answer["name"])
            sources.remember(volume, answer["source"])
            return volume

        installation.ensure_runtime()
        return workers.quick().start(
            {"action": "open_scan", "path": str(Path(path).absolute()), "choice": choice}, finish
        )

    def start_detect(self, volume: Node, method: str) -> Job[ScanSceneResult]:
        if volume is None or volume.GetImageData() is None:
            raise DentalAIError("choose a volume that holds a scan")
        # A linear transform is applied first, since it may be how the user corrected the scan's orientation.
        to_world = nodes.to_world(volume)
        to_world = np.eye(4) if to_world is None else to_world
        array, grid = nodes.voxels_of(volume)
        _check_orientation(volume)
        return workers.quick().start(
            {"action": "detect", "calibrated": None, "how": method},
            lambda folder, _: self.adding(folder, volume, to_world),
            lambda folder: saving_voxels(folder, array, grid.transformed(to_world)),
        )

    def add_image(self, folder: Path, name: str) -> Node:
        """From a job's folder."""
        volume = nodes.add_volume(*load_voxels(folder), name)
        self.show(None)
        views.show_volume(volume)
        return volume

    def adding(self, folder: Path, volume: Node, to_world: Array) -> Steps[ScanSceneResult]:
        return self._registering(volume, adding_result(folder / RESULT_FOLDER, volume, to_world))

    def show(self, result: ScanSceneResult | None) -> None:
        """Show one result and hide the others."""
        self.show_slice_boxes(False)
        super().show(result)
        self.show_slice_boxes(result is not None and result.findings.method == "slices")

    def show_slice_boxes(self, on: bool) -> None:
        """While they are on, the teeth's own ROIs are left out of the axial view."""
        if self._slice_boxes:
            self._slice_boxes.close()
        view = views.slice_node(views.AXIAL)
        self._slice_boxes = SliceBoxes(self.shown, view) if on and view and self.shown else None
        others = [node.GetID() for node in slicer.util.getNodesByClass("vtkMRMLAbstractViewNode") if node is not view]
        if self.shown:
            for roi in filter(None, (self.shown.part(tooth.id) for tooth in self.shown.findings.teeth)):
                roi.GetDisplayNode().SetViewNodeIDs(others if self._slice_boxes else [])
        self._notify()

    def _restored(self, result: ScanSceneResult) -> None:
        self.show_slice_boxes(result.findings.method == "slices")

    def _forget(self, result: ScanSceneResult) -> None:
        if result is self.shown and self._slice_boxes:
            boxes, self._slice_boxes = self._slice_boxes, None
            boxes.close()
        super()._forget(result)


def _check_orientation(volume: Node) -> None:
    """Slicer guesses where a file's header says nothing or contradicts itself. A user may have put it right."""
    file = sources.file_of(volume)
    if volume.GetParentTransformNode() or volume.GetModifiedSinceRead():
        return
    if file and is_volume_file(file.name) and file.is_file() and direction_that_itk_misses(file) is not None:
        raise DentalAIError(f"Slicer does not follow the orientation that {file.name} states; load it with Open file")


@cache
def scan_workspace() -> ScanWorkspace:
    """The one that the panel and the console share."""
    return ScanWorkspace()
