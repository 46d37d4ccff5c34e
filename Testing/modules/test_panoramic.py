"""The radiograph panel and its logic class, on a real MRML scene."""

import re
from pathlib import Path

import highdicom as hd
import numpy as np
import pytest
from PIL import Image
from PyQt5.QtTest import QTest

from host.application import application

app = application()

import DentalPanoramic as module  # noqa: E402
import slicer  # noqa: E402

from dentalai import teeth  # noqa: E402
from dentalai.errors import DentalAIError  # noqa: E402
from dentalai.findings import Lesion  # noqa: E402
from dentalai.imaging.masks import Mask  # noqa: E402
from dentalai.io.corrected import read_findings  # noqa: E402
from dentalai.panoramic.analysis import analyse  # noqa: E402
from dentalai.radiograph import to_space  # noqa: E402
from dentalai.scene import nodes, views  # noqa: E402
from dentalai.ui import widgets  # noqa: E402
from helpers.radiograph_files import write_dicom  # noqa: E402

MODULE = "DentalPanoramic"
scene = slicer.mrmlScene


@pytest.fixture
def panel(widget, clean_scene):
    widget.panel.kind_choice.setCurrentIndex(0)
    return widget.panel


@pytest.fixture
def result(logic, panoramic_file):
    return logic.detect(panoramic_file)


@pytest.fixture(scope="module")
def expected(panoramic, models):
    return analyse(panoramic.radiograph, models=models)


def click(panel, button):
    assert button.isEnabled()
    button.click()
    app.wait_until(lambda: not panel.progress.is_busy)


def column(table, index=0):
    return [table.GetCellText(row, index) for row in range(table.GetNumberOfRows())]


def on_screen(result, fdi):
    """Where the tooth's number is drawn in the red view: x to the right and y up."""
    numbers = result.part("numbers")
    point = numbers.GetNthControlPointPositionWorld(numbers.GetControlPointIndexByLabel(str(fdi)))
    to_ras = slicer.util.arrayFromVTKMatrix(app.views["Red"].GetSliceNode().GetXYToRAS())
    return np.linalg.solve(to_ras, [*point, 1])[:3]


def assert_as_expected(result, expected):
    masks = result.masks()
    assert masks.keys() == expected.shown_masks.keys()
    assert min(mask.iou(masks[key]) for key, mask in expected.shown_masks.items()) > 0.99
    assert on_screen(result, 16)[0] < on_screen(result, 26)[0]
    assert on_screen(result, 16)[1] > on_screen(result, 46)[1]
    assert abs(on_screen(result, 16)[2]) < 0.5


def plant_lesions(result):
    """Two lesions on the distal side of 46, whatever the model made of the phantom."""
    x0, y0, _, _ = result.findings.tooth(46).rectangle
    for lesion in result.findings.lesions:
        result.judge(lesion.id, "rejected")
    result.findings.items = [one for one in result.findings.items if one.concept != "caries"] + [
        Lesion(
            id=f"caries_{n}",
            attributes={"type": "proximal"},
            score=score,
            mask=Mask(np.ones((5, 6), bool), y0 + 6 * n, x0 + 10).encoded(),
        )
        for n, score in ((1, 0.9), (2, 0.15))
    ]
    result.set_caries_threshold(0.5)
    result.remeasure()


def test_open_then_detect_fills_the_scene(panel, logic, panoramic, panoramic_file, expected, monkeypatch):
    assert not panel.detect_button.isEnabled()
    monkeypatch.setattr(widgets, "ask_for_files", lambda _: [str(panoramic_file)])
    click(panel, panel.open_button)
    click(panel, panel.detect_button)

    result = logic.workspace.shown
    assert_as_expected(result, expected)
    assert column(result.part("teeth")) == list(map(str, panoramic.teeth))
    assert column(result.part("canines"), 1) == ["erupted", "impacted"]
    assert teeth.code(16)[0] in result.part("segmentation").GetSegmentation().GetSegment("tooth_16").GetTerminology()
    inside = slicer.util.arrayFromSegmentBinaryLabelmap(result.part("segmentation"), "tooth_16", result.volume)[0]
    assert Mask.of(inside).iou(panoramic.teeth[16]) > 0.7
    assert result.part("axis_23").GetDisplayVisibility()
    assert not panel.results.chart.buttons["tooth_36"].isEnabled()
    assert "23  Impacted" in listed_text(panel)
    assert "of the lesions" in panel.results.sensitivity.accuracy.text
    assert "px" in result.part("canines").GetColumnName(4)


def listed_text(panel):
    rows = panel.results.findings.list
    return "\n".join(rows.item(row).text() for row in range(rows.count))


def choose(panel, key):
    findings = panel.results.findings
    findings.list.setCurrentRow([entry.key for entry in findings.rows].index(key))
    return findings


def vector_volume(pixels):
    volume = scene.AddNewNodeByClass("vtkMRMLVectorVolumeNode", "colour")
    slicer.util.updateVolumeFromArray(volume, np.dstack([pixels] * 3)[None])
    volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(np.diag([-1.0, -1, 1, 1])))
    return volume


def mirrored_back(pixels):
    volume = slicer.util.addVolumeFromArray(pixels[None, :, ::-1].copy(), np.diag([-1.0, -1, 1, 1]))
    transform = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(np.diag([-1.0, 1, 1, 1])))
    volume.SetAndObserveTransformNodeID(transform.GetID())
    return volume


def loaded_by_slicer(path):
    return slicer.modules.volumes.logic().AddArchetypeVolume(str(path), "dicom", 4)


ROUTES = {
    "vector": lambda pixels, _: vector_volume(pixels),
    "no matrix": lambda pixels, _: slicer.util.addVolumeFromArray(pixels[None]),
    "bottom row first": lambda pixels, _: slicer.util.addVolumeFromArray(
        pixels[None, ::-1].copy(), np.diag([-1.0, 1, 1, 1])
    ),
    "coronal": lambda pixels, _: slicer.util.addVolumeFromArray(pixels[:, None], np.diag([-1.0, 1, -1, 1])),
    "mirrored, and put right by a transform": lambda pixels, _: mirrored_back(pixels),
    "MONOCHROME1": lambda pixels, path: loaded_by_slicer(write_dicom(path, 255 - pixels, "MONOCHROME1", 8)),
    "stated as mirrored": lambda pixels, path: loaded_by_slicer(
        write_dicom(path, pixels[:, ::-1], bits=8, PatientOrientation=["R", "F"])
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_every_kind_of_node_gives_the_same_findings_and_shows_upright(route, logic, panoramic, expected, tmp_path):
    result = logic.detect(ROUTES[route](panoramic.radiograph.pixels, tmp_path / "a.dcm"))
    assert_as_expected(result, expected)
    assert not result.findings.warnings


def test_a_scan_gets_its_axial_view_back(logic, panoramic, phantom):
    logic.detect(slicer.util.addVolumeFromArray(panoramic.radiograph.pixels[None]))
    scan = nodes.add_volume(phantom.scan.array, phantom.scan.grid, "scan")
    with pytest.raises(DentalAIError, match="3D scan"):
        logic.detect(scan)
    views.show_volume(scan)
    assert app.views["Red"].GetSliceNode().GetOrientation() == "Axial"


def test_the_slider_and_the_verdicts_change_the_lesions_without_the_worker(panel, logic, result):
    plant_lesions(result)
    logic.workspace.worker.stop()
    caries = panel.results.sensitivity

    def listed():
        ids = [key for key in result.masks() if key.startswith("caries")]
        assert len(ids) == result.part("caries").GetNumberOfRows()
        return sorted(ids)

    assert listed() == ["caries_1"]
    assert result.part("segmentation").GetSegmentation().GetSegment("caries_1").GetName() == "46 distal, proximal"
    caries.slider.setValue(90)
    assert listed() == ["caries_1", "caries_2"]
    assert result.masks()["caries_2"].iou(Mask.decoded(result.findings.caries[1].mask)) == 1
    choose(panel, "caries_2").accept_button.click()
    choose(panel, "caries_1").reject_button.click()
    caries.slider.setValue(5)
    assert listed() == ["caries_2"]
    assert column(result.part("caries"), 5) == ["accepted"]
    assert not logic.workspace.worker.is_running


def test_findings_are_reviewed_by_keyboard_and_every_step_is_undone(panel, result):
    plant_lesions(result)
    before, findings = result.findings.to_dict(), choose(panel, "missing:tooth_18")
    findings.widget.window().show()
    findings.widget.window().activateWindow()
    findings.list.setFocus()
    app.qt_application.processEvents()
    QTest.keyClick(findings.list, "a")
    assert findings.chosen.key == "eruption:tooth_23"
    QTest.keyClick(findings.list, "r")
    assert (result.findings.tooth(23).erupted, result.findings.canine(23).status) == (True, "erupted")
    assert findings.heading.text.endswith(f": {len(findings.rows) - 2}.")
    choose(panel, "caries_1").change_choice.setCurrentIndex(1)
    findings.change_choice.activated.emit(1)
    assert result.part("segmentation").GetSegmentation().GetSegment("caries_1").GetName() == "46 mesial, proximal"
    QTest.keyClick(findings.list, "n")
    QTest.keyClicks(findings.note, "watch\r")
    assert "46  Caries, mesial  [watch]" in listed_text(panel)
    for _ in range(4):
        QTest.keyClick(findings.list, "z")
    assert result.findings.to_dict() == before
    assert not findings.undo_button.isEnabled()


def test_the_report_tells_confirmed_from_suggested_and_is_saved_as_pdf(panel, logic, result, tmp_path, monkeypatch):
    result.review("eruption:tooth_23", status="accepted", note="<img src=x> Refer")
    result.review("missing:tooth_36", status="rejected")
    page = (logic.export(result, tmp_path, formats=["report"]) / "report.html").read_text()
    assert re.search(r"<b>Impacted</b>: gamma .*\(confirmed\)", page)
    assert re.search(r"<b>Missing</b>: 18, 28 .*\(suggested\)", page)
    assert "&lt;img src=x&gt; Refer" in page
    assert "panoramic-caries/test" not in page
    monkeypatch.setattr(widgets, "ask_where_to_save", lambda *_: str(tmp_path / "report.pdf"))
    click(panel, panel.pdf_button)
    content = (tmp_path / "report.pdf").read_bytes()
    assert content.startswith(b"%PDF") and content.count(b"/Subtype /Image") >= 3


def test_a_lesion_follows_its_tooths_number_and_keeps_what_the_user_drew(panel, result):
    plant_lesions(result)
    drawn = result.masks()["caries_1"]
    drawn = Mask(np.ones((9, 9), bool), drawn.top, drawn.left)
    array = drawn.full(result.grid.shape[1:])[None].astype(np.uint8)
    slicer.util.updateSegmentBinaryLabelmapFromArray(array, result.part("segmentation"), "caries_1", result.volume)
    panel.enter()
    result.set_caries_threshold(0.95)
    result.set_caries_threshold(0.5)
    assert result.masks()["caries_1"].iou(drawn) == 1

    before = result.masks()["tooth_46"]
    panel.results.chart.buttons["tooth_46"].click()
    panel.results.number_choice.setCurrentIndex(teeth.PERMANENT.index(47))
    panel.results.renumber_button.click()
    assert result.masks()["tooth_47"].iou(before) == 1
    assert (column(result.part("caries")), result.findings.caries[0].area_px) == (["47"], 81)
    panel.results.delete_button.click()
    assert 47 in result.findings.missing
    assert result.part("numbers").GetControlPointIndexByLabel("47") < 0


def drag(result, role, ends):
    for index, point in enumerate(to_space(result.grid, ends) * (-1, -1, 1)):
        result.part(role).SetNthControlPointPosition(index, *point)


def test_the_canines_figures_follow_their_lines(panel, result):
    drag(result, "occlusal_line", [[300, 220], [600, 220]])
    drag(result, "midline", [[430, 100], [430, 250]])
    drag(result, "axis_23", [[460, 180], [520, 120]])
    canine = result.findings.canine(23)
    assert (canine.gamma_deg, canine.alpha_deg, canine.d_px) == pytest.approx((45, 45, 40))
    assert column(result.part("canines"), 2)[1] == "45"
    assert "gamma suggests palatal" in listed_text(panel)
    drag(result, "occlusal_line", [[600, 220], [300, 220]])
    result.delete(17)
    assert result.findings.canine(23).gamma_deg == pytest.approx(45)

    panel.results.chart.buttons["tooth_23"].click()
    panel.results.unerupted.click()
    assert column(result.part("canines"), 1) == ["erupted", "erupted"]


def test_a_line_of_known_length_gives_millimetres_and_an_impossible_one_changes_nothing(panel, logic, result, tmp_path):
    section, d_px = panel.results, result.findings.canine(23).d_px
    section.calibrate_button.click()
    assert "first lay" in app.errors.pop()
    section.line_button.click()
    drag(result, "calibration", [[100, 100], [124, 132]])
    section.length.setValue(100)
    section.calibrate_button.click()
    assert "could not be real" in app.errors.pop()
    assert result.findings.canine(23).d_mm is None

    section.length.setValue(10)
    section.calibrate_button.click()
    assert result.findings.canine(23).d_mm == pytest.approx(d_px / 4, abs=0.01)
    exported = read_findings(logic.export(result, tmp_path, formats=["csv"]))
    assert (exported.calibrated, exported.spacing) == (True, pytest.approx([0.25, 0.25]))
    assert exported.canine(23).d_mm == pytest.approx(d_px / 4, abs=0.01)


def test_a_saved_scene_opens_whole(logic, result, tmp_path):
    plant_lesions(result)
    result.judge("caries_1", "accepted")
    before, masks = result.findings.to_dict(), result.masks()
    assert scene.WriteToMRB(str(tmp_path / "a.mrb"))
    scene.Clear()
    assert scene.ReadFromMRB(str(tmp_path / "a.mrb"), True)
    (loaded,) = logic.workspace.results
    assert loaded.findings.to_dict() == before
    assert all(mask.iou(masks[key]) == 1 for key, mask in loaded.masks().items())
    loaded.set_caries_threshold(0.1)
    assert "caries_2" in loaded.masks()
    drag(loaded, "axis_23", [[460, 180], [560, 170]])
    assert loaded.findings.canine(23).gamma_deg < 15


def test_an_image_of_something_else_is_refused_unless_the_user_overrules(panel, logic):
    slicer.util.addVolumeFromArray(np.random.default_rng(0).random((1, 300, 600)))
    before = scene.GetNumberOfNodes()
    click(panel, panel.detect_button)
    assert "not look like a panoramic" in app.errors.pop()
    assert scene.GetNumberOfNodes() == before
    panel.kind_choice.setCurrentIndex(1)
    click(panel, panel.detect_button)
    assert "not recognised" in panel.results.summary.text


def test_the_self_test_passes(panel):
    module.DentalPanoramicTest().runTest()
    assert slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


def test_what_the_user_draws_and_judges_is_in_the_export(logic, panoramic, tmp_path):
    result = logic.detect(
        write_dicom(tmp_path / "a.dcm", panoramic.radiograph.pixels[:, ::-1], bits=8, PatientOrientation=["R", "F"])
    )
    for lesion in result.findings.lesions:
        result.judge(lesion.id, "rejected")
    node, (left, top, *_) = result.part("segmentation"), panoramic.teeth[47].rectangle
    for name, block in (
        ("Caries", np.s_[0, top + 12 : top + 22, left + 8 : left + 18]),
        ("=my note", np.s_[0, 5:20, 5:20]),
    ):
        drawn = np.zeros(result.grid.shape, np.uint8)
        drawn[block] = 1
        slicer.util.updateSegmentBinaryLabelmapFromArray(
            drawn, node, node.GetSegmentation().AddEmptySegment("", name), result.volume
        )
    out = logic.export(result, tmp_path)
    assert [(lesion.fdi, lesion.verdict, lesion.area_px) for lesion in result.findings.caries] == [
        (47, "accepted", 100)
    ]
    assert '"47","distal"' in (out / "caries.csv").read_text()
    assert '"\'=my note"' in (out / "labels.csv").read_text()
    segmentation = hd.seg.segread(out / "segments.dcm")
    columns = np.nonzero(segmentation.pixel_array[segmentation.get_segment_numbers(segment_label="=my note")[0] - 1])[1]
    assert columns.max() == result.findings.size[0] - 6


def test_a_panoramic_from_the_dicom_module_is_turned_as_its_file_states(logic, panoramic, expected, tmp_path):
    path = write_dicom(tmp_path / "a.dcm", panoramic.radiograph.pixels[:, ::-1], bits=8, PatientOrientation=["R", "F"])
    volume, unreachable = app.load_through_dicom_module(path), app.load_through_dicom_module(path)
    assert_as_expected(result := logic.detect(volume), expected)

    path.unlink()  # the disc is ejected
    made, *remarks = logic.workspace.start_export(result, tmp_path, ["csv", "dicom"]).wait()
    assert (Path(made, "teeth.csv").exists(), "no longer there" in remarks[0]) == (True, True)
    unreachable.RemoveAttribute("DentalAI.Turn")  # as when it was loaded before DentalAI was first opened
    with pytest.raises(DentalAIError, match="which side is which"):
        logic.detect(unreachable)


def test_another_disc_at_the_same_path_is_not_the_source(logic, panoramic, tmp_path):
    pixels = panoramic.radiograph.pixels
    result = logic.detect(write_dicom(tmp_path / "a.dcm", pixels, bits=8))
    write_dicom(tmp_path / "a.dcm", np.roll(pixels, 9, 1), bits=8, PatientName="Another^Patient")
    with pytest.raises(DentalAIError, match="another patient's"):
        logic.export(result, tmp_path, formats=["report"], identify=True)


def test_a_volume_that_takes_a_deleted_ones_id_does_not_take_its_patient(logic, result, panoramic, tmp_path):
    volume_id = result.volume.GetID()
    assert scene.WriteToMRB(str(tmp_path / "a.mrb"))
    scene.Clear()
    opened = logic.open(write_dicom(tmp_path / "b.dcm", panoramic.radiograph.pixels, bits=8))
    assert opened.GetID() == volume_id
    scene.RemoveNode(opened)
    assert scene.ReadFromMRB(str(tmp_path / "a.mrb"), False)
    out = logic.export(logic.workspace.results[0], tmp_path, formats=["report", "dicom"], identify=True)
    assert "Private" not in (out / "report.html").read_text()
    assert not (out / "segments.dcm").exists()


def test_a_volume_whose_pixels_were_replaced_is_not_exported(logic, result, tmp_path):
    pixels = slicer.util.arrayFromVolume(result.volume)
    pixels[:] = np.roll(pixels, 9, 2)
    with pytest.raises(DentalAIError, match="another image"):
        logic.export(result, tmp_path)


def test_a_pictures_dots_per_inch_are_no_calibration_after_the_scene_is_saved(logic, panoramic, tmp_path):
    Image.fromarray(panoramic.radiograph.pixels).save(tmp_path / "a.jpg", dpi=(101, 101))
    # The desktop loads it so; slicer-core has no reader for JPEG.
    loaded = slicer.util.addVolumeFromArray(
        panoramic.radiograph.pixels[None], np.diag([-25.4 / 101, -25.4 / 101, 1, 1])
    )
    loaded.AddDefaultStorageNode(str(tmp_path / "a.jpg"))
    assert scene.WriteToMRB(str(tmp_path / "a.mrb"))
    assert scene.ReadFromMRB(str(tmp_path / "a.mrb"), True)
    (volume,) = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
    assert volume.GetSpacing()[0] == pytest.approx(0.25, abs=0.01)
    assert not logic.detect(volume).findings.calibrated


def test_a_bare_number_is_read_in_the_users_notation(result):
    result.set_notation("Universal")
    before = result.masks()["tooth_27"]
    result.part("segmentation").GetSegmentation().GetSegment("tooth_27").SetName("16")
    result.remeasure()
    assert result.masks()["tooth_28"].iou(before) == 1


def test_undo_takes_back_the_painting_and_neither_a_lesion_nor_the_notation(result):
    plant_lesions(result)
    before, history = result.masks(), app.segment_editor_history(result.part("segmentation"))
    app.paint(history, result.part("segmentation"), "tooth_16", np.ones(result.grid.shape, np.uint8), result.volume)
    result.set_notation("Universal")
    result.judge("caries_2", "accepted")
    assert history.RestorePreviousState()
    result.remeasure()
    assert all(result.masks()[key].iou(mask) == 1 for key, mask in before.items())
    assert result.findings.tooth(16).rectangle == before["tooth_16"].rectangle.tolist()
    assert [lesion.verdict for lesion in result.findings.caries] == ["suspected", "accepted"]


def test_deleting_the_volume_while_its_result_loads_leaves_nothing(logic, panoramic_file):
    volume = logic.open(panoramic_file)
    job = logic.startDetect(volume)
    tag = scene.AddObserver(scene.NodeAddedEvent, lambda *_: setattr(job, "is_loading", True))
    while not getattr(job, "is_loading", False):
        next(job._steps)
    scene.RemoveObserver(tag)
    scene.RemoveNode(volume)
    with pytest.raises(DentalAIError, match="volume was removed"):
        job.wait()
    assert not slicer.util.getNodesByClass("vtkMRMLTableNode")


def test_the_panel_fits_a_narrow_dock(panel, result):
    app.qt_application.processEvents()
    assert panel.results.widget.parent().layout().minimumSize().width() < 420
