import json
import shutil
import subprocess
import sys

import nrrd
import numpy as np
from PIL import Image

from dentalai import teeth
from dentalai.commands import main
from dentalai.io.scans import read_scan
from dentalai.models.store import model_folders
from helpers.dicom_files import write_series
from helpers.watching import run_watched


def test_a_dicom_folder_gives_the_documented_files(phantom, tmp_path):
    write_series(phantom.scan, tmp_path / "disc" / "DICOM")
    assert run_watched("cbct", tmp_path / "disc", "-o", tmp_path / "out", "--device", "cpu") == "['openvino']"
    folder = tmp_path / "out" / "disc"
    findings = json.loads((folder / "findings.json").read_text())
    assert {"format", "teeth", "missing", "not_assessed", "warnings", "models", "slices"} <= set(findings)
    assert [tooth["fdi"] for tooth in findings["teeth"]] == phantom.numbers
    assert set(findings["teeth"][0]["box"]) == {"center", "axes", "size"}
    assert np.asarray(Image.open(folder / "overview.png")).std() > 20
    assert not any(b"Secret" in path.read_bytes() for path in folder.iterdir())

    header = nrrd.read_header(str(folder / "segments.seg.nrrd"))
    labels = read_scan(folder / "segments.seg.nrrd").resample(phantom.labels.grid, nearest=True).array
    ids = [header[f"Segment{index}_ID"] for index in range(labels.max())]
    assert ids == [*(f"tooth_{fdi}" for fdi in phantom.numbers), "implant_1"]
    for index, fdi in enumerate(phantom.numbers):
        found, true = labels == int(header[f"Segment{index}_LabelValue"]), phantom.labels.array == fdi
        assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.85
        assert f"SCT^{teeth.code(fdi)[0]}^" in header[f"Segment{index}_Tags"]


def test_a_refused_input_costs_only_itself_and_equal_names_do_not_overwrite(scan_file, tmp_path, capsys):
    (tmp_path / "notes.nii.gz").write_text("not a scan")
    inputs = [scan_file, tmp_path / "notes.nii.gz", scan_file]
    assert main(["cbct", *map(str, inputs), "-o", str(tmp_path / "out"), "--method", "slices"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "notes.nii.gz" in line
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["patient", "patient-2"]
    assert {path.name for path in (tmp_path / "out/patient").iterdir()} == {
        "findings.json",
        "overview.png",
        "panorama.png",
    }


def test_a_scan_without_teeth_still_gets_its_files(phantom, tmp_path, capsys):
    write_series(type(phantom.scan)(phantom.scan.array[:30] * 0, phantom.scan.grid), tmp_path / "empty")
    assert main(["cbct", str(tmp_path / "empty"), "-o", str(tmp_path / "out")]) == 0
    assert "No teeth" in capsys.readouterr().out
    assert {path.name for path in (tmp_path / "out/empty").iterdir()} == {
        "findings.json",
        "overview.png",
        "segments.seg.nrrd",
    }


def test_help_loads_no_runtime():
    assert run_watched("--help") == "[]"


def test_a_damaged_model_is_refused(scan_file, tmp_path, capsys):
    model = shutil.copytree(model_folders()["cbct-survey"], tmp_path / "model")
    (model / "network.onnx").write_bytes(b"damaged")
    assert main(["cbct", str(scan_file), "-o", str(tmp_path / "out"), "--model", str(model), "--device", "cpu"]) == 1
    assert "checksum" in capsys.readouterr().err
    assert list((tmp_path / "out").iterdir()) == []


def test_evaluate_records_its_figures_on_the_cards(tmp_path, capsys):
    copies = [shutil.copytree(model_folders()[task], tmp_path / task) for task in model_folders()]
    assert (
        main(
            [
                "evaluate",
                "--json",
                "--phantoms",
                "2",
                "--seed",
                "7",
                "--record",
                *(f"--model={copy}" for copy in copies),
            ]
        )
        == 0
    )
    measured = json.loads(capsys.readouterr().out)
    assert measured["figures"]["dice"]["value"] > 0.85
    assert "low" not in measured["figures"]["dice"]  # two patients give no interval
    assert json.loads((tmp_path / "cbct-outline/card.json").read_text())["figures"][-1] == measured


def test_a_radiograph_needs_neither_torch_nor_the_network(panoramic_file, tmp_path):
    assert (
        run_watched("panoramic", panoramic_file, "-o", tmp_path, "--export", "all", "--device", "cpu") == "['openvino']"
    )


def test_a_picture_waits_for_no_library_that_it_does_not_need(panoramic_file, tmp_path):
    code = "import sys; from dentalai.commands import main; main(sys.argv[1:]); print(*sys.modules)"
    line = [sys.executable, "-c", code, "panoramic", panoramic_file, "-o", tmp_path, "--device", "cpu"]
    loaded = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()
    assert {"scipy.ndimage", "pydicom", "SimpleITK", "numpy.f2py"} & {*loaded} == {"scipy.ndimage"}


def test_models_lists_each_card_with_its_terms(capsys):
    assert main(["models"]) == 0
    listing = capsys.readouterr().out
    assert listing.count("Terms:") == 13
    assert "AGPL-3.0" in listing


def test_the_detector_trains_and_exports_without_the_network(tmp_path):
    run_watched("train", "cbct-blocks", "--no-meshes", "--steps", "2", "--workers", "1", "-o", tmp_path / "model")
    card = json.loads((tmp_path / "model/card.json").read_text())
    assert set(card["fitted"]["proportions"]) == set(map(str, teeth.PERMANENT))
