"""A finding that no table, export or panel names must reach them all."""

import copy
import csv
import json
from dataclasses import replace

import highdicom as hd
import numpy as np
import pytest
import SimpleITK as sitk

import dentalai
from dentalai.corrections import chart
from dentalai.findings import Finding, Measurement, RadiographFindings, Reason, ScanFindings
from dentalai.imaging.masks import Mask
from dentalai.io.corrected import read_result
from dentalai.io.exports import Exports
from dentalai.io.overview.odontogram import rows_of
from dentalai.io.scans import find_scan
from dentalai.io.tables import tables
from dentalai.volume import Volume
from helpers.dicom_files import write_series


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def voxels(segment):
    return int((segment.array > 0.5).sum()) * segment.grid.voxel_mm3


@pytest.fixture
def with_pulp(results):
    """The phantom's result, with a length for the pulp of 37."""
    findings = copy.deepcopy(results["volume"].findings)
    findings.get("pulp_37").measurements.append(Measurement("length", 25.0, "mm"))
    return replace(results["volume"], findings=findings)


def test_a_pulp_takes_no_voxel_from_its_tooth_in_any_file(with_pulp, phantom, tmp_path):
    scan = Volume(phantom.scan.array.astype(np.int16), phantom.scan.grid)
    write_series(scan, tmp_path / "in")
    exports = Exports(["csv", "dicom", "nifti", "report"], find_scan(tmp_path / "in"))
    out = dentalai.write_result(with_pulp, scan, tmp_path / "out", exports=exports)

    read = read_result(out, scan)
    assert voxels(read.segments["tooth_37"]) == pytest.approx(voxels(with_pulp.segments["tooth_37"]), rel=0.03)
    assert voxels(read.segments["pulp_37"]) == pytest.approx(voxels(with_pulp.segments["pulp_37"]), rel=0.2)
    assert (read.findings.get("pulp_37").concept, read.findings.added) == ("pulp", {})

    labels, anatomy = (sitk.GetArrayFromImage(sitk.ReadImage(out / f"{name}.nii.gz")) for name in ("labels", "anatomy"))
    assert (labels[anatomy == 137] == 37).mean() > 0.95

    descriptions = [one for path in out.glob("segments*.dcm") for one in hd.seg.segread(path).SegmentSequence]
    (description,) = (one for one in descriptions if one.SegmentLabel == "Pulp of 37")
    assert description.SegmentedPropertyTypeCodeSequence[0].CodeMeaning == "Dental pulp"
    (group,) = hd.sr.srread(out / "measurements.dcm").content.get_volumetric_roi_measurement_groups(
        tracking_uid=description.TrackingUID
    )
    assert [one.value for one in group.get_measurements()][1] == 25
    (row,) = (row for row in rows(out / "structures.csv") if row["Structure"] == "Pulp of 37")
    assert (row["Tooth (FDI)"], row["Length (mm)"]) == ("37", "25.0")


def test_only_the_teeth_in_a_reason_change_with_the_notation(results):
    findings = copy.deepcopy(results["volume"].findings)
    findings.tooth(11).review = [Reason("bone loss 25 % at {teeth}, 12 mm", [36])]
    stored = json.loads(json.dumps(findings.to_dict()))
    assert stored["teeth"][0]["review"] == ["bone loss 25 % at 36, 12 mm"]
    assert ScanFindings.from_dict(stored).tooth(11).notes("Universal") == ["review: bone loss 25 % at #19, 12 mm"]


def test_a_new_measurement_of_a_tooth_is_stored_and_tabled(panoramic, models):
    findings = dentalai.analyse_radiograph(panoramic.radiograph, models=models).findings
    findings.tooth(11).measure("tilt", 12.5, "deg")
    again = RadiographFindings.from_dict(json.loads(json.dumps(findings.to_dict())))
    assert tables(again)["teeth"]["Tilt (deg)"][:2] == [12.5, None]


def test_a_second_kind_of_lesion_has_its_own_threshold_and_verdicts(panoramic, models, tmp_path):
    result = dentalai.analyse_radiograph(panoramic.radiograph, models=models)
    findings, mask = result.findings, Mask(np.ones((9, 9), bool), 20, 30).encoded()
    findings.thresholds["apical_periodontitis"], findings.accuracy["apical_periodontitis"] = 0.6, "Not measured."
    findings.items += [
        Finding(id=f"apical_{number}", concept="apical_periodontitis", score=score, verdict=verdict, mask=mask)
        for number, (score, verdict) in enumerate([(0.7, "suspected"), (0.5, "suspected"), (0.2, "accepted")], 1)
    ]
    read = read_result(dentalai.write_result(result, panoramic.radiograph, tmp_path / "out"), panoramic.radiograph)
    assert "Suspected apical periodontitis: Apical 1; Apical 3. Not measured." in read.findings.summary()
    assert tables(read.findings)["structures"]["Area (mm2)"] == [round(findings.area_mm2(81), 1)] * 2
    assert read.findings.get("apical_2").score == 0.5
    assert read.findings.style("apical_1").concept.code.meaning == "Apical periodontitis"


def test_a_tooth_renumbered_as_primary_leaves_its_successor_undetermined(results, phantom, tmp_path):
    result = results["volume"]
    findings = copy.deepcopy(result.findings)
    renamed = chart.renumber(findings, "tooth_15", 55)
    assert (15 in findings.undetermined, 15 in findings.missing, findings.tooth(55).primary) == (True, False, True)
    outlines = {renamed.get(old, old): outline for old, outline in result.outlines.items()}
    findings.notation = "Universal"
    out = dentalai.write_result(
        replace(result, findings=findings, outlines=outlines), phantom.scan, tmp_path / "out", exports=Exports()
    )
    assert rows(out / "teeth.csv")[-1]["Name"] == "upper right primary second molar"
    assert 55 in sitk.GetArrayFromImage(sitk.ReadImage(out / "labels.nii.gz"))
    assert "#A" in [place.label for row in rows_of(findings) for place in row if place]
    read = read_result(out, phantom.scan).findings
    assert read.tooth(55).primary
    chart.delete(read, "tooth_55")
    assert 55 not in read.missing


def test_what_users_call_is_exported_and_explained():
    names = [name for name in dir(dentalai) if name not in vars(dentalai)]
    assert {"analyse", "train", "Models"} <= set(names)
    assert [name for name in names if not getattr(dentalai, name).__doc__] == []
