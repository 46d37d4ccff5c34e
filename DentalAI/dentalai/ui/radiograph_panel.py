"""The panel of DentalPanoramic."""

from typing import Any

from dentalai import DISCLAIMER
from dentalai.findings.radiograph import KINDS
from dentalai.ui import widgets
from dentalai.ui.detect_panel import DetectPanel
from dentalai.ui.radiograph_results import RadiographResults
from dentalai.ui.widgets import Widget


class RadiographPanel(DetectPanel):
    results: RadiographResults
    ANALYSES = ("panoramic", "periapical")

    def __init__(self, layout: Widget, logic: Any) -> None:
        super().__init__(logic, ["vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode"], self._detect)
        self.open_button = widgets.button("Open...", self._open_file, "DICOM, PNG, JPEG, TIFF, BMP or a ZIP.")
        self.open_folder_button = widgets.button("Open folder...", self._open_folder, "Such as a patient's disc.")
        self.kind_choice = widgets.choice(["Recognise it", "Panoramic", "Periapical or bitewing"])
        self.results = RadiographResults(self._workspace)
        self._lay_out(
            layout, "Radiograph", [self.open_button, self.open_folder_button], ("Kind:", self.kind_choice), DISCLAIMER
        )

    def _open_file(self) -> None:
        self._open(*widgets.ask_for_files("Open a radiograph, or a set of intraoral images"))

    def _open_folder(self) -> None:
        self._open(widgets.ask_for_folder("Open a folder that holds a radiograph"))

    def _detect(self) -> None:
        kind = (None, *KINDS)[self.kind_choice.currentIndex]
        self.progress.follow(self._logic.startDetect(self.volume_choice.currentNode(), kind), lambda _: None)
