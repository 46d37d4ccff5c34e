"""Detecting and training on an NVIDIA GPU. These skip without one."""

import numpy as np
import pytest

from dentalai.cbct.analysis import analyse
from dentalai.findings.entries import entries
from dentalai.models import cuda
from dentalai.models.runtime import Models
from dentalai.recognition import analyse_radiograph

pytestmark = pytest.mark.skipif(not cuda.working_gpu(), reason="there is no GPU")


@pytest.mark.parametrize("kind", ["volume", "slices", "panoramic", "periapical"])
def test_a_gpu_finds_what_the_cpu_does(kind, request, models):
    def found(chosen):
        if kind in ("volume", "slices"):
            return analyse(request.getfixturevalue("phantom").scan, method=kind, models=chosen)
        return analyse_radiograph(request.getfixturevalue(kind).radiograph, models=chosen)

    expected, own = found(models), found(Models())
    assert own.findings.device.startswith("GPU")
    assert [(one.title, one.places) for one in entries(own.findings)] == [
        (one.title, one.places) for one in entries(expected.findings)
    ]
    assert own.segments.keys() == expected.segments.keys()
    for name, segment in expected.segments.items():
        a, b = segment.array > 0.5, own.segments[name].resample(segment.grid).array > 0.5
        assert 2 * np.sum(a & b) > 0.995 * (a.sum() + b.sum())
