"""Results for other software, read back with that software."""

import csv
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import highdicom as hd
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
import trimesh
from pydicom.sr.codedict import codes

from dentalai import teeth
from dentalai.commands import main
from dentalai.errors import DentalAIError
from dentalai.findings import Canine, Measurement, ScanFindings, Tooth
from dentalai.findings.result import Result
from dentalai.geometry import Box, Grid, rotation
from dentalai.imaging.masks import Mask
from dentalai.io.exports import Exports
from dentalai.io.results import write_result
from dentalai.io.scans import find_scan, read_scan
from dentalai.volume import Volume
from helpers.dicom_files import write_frames, write_series
from helpers.radiograph_files import write_dicom

CENTERS = {13: np.array([-6.0, -3, 4]), 36: np.array([7.0, 4, -3])}
SHAPE = (36, 40, 44)
STEPS = {
    "oblique": 0.7 * rotation(10, -5, 20)[::-1],
    "top down": [[0, 0, -0.7], [0, 0.7, 0], [0.7, 0, 0]],
    "negative cosines": [[0, 0, 0.7], [0, 0.7, 0], [-0.7, 0, 0]],
    "sagittal": [[0.7, 0, 0], [0, 0, -0.7], [0, 0.7, 0]],
    "gantry tilt": [[0, 0, 0.7], [0, 0.672, 0.196], [0.7, 0, 0]],
}


def two_balls():
    chart, segments = ScanFindings(method="volume"), {}
    sizes = [Measurement("length", 6.0, "mm"), Measurement("volume", 113.1, "mm3"), Measurement("tilt", 0.0, "deg")]
    for fdi, center in CENTERS.items():
        grid = Grid.around(center, (25, 25, 25), 0.4)
        segments[f"tooth_{fdi}"] = Volume((3.5 - np.linalg.norm(grid.coordinates(center), axis=0)).clip(0, 1), grid)
        box = Box(center, np.eye(3), np.full(3, 6.0))
        chart.teeth.append(Tooth(id=f"tooth_{fdi}", fdi=fdi, jaw=teeth.jaw_of(fdi), box=box, measurements=sizes))
    return Result(chart, Volume(np.zeros(SHAPE), Grid.around(0, SHAPE, 0.7)), segments)


def centre_of_frames(segmentation, number):
    """From the object's own tags alone."""
    shared, points = segmentation.SharedFunctionalGroupsSequence[0], []
    across, down = np.reshape(shared.PlaneOrientationSequence[0].ImageOrientationPatient, (2, 3)).astype(float)
    steps = np.array([down, across]) * np.array(shared.PixelMeasuresSequence[0].PixelSpacing, float)[:, None]
    for frame, pixels in zip(segmentation.PerFrameFunctionalGroupsSequence, segmentation.pixel_array, strict=True):
        if frame.SegmentIdentificationSequence[0].ReferencedSegmentNumber == number:
            points += list(
                np.array(frame.PlanePositionSequence[0].ImagePositionPatient, float) + np.argwhere(pixels) @ steps
            )
    return np.mean(points, 0)


@pytest.mark.parametrize("write", [write_series, write_frames])
@pytest.mark.parametrize("name", STEPS)
def test_every_format_puts_a_tooth_where_it_is(name, write, tmp_path):
    steps = np.array(STEPS[name], float)
    write(
        Volume(np.random.default_rng(0).integers(0, 99, SHAPE), Grid(SHAPE, -(np.array(SHAPE) - 1) / 2 @ steps, steps)),
        tmp_path / "in",
    )
    exports = Exports(source=find_scan(tmp_path / "in"))
    out = write_result(two_balls(), read_scan(tmp_path / "in"), tmp_path / "out", exports=exports)
    segmentation, labels = pydicom.dcmread(out / "segments.dcm"), read_scan(out / "labels.nii.gz")
    groups = hd.sr.srread(out / "measurements.dcm").content.get_volumetric_roi_measurement_groups()
    boxes = json.loads((out / "markups.mrk.json").read_bytes())["markups"]
    for number, ((fdi, center), group, box) in enumerate(zip(CENTERS.items(), groups, boxes, strict=True), 1):
        surface = trimesh.load(out / f"stl/FDI_{fdi}.stl")
        assert surface.is_watertight
        assert surface.volume == pytest.approx(113, rel=0.05)
        in_nifti = labels.grid.points(np.argwhere(labels.array == fdi).mean(0))
        for found in (centre_of_frames(segmentation, number), in_nifti, surface.center_mass, box["center"]):
            assert found == pytest.approx(center, abs=0.15)
        assert group.finding_type.value == teeth.code(fdi)[0]
        assert group.referenced_segment.referenced_segment_numbers == [number]
        assert group.get_measurements(codes.SCT.Volume)[0].value == 113.1
    assert segmentation.PatientName == "Secret^Jürgen"
    sources = {pydicom.dcmread(path).SOPInstanceUID for path in exports.source.files}
    assert {
        one.ReferencedSOPInstanceUID for one in segmentation.ReferencedSeriesSequence[0].ReferencedInstanceSequence
    } <= sources
    assert b"SPACE=LPS" in (out / "stl/FDI_13.stl").read_bytes()[:80]
    assert {path.name for path in out.rglob("*.*") if b"Secret" in path.read_bytes()} == {
        "segments.dcm",
        "measurements.dcm",
    }


@pytest.mark.parametrize("orientation", [["L", "F"], ["R", "H"], ["F", "R"]])
def test_a_radiographs_segments_lie_on_its_pixels_as_they_are_stored(orientation, panoramic, tmp_path):
    store = {"L": lambda a: a, "R": lambda a: a[::-1, ::-1], "F": lambda a: a.T[::-1]}[orientation[0]]
    path = write_dicom(tmp_path / "a.dcm", store(panoramic.radiograph.pixels), bits=8, PatientOrientation=orientation)
    assert main(["panoramic", str(path), "-o", str(tmp_path), "--export", "dicom"]) == 0
    segmentation = hd.seg.segread(tmp_path / "a/segments.dcm")
    numbers = segmentation.get_segment_numbers(segment_label="23")
    found = segmentation.get_pixels_by_source_instance([pydicom.dcmread(path).SOPInstanceUID], numbers)[0, ..., 0]
    assert Mask.of(found).iou(Mask.of(store(panoramic.teeth[23].full(panoramic.radiograph.pixels.shape)))) > 0.5
    groups = hd.sr.srread(tmp_path / "a/measurements.dcm").content.get_volumetric_roi_measurement_groups()
    (canine,) = (group for group in groups if group.tracking_identifier == "tooth_23")
    gamma = json.loads((tmp_path / "a/findings.json").read_bytes())["canines"][1]["gamma_deg"]
    assert {one.name.value: one.value for one in canine.get_measurements()}["gamma"] == pytest.approx(gamma, abs=0.01)


def test_the_report_names_the_patient_only_when_asked_and_text_stays_text(panoramic, tmp_path, capfd):
    path = write_dicom(tmp_path / "<b>x.dcm", panoramic.radiograph.pixels, bits=8, PatientName="<script>Private")
    for options in ([], ["--identify"]):
        assert (
            main(["panoramic", str(path), "-o", str(tmp_path), "--export", "all", "--notation", "palmer", *options])
            == 0
        )
    plain, named = ((tmp_path / name / "report.html").read_text() for name in ("<b>x", "<b>x-2"))
    assert "Private" not in plain + "".join(capfd.readouterr())
    assert "&lt;script&gt;Private" in named
    assert not re.search("<script|<b>x", named)
    for words in (
        "Palmer numbers",
        ">UL3<",
        "<b>Impacted",
        "Missing</b>: UR8, UL8, LL6 <",
        "Not assessed",
        "panoramic-teeth",
    ):
        assert words in plain
    with (tmp_path / "<b>x/teeth.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["Tooth (Palmer)"] == "UR1"


def test_the_command_exports_what_was_changed_in_a_results_segments(scan_file, phantom, results, tmp_path):
    folder = write_result(results["volume"], phantom.scan, tmp_path / "patient")
    image = sitk.ReadImage(str(folder / "segments.seg.nrrd"))
    ids = {image.GetMetaData(key): key.removesuffix("ID") for key in image.GetMetaDataKeys() if key.endswith("_ID")}
    labels = sitk.GetArrayFromImage(image)
    labels[labels == int(image.GetMetaData(ids["tooth_48"] + "LabelValue"))] = 0
    incisor = np.argwhere(labels == int(image.GetMetaData(ids["tooth_11"] + "LabelValue")))
    labels[tuple(incisor[len(incisor) // 2 :].T)] = 0
    edited = sitk.GetImageFromArray(labels)
    edited.CopyInformation(image)
    for key in image.GetMetaDataKeys():
        edited.SetMetaData(key, "36" if key == ids["tooth_37"] + "Name" else image.GetMetaData(key))
    sitk.WriteImage(edited, str(folder / "segments.seg.nrrd"))
    assert main(["export", str(folder), str(scan_file), "-o", str(tmp_path), "--notation", "universal"]) == 0
    findings = ScanFindings.from_dict(json.loads((tmp_path / "patient-2/findings.json").read_bytes()))
    before = results["volume"].findings
    assert findings.missing == [18, 28, 37, 46, 48]
    assert findings.tooth(11).volume_mm3 == pytest.approx(before.tooth(11).volume_mm3 / 2, rel=0.06)
    assert findings.tooth(12).volume_mm3 == pytest.approx(before.tooth(12).volume_mm3, abs=0.001)
    assert trimesh.load(tmp_path / "patient-2/stl/Universal_19.stl").center_mass == pytest.approx(
        before.tooth(37).box.center, abs=3
    )


def test_an_export_that_fails_leaves_nothing(phantom, tmp_path):
    write_series(Volume(phantom.scan.array[:20], phantom.scan.grid), tmp_path / "other")
    with pytest.raises(DentalAIError, match="no longer as its DICOM files"):
        write_result(
            two_balls(), phantom.scan, tmp_path / "out/a", exports=Exports(source=find_scan(tmp_path / "other"))
        )
    assert list((tmp_path / "out").iterdir()) == []


def test_slicers_own_converters_read_a_radiographs_segments_and_every_measurement(panoramic, tmp_path):
    path = write_dicom(tmp_path / "a.dcm", panoramic.radiograph.pixels, bits=8, ImagerPixelSpacing=[0.25, 0.25])
    assert main(["panoramic", str(path), "-o", str(tmp_path), "--export", "dicom"]) == 0
    dcmqi("segimage2itkimage", "--inputDICOM", tmp_path / "a/segments.dcm", "--outputDirectory", tmp_path)
    first, source = sitk.ReadImage(str(tmp_path / "1.nrrd")), sitk.ReadImage(str(path))
    assert Mask.of(sitk.GetArrayFromImage(first)[0]).iou(panoramic.teeth[11]) > 0.7
    assert (first.GetSpacing(), first.GetOrigin()) == (source.GetSpacing(), source.GetOrigin())
    assert "PatientOrientation" in pydicom.dcmread(tmp_path / "a/segments.dcm")
    assert len(table_columns(tmp_path / "a/measurements.dcm")) == 5


def test_a_fine_scans_segmentation_is_small_and_slicers_converter_reads_it(tmp_path):
    grid = Grid.around(0, (60, 1300, 1300), 0.1)
    scan, result = Volume(np.random.default_rng(0).integers(0, 99, grid.shape, np.int16), grid), two_balls()
    box = Grid.around(0, (12, 40, 40), 0.5)
    outlines = {
        own: Volume(np.ones(box.shape, np.float32), replace(box, origin=box.origin + 30 * i * np.eye(3)[0]))
        for i, own in enumerate(result.outlines)
    }
    write_series(scan, tmp_path / "in")
    exports = Exports(["dicom"], find_scan(tmp_path / "in"))
    out = write_result(replace(result, outlines=outlines), scan, tmp_path / "out", exports=exports)
    assert (out / "segments.dcm").stat().st_size < 3e6
    dcmqi("segimage2itkimage", "--inputDICOM", out / "segments.dcm", "--outputDirectory", tmp_path)
    labels = Volume.from_itk(sitk.ReadImage(str(tmp_path / "1.nrrd")))
    assert labels.at(np.array([(0, 0, 0), (30, 0, 0), (-30, 0, 0)])).tolist() == [1, 2, 0]
    assert len(table_columns(out / "measurements.dcm")) > 0


def test_two_canines_measurements_fall_under_their_own_columns(tmp_path):
    result, scan = two_balls(), Volume(np.random.default_rng(0).integers(0, 99, SHAPE), Grid.around(0, SHAPE, 0.7))
    for fdi, offset, roots in ((13, None, {"12": 1.0}), (36, 2.0, {"35": 3.0, "37": 0.5})):
        canine = Canine(fdi=fdi, attributes={"status": "impacted"})
        canine.buccal_offset_mm, canine.root_distances_mm = offset, roots
        result.findings.items.append(canine)
    write_series(scan, tmp_path / "in")
    out = write_result(result, scan, tmp_path / "out", exports=Exports(["dicom"], find_scan(tmp_path / "in")))
    assert len(table_columns(out / "measurements.dcm")) == 6


def dcmqi(program, *arguments):
    subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True, capture_output=True)


def table_columns(report):
    """Slicer names them after the first group's measurements, and fills them by position."""
    dcmqi("tid1500reader", "--inputDICOM", report, "--outputMetadata", report.with_suffix(".json"))
    groups = json.loads(report.with_suffix(".json").read_bytes())["Measurements"]
    first, *others = ([item["quantity"]["CodeMeaning"] for item in group["measurementItems"]] for group in groups)
    assert all(names == first[: len(names)] for names in others)
    return first
