"""The panel and the logic class, on a real MRML scene."""

import json
import os
import re
import signal
import sys
import types
from dataclasses import replace

import highdicom as hd
import numpy as np
import pytest
import SimpleITK as sitk
import torch._dynamo  # noqa: F401 (exporting a network needs it, and its Triton crashes if loaded after a view is drawn)

from host.application import application

app = application()

import DentalCBCTDetect as module  # noqa: E402
import slicer  # noqa: E402
import vtk  # noqa: E402

from dentalai import (  # noqa: E402
    networks,
    teeth,
)
from dentalai.errors import DentalAIError  # noqa: E402
from dentalai.geometry import (  # noqa: E402
    Grid,
    rotation,
)
from dentalai.io.scans import read_scan  # noqa: E402
from dentalai.models.card import Card  # noqa: E402
from dentalai.models.export import write_model  # noqa: E402
from dentalai.models.store import import_model, model_folders  # noqa: E402
from dentalai.scene import (  # noqa: E402
    installation,
    nodes,
    segmentations,
    workers,
)
from dentalai.scene.cbct.slice_boxes import shown_slice_boxes  # noqa: E402
from dentalai.terminology import CONCEPTS, Style  # noqa: E402
from dentalai.ui import widgets  # noqa: E402
from dentalai.volume import Volume  # noqa: E402
from helpers.dicom_files import write_series  # noqa: E402
from host.pictures import slice_picture  # noqa: E402

MODULE = "DentalCBCTDetect"
scene = slicer.mrmlScene


@pytest.fixture
def panel(widget, clean_scene):
    widget.panel.method_choice.setCurrentIndex(0)
    return widget.panel


@pytest.fixture
def volume(panel, phantom):
    return nodes.add_volume(phantom.scan.array, phantom.scan.grid, "scan")


def click(panel, button):
    assert button.isEnabled()
    button.click()
    app.wait_until(lambda: not panel.progress.is_busy)


def center_ras(phantom, fdi):
    return phantom.labels.grid.points(np.argwhere(phantom.labels.array == fdi).mean(0)) * (-1, -1, 1)


def column(table, index=0):
    return [table.GetCellText(row, index) for row in range(table.GetNumberOfRows())]


def folders_of(node):
    hierarchy = scene.GetSubjectHierarchyNode()
    parent = hierarchy.GetItemParent(hierarchy.GetItemByDataNode(node))
    return [hierarchy.GetItemName(item) for item in (hierarchy.GetItemParent(parent), parent)]


def segment_mask(result, segment_id):
    return slicer.util.arrayFromSegmentBinaryLabelmap(result.part("segmentation"), segment_id, result.volume) > 0


def scene_content():
    return scene.GetSubjectHierarchyNode().GetNumberOfItems(), {node.GetID() for node in scene.GetNodes()}


def test_open_then_detect_fills_the_scene(panel, logic, phantom, scan_file, monkeypatch):
    assert not panel.detect_button.isEnabled()
    monkeypatch.setattr(widgets, "ask_for_file", lambda _: str(scan_file))
    click(panel, panel.open_file_button)
    click(panel, panel.detect_button)

    result = logic.workspace.shown
    rois = slicer.util.getNodesByClass("vtkMRMLMarkupsROINode")
    assert [roi.GetName() for roi in rois] == column(result.part("teeth")) == list(map(str, phantom.numbers))
    for roi, fdi in zip(rois, phantom.numbers, strict=True):
        assert roi.IsPointInROIWorld(center_ras(phantom, fdi))
        assert folders_of(roi) == [result.name, f"{teeth.jaw_of(fdi)} jaw".capitalize()]
    segment = result.part("segmentation").GetSegmentation().GetSegment("tooth_16")
    assert teeth.code(16)[0] in segment.GetTerminology()
    assert segment.GetRepresentation("Closed surface").GetNumberOfPoints() > 1000
    assert segment_mask(result, "tooth_16")[phantom.labels.array == 16].mean() > 0.9
    assert {"lower_teeth", "upper_teeth"} <= set(column(result.part("zones")))
    assert set(column(result.part("canines"), 2)) == {"palatal"}
    assert panel.device.text.startswith(("CPU", "GPU"))

    chart = panel.results.chart.buttons
    assert chart["tooth_36"].toolTip.endswith("missing")
    chart["tooth_16"].click()
    axial = app.views["Red"].GetSliceNode()
    assert axial.GetSliceOffset() == pytest.approx(center_ras(phantom, 16)[2], abs=3)
    assert np.ptp(np.asarray(slice_picture(app, "Red")), axis=2).astype(bool).mean() > 0.01  # coloured pixels
    panel.results.panorama.click()
    assert app.views["Green"].GetSliceCompositeNode().GetBackgroundVolumeID() == result.part("panorama").GetID()


def test_corrections_change_everything_together_and_survive_a_second_detect_and_saving(panel, logic, volume, tmp_path):
    result, section = logic.detect(volume), panel.results
    before = {fdi: segment_mask(result, f"tooth_{fdi}") for fdi in (37, 11, 21)}
    roi_37, picture = result.roi(37), slicer.util.arrayFromVolume(result.part("panorama")).copy()
    for old, new in ((37, 36), (11, 21)):
        section.chart.buttons[f"tooth_{old}"].click()
        section.number_choice.setCurrentIndex(teeth.PERMANENT.index(new))
        section.renumber_button.click()
    section.chart.buttons["tooth_45"].click()
    section.delete_button.click()
    result.roi(12).SetSize(9, 9, 30)
    assert result.roi(36) is roi_37
    assert (slicer.util.arrayFromVolume(result.part("panorama")) != picture).any()

    click(panel, panel.detect_button)
    assert logic.workspace.shown.findings.tooth(45)
    assert scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    scene.Clear()
    assert logic.workspace.results == []
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)

    edited, second = logic.workspace.results
    assert logic.workspace.shown is second
    edited.remeasure()
    assert edited.findings.missing == [18, 28, 37, 45, 46]
    assert edited.roi(36).GetName() == "36"
    np.testing.assert_allclose(edited.findings.tooth(12).box.size, (9, 9, 30), atol=1e-3)
    segmentation = edited.part("segmentation").GetSegmentation()
    assert {"tooth_37", "tooth_45"}.isdisjoint(segmentation.GetSegmentIDs())
    assert {"36", "37", "45"} & set(column(edited.part("teeth"))) == {"36"}
    assert teeth.code(36)[0] in segmentation.GetSegment("tooth_36").GetTerminology()
    for old, new in ((37, 36), (11, 21), (21, 11)):
        np.testing.assert_array_equal(segment_mask(edited, f"tooth_{new}"), before[old])


def test_an_edited_outline_is_measured_again_on_returning_to_the_module(widget, logic, volume):
    result = logic.detect(volume)
    mask, length = segment_mask(result, "tooth_34"), result.findings.tooth(34).length_mm
    mask[: np.flatnonzero(mask.any((1, 2)))[0] + 15] = False
    slicer.util.updateSegmentBinaryLabelmapFromArray(
        mask.astype(np.uint8), result.part("segmentation"), "tooth_34", volume
    )
    result.part("segmentation").GetSegmentation().RemoveSegment("tooth_17")
    widget.enter()
    assert result.findings.tooth(34).length_mm == pytest.approx(length - 6, abs=1)
    assert result.roi(34).GetSize()[2] == pytest.approx(length - 6, abs=1.2)
    assert 17 in result.findings.missing


def test_slice_boxes_follow_the_axial_view_and_teeth_follow_their_block(panel, logic, volume, phantom):
    panel.method_choice.setCurrentIndex(1)
    click(panel, panel.detect_button)
    result, axial = logic.workspace.shown, app.views["Red"].GetSliceNode()

    def shown_at(fdi):
        axial.JumpSlice(*center_ras(phantom, fdi))
        return {roi.GetName(): roi for roi in shown_slice_boxes()}

    upper = shown_at(14)
    assert {"Main area", "Upper incisors", "14", "24"} <= set(upper)
    assert upper["14"].IsPointInROIWorld(center_ras(phantom, 14))
    assert {"14", "34"} & set(shown_at(34)) == {"34"}
    count = scene.GetNumberOfNodes()
    shown_at(14)
    assert scene.GetNumberOfNodes() == count

    panel.results.chart.buttons["tooth_34"].click()
    panel.results.block_button.click()
    block = result.part("lower_left_premolars")
    assert block.GetDisplayVisibility()
    before = {fdi: nodes.box_of(result.roi(fdi)) for fdi in (34, 44)}
    section_before = nodes.box_of(shown_at(34)["34"]).center
    block.SetCenter(np.array(block.GetCenter()) + np.array([-3, 0, 0]))
    np.testing.assert_allclose(nodes.box_of(result.roi(34)).center - before[34].center, (3, 0, 0), atol=1e-3)
    np.testing.assert_allclose(nodes.box_of(shown_at(34)["34"]).center - section_before, (3, 0, 0), atol=0.3)
    block.SetSize(*np.multiply(block.GetSize(), (2, 1, 1)))
    np.testing.assert_allclose(result.roi(34).GetSize(), before[34].size * (2, 1, 1), atol=1e-2)
    np.testing.assert_allclose(nodes.box_of(result.roi(44)).corners, before[44].corners)


def test_results_follow_the_volumes_parent_transform(logic, volume, phantom):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation(8, 0, 15), (40, -10, 25)
    transform = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
    volume.SetAndObserveTransformNodeID(transform.GetID())
    result = logic.detect(volume)
    assert result.roi(26).IsPointInROIWorld(matrix[:3] @ np.r_[center_ras(phantom, 26), 1])
    assert segment_mask(result, "tooth_26")[phantom.labels.array == 26].mean() > 0.9
    transform.SetMatrixTransformToParent(vtk.vtkMatrix4x4())
    assert result.roi(26).IsPointInROIWorld(center_ras(phantom, 26))


def test_cancel_a_crash_and_a_refusal_leave_the_scene_as_it_was(panel, logic, volume):
    flat = slicer.util.addVolumeFromArray(np.zeros((1, 20, 20), np.int16))
    panel.volume_choice.setCurrentNodeID(volume.GetID())
    before, worker = scene_content(), logic.workspace.worker
    panel.detect_button.click()
    assert not panel.detect_button.isEnabled()
    panel.progress.cancel_button.click()
    assert not worker.is_running

    panel.detect_button.click()
    app.wait_until(lambda: worker.pid)
    os.kill(worker.pid, signal.SIGTERM)
    app.wait_until(lambda: not panel.progress.is_busy)
    assert "exit code" in app.errors.pop()

    panel.volume_choice.setCurrentNodeID(flat.GetID())
    click(panel, panel.detect_button)
    assert "not a 3D" in app.errors.pop()
    with pytest.raises(DentalAIError, match="no such file"):
        logic.detect("absent.nrrd")
    assert scene_content() == before


def test_a_failure_while_nodes_are_made_takes_them_away_again(logic, volume, monkeypatch):
    def fail(*_):
        raise MemoryError

    before = scene_content()
    monkeypatch.setattr(nodes, "fill_table", fail)
    with pytest.raises(MemoryError):
        logic.detect(volume)
    assert scene_content() == before


def test_the_first_detect_asks_to_install_the_runtime_and_pins_what_is_there(panel, volume, monkeypatch):
    asked = []

    def decline(requirement, constraints, skip_packages, requester):
        asked.append((requirement, constraints.read_text().split()))
        raise RuntimeError("declined")

    monkeypatch.setattr(app.packaging, "pip_check", lambda _: False)
    monkeypatch.setattr(app.packaging, "pip_ensure", decline)
    click(panel, panel.detect_button)
    ((requirement, pins),) = asked
    assert [one.split(">")[0] for one in requirement] == [
        "openvino",
        "imagecodecs",
        "tifffile",
        "jinja2",
        "scikit-image",
    ]
    assert f"numpy=={np.__version__}" in pins
    assert "declined" in app.errors.pop()


def test_gpu_support_comes_from_the_pytorch_extension(panel, monkeypatch):
    monkeypatch.setattr("dentalai.scene.installation.find_spec", lambda _: None)
    panel.gpu_button.click()
    assert "PyTorch extension" in app.errors.pop()
    asked = []
    installer = types.SimpleNamespace(
        torchInstalled=lambda: False, installTorch=lambda **how: asked.append(how) or True
    )
    monkeypatch.setitem(sys.modules, "PyTorchUtils", types.SimpleNamespace(PyTorchUtilsLogic=lambda: installer))
    panel.gpu_button.click()
    assert asked == [{"askConfirmation": True}]


def test_the_self_test_passes(panel):
    module.DentalCBCTDetectTest().runTest()


def test_a_disc_with_two_volumes_lets_the_user_choose(panel, phantom, tmp_path, monkeypatch):
    for name, count in (("a", 30), ("b", 40)):
        write_series(Volume(phantom.scan.array[:count], phantom.scan.grid), tmp_path / name)
    monkeypatch.setattr(widgets, "ask_for_folder", lambda _: str(tmp_path))
    click(panel, panel.open_folder_button)
    assert "x 40 voxels" in panel.image_choice.itemText(1)
    panel.image_choice.setCurrentIndex(1)
    click(panel, panel.choose_button)
    assert len(slicer.util.arrayFromVolume(panel.volume_choice.currentNode())) == 40


def test_the_export_has_the_corrections_and_lies_on_the_source_even_under_a_transform(
    panel, logic, phantom, tmp_path, monkeypatch
):
    write_series(phantom.scan, tmp_path / "disc")
    volume, shift = logic.open(tmp_path / "disc"), np.eye(4)
    shift[:3, 3] = (30, -20, 10)
    transform = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(shift))
    volume.SetAndObserveTransformNodeID(transform.GetID())
    result = logic.detect(volume)
    result.renumber(37, 36)
    result.part("segmentation").GetSegmentation().RemoveSegment("tooth_48")
    monkeypatch.setattr(widgets, "ask_for_folder", lambda _: str(tmp_path / "out"))
    for name in ("dicom", "markups", "stl"):
        panel.exports.boxes[name].setChecked(True)
    click(panel, panel.export_button)
    out = tmp_path / "out/disc"
    assert "<b>Missing</b>: 18, 28, 48 <" in (out / "report.html").read_text()
    segmentation = hd.seg.segread(out / "segments.dcm")
    read = segmentation.get_volume(
        segment_numbers=segmentation.get_segment_numbers(segment_label="36"), combine_segments=True
    )
    true = phantom.labels.grid.points(np.argwhere(phantom.labels.array == 37).mean(0))
    assert read.map_indices_to_reference(np.argwhere(read.array)).mean(0) == pytest.approx(true, abs=0.5)
    box = slicer.modules.markups.logic().LoadMarkupsFromJson(str(out / "markups.mrk.json"))
    assert nodes.box_of(scene.GetNodeByID(box)).corners == pytest.approx(result.findings.teeth[0].box.corners, abs=1e-3)
    storage = slicer.vtkMRMLModelStorageNode()
    storage.SetFileName(str(out / "stl/FDI_36.stl"))
    assert storage.ReadData(model := scene.AddNewNodeByClass("vtkMRMLModelNode"))
    assert model.GetPolyData().GetCenter() == pytest.approx(true * (-1, -1, 1) + shift[:3, 3], abs=3)
    assert "Secret" not in str(volume.GetAttributeNames()) + result.node.GetParameter("Findings")


def test_a_tooth_that_the_user_draws_and_names_is_charted_and_the_notation_follows_everywhere(
    home, panel, logic, volume
):
    result = logic.detect(volume)
    node = result.part("segmentation")
    surface = node.GetClosedSurfaceInternalRepresentation("tooth_48")
    assert surface.GetCenter() == pytest.approx(result.findings.tooth(48).box.center * (-1, -1, 1), abs=3)
    mask = slicer.util.arrayFromSegmentBinaryLabelmap(node, "tooth_48", volume)
    result.delete(48)
    slicer.util.updateSegmentBinaryLabelmapFromArray(
        mask, node, node.GetSegmentation().AddEmptySegment("", "LR8"), volume
    )
    panel.enter()
    assert result.findings.tooth(48).length_mm > 12
    assert (result.roi(48).GetName(), result.findings.missing) == ("48", [18, 28, 36, 46])
    panel.notation_choice.setCurrentText("Universal")
    panel.notation_choice.activated.emit(1)
    assert result.roi(48).GetName() == node.GetSegmentation().GetSegment("tooth_48").GetName() == "#32"
    assert (result.part("teeth").GetColumnName(0), result.part("teeth").GetCellText(0, 0)) == (
        "Tooth (Universal)",
        "#8",
    )
    assert panel.results.chart.buttons["tooth_36"].accessibleName == "#19"
    assert "#1  Missing" in panel.results.findings.list.item(0).text() + panel.results.findings.list.item(1).text()


def test_a_scene_from_before_notations_opens_whole(logic, volume, tmp_path):
    result = logic.detect(volume)
    stored = json.loads(result.node.GetParameter("Findings"))
    result.node.SetParameter(
        "Findings", json.dumps({key: stored[key] for key in stored.keys() - {"notation", "added"}})
    )
    assert scene.WriteToMRB(str(tmp_path / "old.mrb"))
    assert scene.ReadFromMRB(str(tmp_path / "old.mrb"), True)
    (opened,) = logic.workspace.results
    opened.remeasure()
    assert (opened.findings.notation, opened.findings.missing) == ("FDI", stored["missing"])
    assert [tooth.length_mm for tooth in opened.findings.teeth] == [tooth["length_mm"] for tooth in stored["teeth"]]


def test_undo_leaves_every_measurement_and_box_with_its_own_tooth(logic, volume, tmp_path):
    result = logic.detect(volume)
    node, teeth_before = result.part("segmentation"), {t.fdi: t.volume_mm3 for t in result.findings.teeth}
    masks = {fdi: segment_mask(result, f"tooth_{fdi}") for fdi in (34, 11, 21, 37)}
    history, shorter = app.segment_editor_history(node), masks[34].astype(np.uint8)
    shorter[: np.flatnonzero(shorter.any((1, 2)))[0] + 15] = 0
    app.paint(history, node, "tooth_34", shorter, volume)
    result.remeasure()
    assert result.findings.tooth(34).volume_mm3 < 0.93 * teeth_before[34]
    result.renumber(11, 21)
    result.renumber(37, 36)

    assert history.RestorePreviousState()
    assert "tooth_37" in node.GetSegmentation().GetSegmentIDs()
    out = logic.export(result, tmp_path, formats=["csv"])
    assert '"36","lower left first molar"' in (out / "teeth.csv").read_text()
    assert result.findings.tooth(34).volume_mm3 == pytest.approx(teeth_before[34], rel=0.04)
    for old, new in ((34, 34), (11, 21), (21, 11), (37, 36)):
        np.testing.assert_array_equal(segment_mask(result, f"tooth_{new}"), masks[old])
        center = nodes.voxels_of(volume)[1].points(np.argwhere(masks[old]).mean(0))
        assert result.findings.tooth(new).box.contains(center)


def test_a_volume_that_is_moved_after_the_detection_still_exports_on_its_teeth(logic, volume, phantom, tmp_path):
    result = logic.detect(volume)
    volume.SetOrigin(np.add(volume.GetOrigin(), 30))
    labels = read_scan(logic.export(result, tmp_path, formats=["nifti"]) / "labels.nii.gz")
    assert (labels.array[phantom.labels.array == 16] == 16).mean() > 0.9


def test_a_volume_whose_orientation_slicer_guessed_is_refused(logic, phantom, tmp_path):
    sitk.WriteImage(phantom.scan.to_itk(), str(path := tmp_path / "a.mha"))
    path.write_bytes(re.sub(rb"(TransformMatrix|AnatomicalOrientation).*\n", b"", path.read_bytes(), count=2))
    with pytest.raises(DentalAIError, match="left and right"):
        logic.detect(slicer.modules.volumes.logic().AddArchetypeVolume(str(path), "scan", 4))


def test_a_mac_installs_the_runtime_beside_its_numpy_and_is_told_that_it_cannot_train(monkeypatch):
    asked = []
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr(app.packaging, "pip_check", lambda _: False)
    monkeypatch.setattr(app.packaging, "pip_ensure", lambda _, **how: asked.append(how["skip_packages"]))
    installation.ensure_runtime()
    with pytest.raises(DentalAIError, match="on a Mac"):
        installation.ensure_training()
    assert asked == [["numpy"]]


def test_gpu_support_is_offered_only_with_a_driver_and_needs_a_recent_torch(panel, monkeypatch):
    monkeypatch.setattr(app.packaging, "pip_check", lambda wanted: "torch" not in str(wanted))
    for has_driver in (False, True):
        monkeypatch.setattr("dentalai.ui.detect_panel.has_driver", lambda has=has_driver: has)
        panel.refresh()
        assert panel.gpu_button.isVisible() == has_driver
    panel.gpu_button.click()
    assert "older one" in app.errors.pop()


def test_renumber_offers_primary_teeth_and_the_chart_shows_them(panel, logic, volume):
    result, section = logic.detect(volume), panel.results
    assert section.chart.buttons["tooth_55"].isHidden()
    section.chart.buttons["tooth_15"].click()
    section.number_choice.setCurrentIndex(teeth.ALL.index(55))
    section.renumber_button.click()
    assert not section.chart.buttons["tooth_55"].isHidden()
    assert "Deciduous" in result.part("segmentation").GetSegmentation().GetSegment("tooth_55").GetTerminology()
    result.set_notation("Palmer")
    assert (result.roi(55).GetName(), column(result.part("teeth"))[-1]) == ("URE", "URE")


def test_a_drawn_segment_that_is_named_as_a_structure_is_measured(logic, volume):
    result = logic.detect(volume)
    grid = Grid.around(result.findings.tooth(37).box.center, (5, 5, 5), 1.0)
    style = Style("Pulp", CONCEPTS["other"])
    segmentations.add_segment(result.part("segmentation"), "Segment_1", style, np.ones(grid.shape, bool), grid)
    before = result.findings.tooth(37).volume_mm3
    result.remeasure()
    assert result.findings.get("Segment_1").concept == "pulp"
    table = result.part("structures")
    index = next(i for i in range(table.GetNumberOfColumns()) if table.GetColumnName(i).startswith("Volume"))
    volumes = dict(zip(column(table), column(table, index), strict=True))
    assert float(volumes["Pulp"]) == pytest.approx(125, rel=0.3)
    assert result.findings.tooth(37).volume_mm3 == before


def test_a_structure_from_the_users_model_overlaps_the_teeth_in_the_scene(home, logic, volume, results, tmp_path):
    """The model finds its class everywhere."""
    settings = {"outputs": 1, "widths": [2, 2], "depths": [1, 1], "full_resolution": True}
    network = networks.build("unet3d", settings)
    network.head.weight.data.zero_()
    network.head.bias.data.fill_(5)
    card = replace(
        Card.read(model_folders()["cbct-outline"]),
        task="cbct-structures",
        settings=settings,
        classes=["cyst"],
        preprocessing={"voxel_mm": 3.0},
        thresholds={"probability": 0.5, "least_size": 1},
    )
    write_model(tmp_path / "jaw", card, network, np.zeros((1, 1, 8, 8, 8), np.float32))
    import_model(tmp_path / "jaw")
    workers.quick().worker.stop()  # so that the next child process reads this store
    try:
        result = logic.detect(volume)
    finally:
        workers.quick().worker.stop()
    drawn = segmentations.drawn_segments(result.part("segmentation"))
    tooth_mm3 = drawn["tooth_37"].inside.sum() * drawn["tooth_37"].grid.voxel_mm3
    assert tooth_mm3 == pytest.approx(results["volume"].findings.tooth(37).volume_mm3, rel=0.05)
    assert column(result.part("structures")).count("Cyst") == 1
    result.part("segmentation").GetSegmentation().RemoveSegment("cyst")
    result.remeasure()
    assert result.findings.get("cyst") is None
    assert "Cyst" not in column(result.part("structures"))
