"""The two real scans, in every guise."""

import numpy as np
import pytest

from dentalai.cbct.analysis import analyse
from dentalai.evaluation.bootstrap import summed
from dentalai.evaluation.landmarks import against_landmarks, in_small_field, read_landmarks
from dentalai.evaluation.perturbations import perturbed, small_fields
from dentalai.io.scans import read_scan


@pytest.fixture(scope="module")
def real(test_data):
    return read_scan(test_data / "cbct-check/scan").shrunk(0.4), read_landmarks(test_data / "cbct-check/points.json")


@pytest.fixture(scope="module")
def braces(test_data):
    return read_scan(test_data / "cbct-braces/scan.nii.gz"), read_landmarks(test_data / "cbct-braces/points.json")


def figures(result, points):
    return {name: above / below for name, (above, below) in against_landmarks(result, points).items()}


@pytest.mark.parametrize(("method", "least_f1"), [("volume", 1.0), pytest.param("slices", 0.9, marks=pytest.mark.slow)])
def test_its_teeth_get_the_right_numbers(real, models, method, least_f1):
    for name, scan, points in perturbed(*real):
        result = analyse(scan, method=method, models=models)
        assert figures(result, points)["fdi_f1"] >= least_f1, name
        assert result.findings.warnings == [], name
        lost = {"mirrored": {46, 37}, "upper jaw alone": {17}}.get(name, {36, 47})
        assert lost <= set(result.findings.missing), name
        if name == "upper jaw alone":
            assert {36, 41, 46} <= set(result.findings.outside_scan)


@pytest.mark.parametrize(("name", "unerupted"), [("real", []), ("braces", [17, 27])])
def test_the_anatomy_holds_its_points_and_no_others(request, models, name, unerupted):
    scan, points = request.getfixturevalue(name)
    result = analyse(scan, models=models)
    found = figures(result, points)
    assert found["fdi_f1"] == 1
    assert [tooth.fdi for tooth in result.findings.teeth if not tooth.erupted] == unerupted
    assert found["none_points_outlined"] == found["not_tooth_points_outlined"] == 0
    assert min(found[f"{part}_points_found"] for part in ("jaws", "sinuses", "pulps")) >= 0.9
    assert max(found["canal_left_centre_line_mm"], found["canal_right_centre_line_mm"]) < 1
    assert result.findings.warnings == []


def test_a_small_field_calls_no_tooth_missing_that_is_there(real, models):
    fields = [in_small_field(analyse(field, models=models), real[1]) for field in small_fields(*real)]
    found = summed(fields)
    assert found["fields_with_a_false_missing_tooth"] == found["fields_with_an_unflagged_wrong_number"] == (0, 12)
    assert np.divide(*found["whole_teeth_with_a_sure_number"]) > 0.5


@pytest.mark.parametrize("axis", [0, 1], ids=["upside down", "back to front"])
def test_a_wrong_header_is_noticed(real, models, axis):
    scan = real[0]
    findings = analyse(type(scan)(np.flip(scan.array, axis), scan.grid), models=models).findings
    assert {tooth.fdi for tooth in findings.teeth} == {None}
    assert findings.canals == []
