"""What the first release stored opens whole. The files in `released` were written by it, from simulated images."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from dentalai.commands import main
from dentalai.datasets.index import find_entries
from dentalai.models.runtime import Models
from host.application import application

RELEASED = Path(__file__).with_name("released")
IMAGES = {"panoramic": "panoramic.jpg", "periapical": "periapical.jpg", "scan": "scan.nrrd", "scan-slices": "scan.nrrd"}


def assert_holds(new, old, path="findings"):
    """Every stored value is still there. There may be more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value, f"{path}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for own, value in zip(new, old, strict=True):
            assert_holds(own, value, path)
    else:
        assert new == (pytest.approx(old, abs=0.02) if isinstance(old, float) else old), path


@pytest.mark.parametrize("name", IMAGES)
def test_a_result_is_exported_with_all_that_it_held(name, tmp_path):
    folder = RELEASED / "results" / name
    assert main(["export", str(folder), str(RELEASED / IMAGES[name]), "-o", str(tmp_path)]) == 0
    assert_holds(*(json.loads((own / "findings.json").read_bytes()) for own in (tmp_path / name, folder)))
    assert (tmp_path / name / "report.html").exists()


def test_a_scene_opens_whole_and_can_be_corrected_and_exported(tmp_path):
    application()
    import slicer

    from dentalai.scene.training_jobs import results

    results()
    assert slicer.mrmlScene.ReadFromMRB(str(shutil.copy(RELEASED / "scene.mrb", tmp_path)), True)
    scan, panoramic, periapical = results()
    for result in (scan, panoramic, periapical):
        stored = json.loads(result.node.GetParameter("Findings"))
        result.remeasure()
        assert_holds(result.findings.to_dict(), stored)
    assert [(one.fdi, one.verdict) for one in panoramic.findings.caries if one.score == 1] == [(46, "accepted")]
    assert list(panoramic.findings.added.values()) == ["my note"]
    scan.renumber(37, 36)
    from DentalCBCTDetect import DentalCBCTDetectLogic

    for result, words in ((scan, "Missing</b>: 18, 28, 37, 48 <"), (panoramic, "Missing</b>: 18, 28, 37 <")):
        assert words in (DentalCBCTDetectLogic().export(result, tmp_path) / "report.html").read_text()
    slicer.mrmlScene.Clear()


def test_a_model_folder_is_imported_and_runs(home):
    assert main(["models", "import", str(RELEASED / "model")]) == main(["models", "use", "model"]) == 0
    model = Models(device="cpu")["cbct-zones"]
    assert (model.card.name, model(np.zeros((1, 1, 128, 128))).shape) == ("model", (1, 3))
    assert "Trained on: simulated scans" in model.card.describe()


def test_an_added_case_is_read_with_its_labels():
    (entry,) = find_entries(RELEASED / "cases", "intraoral")
    assert (entry.patient, entry.load().names[:2]) == ("case-0001", ["tooth", "pulp"])
