"""The DentalAI panel and its logic class, on a real MRML scene."""

import shutil

import numpy as np
import pytest
from PIL import Image

from dentalai.models.store import BUNDLED
from host.application import application

app = application()

import DentalCBCTDetect  # noqa: E402
import DentalPanoramic  # noqa: E402
import slicer  # noqa: E402

import DentalAI as module  # noqa: E402
from dentalai import teeth  # noqa: E402
from dentalai.datasets.index import find_entries  # noqa: E402
from dentalai.models.card import Card  # noqa: E402
from dentalai.scene import workers  # noqa: E402
from dentalai.ui import widgets  # noqa: E402
from helpers.radiograph_files import patients, write_dicom  # noqa: E402

scene = slicer.mrmlScene


@pytest.fixture
def panel(home, clean_scene):
    workers.quick().worker.stop()  # so that the next one has this home
    widget = app.show(module.DentalAIWidget)
    yield widget.panel
    widget.cleanup()
    workers.quick().worker.stop()


@pytest.fixture
def radiographs(panel):
    widget = app.show(DentalPanoramic.DentalPanoramicWidget)
    yield widget.panel
    widget.cleanup()
    widget.panel.volume_choice.detach()


def click(panel, button):
    assert button.isEnabled()
    button.click()
    app.wait_until(lambda: not panel.progress.is_busy, 240)
    assert app.errors == []


def plotted(name):
    lines = slicer.util.getNodesByClass("vtkMRMLPlotSeriesNode")
    return sum(line.GetTableNode().GetNumberOfRows() for line in lines if line.GetName() == name)


@pytest.mark.slow
def test_the_whole_way_from_a_correction_to_detecting_with_the_new_model(
    panel, radiographs, case, tmp_path, monkeypatch
):
    """The user holds that the molar behind the gap is 36, and the model is to learn that."""
    panel.data.folder.line.setText(str(tmp_path / "my cases"))
    for one in patients(case, 4):
        path = write_dicom(tmp_path / f"Private {one.name}.dcm", one.pixels.clip(0).astype(np.uint16))
        monkeypatch.setattr(widgets, "ask_for_files", lambda _, path=path: [str(path)])
        click(radiographs, radiographs.open_button)
        click(radiographs, radiographs.detect_button)
        radiographs.results.chart.buttons["tooth_37"].click()
        radiographs.results.number_choice.setCurrentIndex(teeth.PERMANENT.index(36))
        radiographs.results.renumber_button.click()
        click(panel, panel.data.add_button)
    assert panel.data.status.text == "Saved as case-0004. Added cases: 4."
    assert not any(b"Private" in path.read_bytes() for path in (tmp_path / "my cases").rglob("*.*"))

    panel.training.name.setText("no wisdom")
    panel.training.steps.setValue(30)
    panel.training.train_button.click()
    app.wait_until(lambda: plotted("training") >= 2 or not panel.progress.is_busy, 120)
    assert "left" in panel.progress.bar.format
    panel.progress.cancel_button.click()
    assert panel.training.train_button.text == "Resume"
    scene.Clear()
    click(panel, panel.training.train_button)
    assert plotted("training") == 15
    assert "1 for test" in panel.training.log.plainText

    assert panel.evaluation.model_choice.currentText == "no wisdom"
    click(panel, panel.evaluation.evaluate_button)
    evaluation = panel.evaluation.latest
    assert "1 unseen images" in panel.evaluation.verdict.text
    assert evaluation.content["against"]["differences"]["fdi_f1"]["value"] > 0
    assert evaluation.tables["figures"].GetCellText(0, 0) == "fdi_f1"
    assert evaluation.page.read_text().count("data:image/jpeg") == 2
    assert "fdi_f1" in panel.models.card.plainText
    panel.evaluation.cases.setCurrentRow(0)
    panel.evaluation.cases.itemClicked.emit(panel.evaluation.cases.item(0))
    app.wait_until(lambda: not panel.progress.is_busy)
    shown = DentalPanoramic.DentalPanoramicLogic().workspace.shown
    assert shown.part("labels").GetSegmentation().GetNumberOfSegments() >= len(shown.findings.teeth)

    panel.models.in_use.click()
    click(radiographs, radiographs.detect_button)
    findings = DentalPanoramic.DentalPanoramicLogic().workspace.shown.findings
    assert "no wisdom" in [model["name"] for model in findings.models]
    assert findings.missing == [18, 28, 37]


def test_a_corrected_scan_becomes_a_case_and_adding_it_again_keeps_the_earlier_labels(
    panel, scan_file, phantom, tmp_path
):
    logic, result = module.DentalAILogic(), DentalCBCTDetect.DentalCBCTDetectLogic().detect(scan_file)
    assert logic.addToDataSet(result, tmp_path / "set") == "case-0001"
    result.renumber(37, 36)
    assert logic.addToDataSet(result, tmp_path / "set") == "case-0001"
    assert (tmp_path / "set/.replaced/case-0001/case-0001.seg.nrrd").exists()
    assert find_entries(tmp_path / "set", "panoramic") == []
    (entry,) = find_entries(tmp_path / "set", "cbct")
    case = entry.load()
    np.testing.assert_array_equal(case.scan.array, phantom.scan.array)
    found, true = case.numbers.resample(phantom.labels.grid, nearest=True).array == 36, phantom.labels.array == 37
    assert (found & true).sum() > 0.85 * (found | true).sum()
    assert "implant" in case.names


def test_the_problems_of_a_data_set_are_listed_in_the_panel(panel, case, tmp_path):
    Image.fromarray(case.pixels).save(tmp_path / "a.png")
    (tmp_path / "a.json").write_text("{}")
    panel.data.folder.line.setText(str(tmp_path))
    click(panel, panel.training.check_button)
    assert "a.json: it lacks 'shapes'" in panel.training.log.plainText


def test_a_model_is_exported_imported_and_removed_in_the_panel(panel, tmp_path, monkeypatch):
    assert "Terms:" in panel.models.card.plainText
    monkeypatch.setattr(widgets, "ask_where_to_save", lambda *_: str(tmp_path / "copy.zip"))
    monkeypatch.setattr(widgets, "ask_for_file", lambda _: str(tmp_path / "copy.zip"))
    for button in (panel.models.export_button, panel.models.import_button, panel.models.in_use):
        click(panel, button)
    logic = module.DentalAILogic()
    assert Card.read(logic.store.model_folders()["panoramic-teeth"]).name == "copy"
    click(panel, panel.models.remove_button)
    assert (panel.models.model_choice.currentText, panel.models.in_use.isChecked()) == ("panoramic-teeth", True)
    assert len(logic.cards()) == len(list(BUNDLED.iterdir()))


def test_a_folder_is_analysed_from_the_panel(panel, panoramic_file, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(panoramic_file, tmp_path / "in")
    (tmp_path / "in/broken.png").write_text("no picture")
    panel.batch.folder.line.setText(str(tmp_path / "in"))
    panel.batch.out.line.setText(str(tmp_path / "out"))
    click(panel, panel.batch.run_button)
    assert panel.batch.status.text.startswith("1 analysed, 0 done before, 1 failed.")
    assert panel.batch.failures.item(0).text().startswith("broken.png: it is not")
    assert slicer.util.getNode("Batch summary*").GetCellText(0, 2) == "panoramic"


@pytest.mark.parametrize("can_train", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_self_test_passes(can_train, panel, monkeypatch):
    monkeypatch.setattr("dentalai.scene.installation.can_train", lambda: can_train)
    module.DentalAITest().runTest()
