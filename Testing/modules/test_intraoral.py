"""Periapicals and bitewings in the radiograph panel, on a real MRML scene."""

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset

from host.application import application

app = application()

import slicer  # noqa: E402

from dentalai.io.corrected import read_findings  # noqa: E402
from dentalai.phantom.intraorals import PIXEL_MM  # noqa: E402
from dentalai.scene import markups  # noqa: E402
from dentalai.scene.radiograph.result import RadiographSceneResult  # noqa: E402
from helpers.radiograph_files import write_dicom  # noqa: E402

MODULE = "DentalPanoramic"


@pytest.fixture
def panel(widget, clean_scene):
    return widget.panel


@pytest.fixture
def section(panel):
    return panel.results


@pytest.fixture
def film(periapical, tmp_path):
    def write(name="a", **header):
        path = tmp_path / f"{name}.dcm"
        return write_dicom(path, periapical.radiograph.pixels, bits=8, ImagerPixelSpacing=[PIXEL_MM] * 2, **header)

    return write


@pytest.fixture
def result(logic, film):
    return logic.detect(film())


def lower_right():
    mandible = Dataset()
    mandible.CodeValue, mandible.CodingSchemeDesignator, mandible.CodeMeaning = "91609006", "SCT", "Mandible"
    return {"ImageLaterality": "R", "AnatomicRegionSequence": [mandible]}


def tooth_over(result, outline):
    masks = result.masks()
    return max(result.findings.teeth, key=lambda tooth: masks[tooth.id].iou(outline))


def test_teeth_have_types_and_no_numbers_until_the_user_names_one(section, result, periapical):
    molar = tooth_over(result, periapical.teeth[46])
    assert (molar.type, [tooth.fdi for tooth in result.findings.teeth if tooth.fdi]) == ("molar", [])
    assert not section.chart.widget.isVisible()
    assert "Name one of its teeth" in section.limits.text
    section.findings.list.setCurrentRow([entry.key for entry in section.findings.rows].index(f"number:{molar.id}"))
    section.number_choice.setCurrentIndex(section.number_choice.findText("46  lower right first molar"))
    section.renumber_button.click()
    assert [tooth_over(result, periapical.teeth[fdi]).fdi for fdi in (47, 46, 45)] == [47, 46, 45]
    assert result.part("segmentation").GetSegmentation().GetSegment("tooth_45").GetName() == "45"
    assert section.chart.widget.isVisible()
    assert any(entry.places == (46,) and entry.title == "Bone level" for entry in section.findings.rows)


def test_a_region_that_is_named_or_stated_numbers_the_teeth(section, logic, result, film, periapical):
    section.region_choice.setCurrentIndex(section.region_choice.findText("Lower right"))
    section.region_button.click()
    stated = film("b", **lower_right())
    for own in (result, logic.detect(stated), logic.detect(app.load_through_dicom_module(stated))):
        assert tooth_over(own, periapical.teeth[46]).fdi == 46


def test_a_segment_that_is_renamed_as_a_tooth_numbers_the_others(result, periapical):
    molar = tooth_over(result, periapical.teeth[46])
    result.part("segmentation").GetSegmentation().GetSegment(molar.id).SetName("46")
    result.remeasure()
    assert tooth_over(result, periapical.teeth[45]).id == "tooth_45"


def test_a_bone_level_follows_its_line_and_keeps_it(logic, result, tmp_path):
    level = result.findings.bone_levels[0]
    edge, crest = markups.points_of(result.part(level.id))
    lower = edge + 7 * (crest - edge) / np.linalg.norm(crest - edge)
    markups.set_points(result.part(level.id), np.array([edge, lower]))
    assert level.level_mm == pytest.approx(7, abs=0.01)
    result.name_region("lower right")
    out = logic.export(result, tmp_path)
    for findings in (result.findings, RadiographSceneResult(result.node).findings, read_findings(out)):
        assert findings.get(level.id).level_mm == pytest.approx(7, abs=0.01)
    assert ",7.0," in (out / "bone_levels.csv").read_text()
    assert "Bone level" in (out / "report.html").read_text()
    assert (out / "segments.dcm").exists()


def test_the_bone_levels_of_a_deleted_tooth_go_with_it(result):
    level = result.findings.bone_levels[0]
    result.delete(tooth_id := level.sources[0])
    assert all(one.sources[0] != tooth_id for one in result.findings.bone_levels)
    assert len(slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode")) == len(result.findings.bone_levels)


def test_a_set_fills_one_chart_from_the_headers_that_state_a_region(logic, film):
    result = logic.detect(logic.open(film("a", **lower_right()), film("b"), film("c", **lower_right())))
    assert len(result.findings.images) == 3
    assert [tooth.id for tooth in result.findings.teeth if tooth.fdi == 46] == ["tooth_46", "tooth_46_2"]
    result.name_region("lower right", image=2)
    assert {"tooth_46", "tooth_46_2", "tooth_46_3"} <= result.masks().keys()


def test_images_that_are_loaded_together_are_analysed_as_a_mount(logic, periapical, tmp_path):
    pixels = periapical.radiograph.pixels
    for turn in range(3):
        Image.fromarray(np.rot90(pixels, turn)).save(tmp_path / f"{turn}.png")
    stack = slicer.util.addVolumeFromArray(np.stack([pixels, pixels[::-1], pixels[:, ::-1]]))
    for volume in (logic.open(*sorted(tmp_path.iterdir())), stack):
        result = logic.detect(volume)
        assert len(result.findings.images) == 3
        assert result.masks()["tooth"].area == pytest.approx(3 * periapical.masks["tooth"].area, rel=0.2)
