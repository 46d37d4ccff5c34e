"""The radiographs' results in the scene, and the jobs that make new ones."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from dentalai.errors import DentalAIError
from dentalai.geometry import Grid
from dentalai.radiographs.mounts import mounted
from dentalai.scene import installation, sources, views, workers
from dentalai.scene.nodes import Node
from dentalai.scene.radiograph.result import RadiographSceneResult
from dentalai.scene.radiograph.volumes import add_radiograph, upright_radiographs, watch_loaded_volumes
from dentalai.scene.workspace import Workspace
from dentalai.worker import RESULT_FOLDER, load_voxels, saving_voxels
from dentalai.worker.parent import Job, Steps


class RadiographWorkspace(Workspace[RadiographSceneResult]):
    def __init__(self) -> None:
        super().__init__(RadiographSceneResult)
        watch_loaded_volumes()

    def start_open(self, *paths: Path | str, choice: int | None = None) -> Job[Node]:
        """Several images are mounted side by side in one volume."""

        def finish(folder: Path, answer: dict[str, Any]) -> Node:
            volume = self.add_image(folder, answer["name"], calibrated=answer["calibrated"], regions=answer["regions"])
            sources.remember(volume, answer["source"])
            return volume

        request = {
            "action": "open_radiograph",
            "paths": [str(Path(path).absolute()) for path in paths],
            "choice": choice,
        }
        installation.ensure_runtime()
        return workers.quick().start(request, finish)

    def start_detect(self, volume: Node, kind: str | None) -> Job[RadiographSceneResult]:
        if volume is None or volume.GetImageData() is None:
            raise DentalAIError("choose a volume that holds a radiograph")
        first, *others = upright_radiographs(volume)
        image = mounted([first, *others]) if others else first

        def finish(folder: Path, _: object) -> Steps[RadiographSceneResult]:
            shown = (
                self.add_image(folder, f"{volume.GetName()} mount", calibrated=image.calibrated) if others else volume
            )
            return self.adding(folder, shown, image.grid)

        request = {"action": "detect", "calibrated": image.calibrated, "how": kind, "regions": image.regions}
        return workers.quick().start(
            request, finish, lambda folder: saving_voxels(folder, image.pixels[None], image.grid)
        )

    def add_image(self, folder: Path, name: str, *, calibrated: bool = False, regions: Sequence[object] = ()) -> Node:
        """From a job's folder."""
        array, grid = load_voxels(folder)
        volume = add_radiograph(array, grid, name, calibrated=calibrated, regions=regions)
        self.show(None)
        views.show_radiograph(volume, grid)
        return volume

    def adding(self, folder: Path, volume: Node, grid: Grid) -> Steps[RadiographSceneResult]:
        return self._registering(volume, RadiographSceneResult.adding(folder / RESULT_FOLDER, volume, grid))

    def show(self, result: RadiographSceneResult | None) -> None:
        super().show(result)
        if result and result.volume:
            views.show_radiograph(result.volume, result.grid)


@cache
def radiograph_workspace() -> RadiographWorkspace:
    """The one that the panel and the console share."""
    return RadiographWorkspace()
