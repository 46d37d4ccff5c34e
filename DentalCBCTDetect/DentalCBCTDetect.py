"""The Slicer module for CBCT.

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
    from dentalai.scene.cbct.result import ScanSceneResult
    from dentalai.worker.parent import Job


class DentalCBCTDetect(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Dental CBCT Detect"
        parent.categories = ["DentalAI"]
        parent.dependencies = ["DentalAI", "Markups", "Segmentations", "Tables", "Volumes"]
        parent.contributors = ["The DentalAI developers"]
        parent.helpText = "Finds, numbers (FDI) and outlines every tooth in a CBCT scan. Open a scan and click Detect."
        parent.acknowledgementText = "The DentalAI module lists the data that each model learned from."


class DentalCBCTDetectWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from dentalai.ui.cbct_panel import CbctPanel

        super().setup()
        self.logic = DentalCBCTDetectLogic()
        self.panel = CbctPanel(self.layout, self.logic)

    def enter(self) -> None:
        self.panel.enter()

    def cleanup(self) -> None:
        self.panel.close()


class DentalCBCTDetectLogic(ScriptedLoadableModuleLogic):
    def __init__(self) -> None:
        from dentalai.scene.cbct.workspace import scan_workspace

        super().__init__()
        self.workspace = scan_workspace()

    def open(self, path: Path | str, choice: int | None = None) -> Any:
        """Load a scan as a volume node. If a folder or ZIP holds several, `choice` is the number of one."""
        return self.workspace.start_open(path, choice).wait()

    def detect(self, volume: Any, method: str = "volume") -> ScanSceneResult:
        """Add a new result to the scene for a volume node or a path, and return it."""
        return self.startDetect(self.open(volume) if isinstance(volume, str | Path) else volume, method).wait()

    def startDetect(self, volume: Any, method: str = "volume") -> Job[ScanSceneResult]:
        """The same without waiting: poll the job until it gives the result."""
        from dentalai.scene.installation import ensure_runtime

        ensure_runtime()
        return self.workspace.start_detect(volume, method)

    def export(self, result: ScanSceneResult, folder: Path | str, **options: Any) -> Path:
        """Write it, with its corrections, into a new folder within `folder`. See `Shelf.start_export`."""
        return self.workspace.export(result, folder, **options)


class DentalCBCTDetectTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def runTest(self) -> None:
        self.setUp()
        self.test_every_tooth_of_a_simulated_scan_is_found()

    def test_every_tooth_of_a_simulated_scan_is_found(self) -> None:
        from dentalai.scene.self_test import check_detection

        self.delayDisplay("Simulating a scan and detecting its teeth")
        check_detection(self, DentalCBCTDetectLogic().detect)
        self.delayDisplay("Test passed")
