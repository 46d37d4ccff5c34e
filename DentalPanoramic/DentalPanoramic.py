"""The Slicer module for panoramic and intraoral radiographs.

Slicer may import this file before the folder that holds `dentalai` is on the path, so that is imported later.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

if TYPE_CHECKING:
    from dentalai.scene.radiograph.result import RadiographSceneResult
    from dentalai.worker.parent import Job


class DentalPanoramic(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Dental Panoramic"
        parent.categories = ["DentalAI"]
        parent.dependencies = ["DentalAI", "Markups", "Segmentations", "Tables", "Volumes"]
        parent.contributors = ["The DentalAI developers"]
        parent.helpText = (
            "Numbers (FDI) and outlines the teeth of a panoramic, and marks suspected caries and impacted canines. "
            "On a periapical or bitewing it also measures bone levels. Open a radiograph and click Detect."
        )
        parent.acknowledgementText = "The DentalAI module lists the data that each model learned from."


class DentalPanoramicWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from dentalai.ui.radiograph_panel import RadiographPanel

        super().setup()
        self.logic = DentalPanoramicLogic()
        self.panel = RadiographPanel(self.layout, self.logic)

    def enter(self) -> None:
        self.panel.enter()

    def cleanup(self) -> None:
        self.panel.close()


class DentalPanoramicLogic(ScriptedLoadableModuleLogic):
    def __init__(self) -> None:
        from dentalai.scene.radiograph.workspace import radiograph_workspace

        super().__init__()
        self.workspace = radiograph_workspace()

    def open(self, *paths: Path | str, choice: int | None = None) -> Any:
        """Load a DICOM, PNG, JPEG, TIFF or BMP radiograph as a volume node. Several are mounted as a set."""
        return self.workspace.start_open(*paths, choice=choice).wait()

    def detect(self, volume: Any, kind: str | None = None) -> RadiographSceneResult:
        """Add a new result to the scene for a volume node or a path. `kind` may be `panoramic` or `intraoral`."""
        return self.startDetect(self.open(volume) if isinstance(volume, str | Path) else volume, kind).wait()

    def startDetect(self, volume: Any, kind: str | None = None) -> Job[RadiographSceneResult]:
        """The same without waiting: poll the job until it gives the result."""
        from dentalai.scene.installation import ensure_runtime

        ensure_runtime()
        return self.workspace.start_detect(volume, kind)

    def export(self, result: RadiographSceneResult, folder: Path | str, **options: Any) -> Path:
        """Write it, with its corrections, into a new folder within `folder`. See `Shelf.start_export`."""
        return self.workspace.export(result, folder, **options)


class DentalPanoramicTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def runTest(self) -> None:
        self.setUp()
        self.test_every_tooth_of_a_simulated_panoramic_is_found()

    def test_every_tooth_of_a_simulated_panoramic_is_found(self) -> None:
        from dentalai.scene.self_test import check_panoramic

        self.delayDisplay("Simulating a panoramic and detecting its teeth")
        check_panoramic(self, DentalPanoramicLogic().detect)
        self.delayDisplay("Test passed")
