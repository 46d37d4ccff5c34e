import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from dentalai.cbct.analysis import analyse
from dentalai.datasets.cases import Annotation, Case
from dentalai.models.runtime import Models
from dentalai.phantom.intraorals import demo_periapical
from dentalai.phantom.panoramics import demo_panoramic
from dentalai.phantom.scans import demo_phantom

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run side by side
_home = tempfile.TemporaryDirectory()
os.environ["DENTALAI_HOME"] = _home.name
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty store and the default settings, for a test that changes them."""
    monkeypatch.setenv("DENTALAI_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def case(panoramic):
    """The simulated panoramic with its labels."""
    shapes = [Annotation(str(fdi), mask, fdi == 23) for fdi, mask in panoramic.teeth.items()]
    return Case("phantom", panoramic.radiograph.pixels, shapes)


@pytest.fixture(scope="session")
def test_data():
    if "DENTALAI_TEST_DATA" not in os.environ:
        pytest.skip("DENTALAI_TEST_DATA is not set")
    return Path(os.environ["DENTALAI_TEST_DATA"])


@pytest.fixture(scope="session")
def models():
    return Models(device="cpu")


@pytest.fixture(scope="session")
def phantom():
    return demo_phantom()


@pytest.fixture(scope="session")
def results(phantom, models):
    """The demo phantom by each method. Tests must not change them."""
    return {method: analyse(phantom.scan, method=method, models=models) for method in ("volume", "slices")}


@pytest.fixture(scope="session")
def scan_file(phantom, tmp_path_factory):
    import SimpleITK as sitk

    path = tmp_path_factory.mktemp("scan") / "patient.nrrd"
    sitk.WriteImage(phantom.scan.to_itk(), str(path))
    return path


@pytest.fixture(scope="session")
def panoramic():
    return demo_panoramic()


@pytest.fixture(scope="session")
def periapical():
    return demo_periapical()


@pytest.fixture(scope="session")
def panoramic_file(panoramic, tmp_path_factory):
    from PIL import Image

    path = tmp_path_factory.mktemp("panoramic") / "panoramic.png"
    Image.fromarray(panoramic.radiograph.pixels).save(path)
    return path
