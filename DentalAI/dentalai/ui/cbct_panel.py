"""The panel of DentalCBCTDetect."""

from typing import Any

import slicer

from dentalai import DISCLAIMER
from dentalai.findings import METHODS
from dentalai.scene import views
from dentalai.scene.cbct.result import ScanSceneResult
from dentalai.ui import widgets
from dentalai.ui.cbct_results import ResultsSection
from dentalai.ui.detect_panel import DetectPanel
from dentalai.ui.widgets import Widget


class CbctPanel(DetectPanel):
    results: ResultsSection
    ANALYSES = ("volume",)

    def __init__(self, layout: Widget, logic: Any) -> None:
        super().__init__(logic, ["vtkMRMLScalarVolumeNode"], self._detect)
        self.open_folder_button = widgets.button("Open DICOM folder...", self._open_folder)
        self.open_file_button = widgets.button("Open file...", self._open_file, "A ZIP, NIfTI, NRRD, MHA, or DICOM.")
        self.method_choice = widgets.choice(["3D outlines and boxes", "Boxes from slices (Du et al. 2022)"])
        self.results = ResultsSection(self._workspace)
        self._lay_out(
            layout,
            "Scan",
            [self.open_folder_button, self.open_file_button],
            ("Method:", self.method_choice),
            f"{DISCLAIMER} Its CBCT models learned from simulated scans.",
        )

    def _open_folder(self) -> None:
        self._open(widgets.ask_for_folder("Open a folder that holds a scan"))

    def _open_file(self) -> None:
        self._open(widgets.ask_for_file("Open a scan"))

    def _detect(self) -> None:
        job = self._logic.startDetect(self.volume_choice.currentNode(), METHODS[self.method_choice.currentIndex])
        self.progress.follow(job, self._present)

    def _present(self, result: ScanSceneResult) -> None:
        self.results.panorama.setChecked(False)
        views.show_volume(result.volume)
        if roi := next((result.roi(tooth.id) for tooth in result.findings.teeth), None):
            views.jump_to(roi)
            slicer.util.resetThreeDViews()
