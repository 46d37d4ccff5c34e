"""The canal's curve, the measurements' lines and the sections across the arch, on a real MRML scene."""

import numpy as np
import pytest

from host.application import application

app = application()

import DentalCBCTDetect as module  # noqa: E402
import slicer  # noqa: E402

from dentalai.io.corrected import read_findings  # noqa: E402
from dentalai.scene import nodes, segmentations  # noqa: E402
from dentalai.scene.markups import points_of  # noqa: E402

MODULE = "DentalCBCTDetect"
scene = slicer.mrmlScene


@pytest.fixture
def panel(widget, clean_scene):
    return widget.panel


@pytest.fixture
def result(logic, phantom):
    return logic.detect(nodes.add_volume(phantom.scan.array, phantom.scan.grid, "scan"))


def value(result, key):
    return result.findings.lines[key][1].value


def move(markup, index, lps_mm):
    markup.SetNthControlPointPosition(index, *((points_of(markup)[index] + lps_mm) * (-1, -1, 1)))


def holds(result, role, segment_id, point):
    return segmentations.drawn_segments(result.part(role))[segment_id].probability_map.at(point[None])[0] > 0.5


def test_dragging_the_canal_moves_its_segment_and_the_distances_and_that_is_saved_and_exported(result, tmp_path):
    curve, before = result.part("canal_left"), value(result, "canal_distance_37")
    on_root, on_canal = points_of(result.part("canal_distance_37"))
    nearest = np.linalg.norm(points_of(curve) - on_canal, axis=1).argmin()
    old = points_of(curve)[nearest]
    curve.InvokeEvent(curve.PointStartInteractionEvent)
    for index in range(nearest - 4, nearest + 5):
        move(curve, index, (0, 0, -3))
    assert value(result, "canal_distance_37") == before
    curve.InvokeEvent(curve.PointEndInteractionEvent)

    after = value(result, "canal_distance_37")
    assert after > before + 1
    assert result.part("canal_distance_37").GetLineLengthWorld() == pytest.approx(after, abs=0.01)
    assert holds(result, "canals", "canal_left", points_of(curve)[nearest])
    assert not holds(result, "canals", "canal_left", old)
    assert np.linalg.norm(points_of(result.part("canal_distance_37"))[0] - on_root) < 8

    logic = module.DentalCBCTDetectLogic()
    exported = read_findings(logic.export(result, tmp_path, formats=["csv"]))
    assert exported.lines["canal_distance_37"][1].value == pytest.approx(after, abs=0.01)
    assert np.allclose(exported.get("canal_left").points, points_of(curve), atol=0.01)

    assert scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    scene.Clear()
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    (loaded,) = logic.workspace.results
    loaded.remeasure()
    assert value(loaded, "canal_distance_37") == pytest.approx(after, abs=0.2)
    move(loaded.part("canal_left"), nearest, (0, 0, 3))
    assert value(loaded, "canal_distance_37") < after - 0.5


def test_a_moved_line_is_the_measurement_and_outlasts_other_corrections(result):
    line = result.part("ridge_width_3_36")
    ends = points_of(line)
    move(line, 1, ends[1] - ends[0])
    doubled = 2 * np.linalg.norm(ends[1] - ends[0])
    result.delete(17)
    result.set_notation("Universal")
    assert value(result, "ridge_width_3_36") == pytest.approx(doubled, abs=0.01)
    assert line.GetName() == "#19 width at 3 mm"
    table = result.part("measurements")
    rows = {tuple(table.GetCellText(row, column) for column in range(3)) for row in range(table.GetNumberOfRows())}
    assert ("#19", "width at 3 mm", f"{round(doubled, 1):g}") in rows


def test_pulps_and_lines_follow_their_teeth(result):
    middle = result.findings.get("pulp_37").box.center
    result.renumber(37, 36)
    result.delete(16)
    pulps = segmentations.drawn_segments(result.part("pulps"))
    assert not {"pulp_37", "pulp_16"} & pulps.keys()
    assert pulps["pulp_36"].name == "Pulp of 36"
    assert np.linalg.norm(pulps["pulp_36"].grid.center - middle) < 3
    assert all(map(result.part, ("canal_distance_36", "gap_16")))
    assert not any(map(result.part, ("canal_distance_37", "sinus_distance_16", "gap_36")))


def test_without_its_canal_no_distance_or_height_is_left(result):
    segmentations.remove_segment(result.part("canals"), "canal_left")
    result.remeasure()
    assert not any(map(result.part, ("canal_left", "canal_distance_37", "bone_height_36")))
    assert result.part("canal_distance_47")


def test_a_click_on_a_missing_tooth_shows_its_section_and_its_lines(panel, result, phantom):
    section, view = panel.results, app.views["Yellow"].GetSliceNode()

    def plane():
        matrix = nodes.FLIP @ slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())
        return matrix[:3, 3], matrix[:3, :3].T

    section.chart.buttons["tooth_36"].click()
    center, (right, up, normal) = plane()
    site = phantom.dentition.sites[36].moved(phantom.pose)
    assert abs(normal @ site.axes[0]) > 0.9
    assert right @ site.axes[1] > 0.8
    assert up[2] > 0.9
    assert abs((site.at(9) - center) @ normal) < 2.5
    assert np.abs((points_of(result.part("ridge_width_3_36")) - center) @ normal).max() < 0.01
    shown = {key for key in result.findings.lines if result.part(key).GetDisplayVisibility()}
    assert shown == {key for key in result.findings.lines if key.endswith("_36")}
    assert "bone height" in section.details.text

    for _ in range(5):
        section.left_button.click()
    assert (plane()[0] - center) @ site.axes[0] == pytest.approx(5, abs=0.7)


def test_only_the_chosen_tooths_box_shows_and_each_group_has_a_switch(panel, result):
    def boxes():
        return [tooth.fdi for tooth in result.findings.teeth if result.roi(tooth.id).GetDisplayVisibility()]

    section = panel.results
    assert boxes() == []
    section.findings.list.setCurrentRow([entry.key for entry in section.findings.rows].index("eruption:tooth_23"))
    assert boxes() == [23]
    section.all_boxes.click()
    assert len(boxes()) == len(result.findings.teeth)
    section.switches["canals"].click()
    assert not (result.part("canals").GetDisplayVisibility() or result.part("canal_left").GetDisplayVisibility())
    assert result.part("anatomy").GetDisplayVisibility()


def test_a_rejected_implant_is_hidden_and_left_out_of_the_export_until_that_is_undone(result, tmp_path):
    display, logic = result.part("segmentation").GetDisplayNode(), module.DentalCBCTDetectLogic()
    result.review("implant_1", status="rejected")
    assert not display.GetSegmentVisibility("implant_1")
    assert not list(logic.export(result, tmp_path, formats=["stl"]).glob("stl/*mplant*"))
    result.undo_review()
    assert display.GetSegmentVisibility("implant_1")
    assert list(logic.export(result, tmp_path, formats=["stl"]).glob("stl/*mplant*"))
