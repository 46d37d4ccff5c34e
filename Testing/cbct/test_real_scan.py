"""The one real scan, in every guise."""

import json

import numpy as np
import pytest

from dentalai.cbct.analysis import analyse
from dentalai.evaluation.cbct import against_points
from dentalai.evaluation.perturbations import perturbed
from dentalai.io.scans import read_scan


@pytest.fixture(scope="module")
def real(test_data):
    points = json.loads((test_data / "cbct-check/teeth.json").read_text())
    return read_scan(test_data / "cbct-check/scan"), {int(fdi): np.array(point) for fdi, point in points.items()}


@pytest.mark.parametrize(("method", "least_f1"), [("volume", 1.0), ("slices", 0.9)])
def test_its_teeth_get_the_right_numbers(real, models, method, least_f1):
    for name, scan, points in perturbed(*real):
        result = analyse(scan, method=method, models=models)
        above, below = against_points(result, points)["fdi_f1"]
        assert above / below >= least_f1, name
        assert result.findings.warnings == [], name
        lost = {"mirrored": {46, 37}, "upper jaw alone": {17, 27}}.get(name, {36, 47})
        assert lost <= set(result.findings.missing), name
        if name == "upper jaw alone":
            assert {36, 41, 46} <= set(result.findings.outside_scan)


@pytest.mark.parametrize("axis", [0, 1], ids=["upside down", "back to front"])
def test_a_wrong_header_is_noticed(real, models, axis):
    scan = real[0].shrunk(0.4)
    findings = analyse(type(scan)(np.flip(scan.array, axis), scan.grid), models=models).findings
    assert {tooth.fdi for tooth in findings.teeth} == {None}
