"""Nothing is overwritten, left behind, cut short or passed over in silence."""

import io
import json
import os
import shutil
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from PIL import Image

from dentalai.batch import Batch
from dentalai.batch.run import run_batch
from dentalai.commands import main
from dentalai.errors import DentalAIError
from dentalai.io.discovery.search import find_images
from dentalai.models import store
from dentalai.models.runtime import Models
from dentalai.system import atomic
from dentalai.worker.parent import Job, Worker
from helpers.radiograph_files import write_dicom


def film(path, periapical, turns=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rot90(periapical.radiograph.pixels, turns)).save(path)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_rerun_and_a_second_archive_leave_earlier_work_where_it_is(periapical, tmp_path):
    out = tmp_path / "out"
    for name in ("corrected", "plain"):
        film(tmp_path / f"first/{name}.png", periapical)
    out.mkdir()
    (out / "summary.csv").write_text("my own list")
    summary = run_batch(Batch(folder=str(tmp_path / "first"), out=str(out)))
    assert ((out / "summary.csv").read_text(), summary.summary) == ("my own list", str(out / "summary-2.csv"))
    assert "summary.csv" in summary.notes[0]

    with (out / "corrected/segments.seg.nrrd").open("ab") as file:
        file.write(b"\0")
    corrected = contents(out / "corrected")
    summary = run_batch(Batch(folder=str(tmp_path / "first"), out=str(out), formats=["csv"]))
    assert [row[1] for row in summary.rows] == ["corrected-2", "plain"]
    assert summary.notes[0].startswith("corrected may hold your corrections")
    assert (contents(out / "corrected"), summary.summary) == (corrected, str(out / "summary-2.csv"))

    plain, status = contents(out / "plain"), (tmp_path / "first/plain.png").stat()
    os.utime(film(tmp_path / "second/plain.png", periapical, 2), ns=(status.st_atime_ns, status.st_mtime_ns))
    summary = run_batch(Batch(folder=str(tmp_path / "second"), out=str(out), formats=["csv"]))
    assert (summary.rows[0][1], contents(out / "plain")) == ("second-plain", plain)


def test_every_file_of_a_batch_is_analysed_or_listed(periapical, tmp_path):
    archive, inner = film(tmp_path / "in/a.png", periapical).parent, io.BytesIO()
    with zipfile.ZipFile(inner, "w") as packed:
        packed.write(archive / "a.png", "b.png")
    with zipfile.ZipFile(archive / "outer.zip", "w") as packed:
        packed.writestr("inner.zip", inner.getvalue())
        packed.writestr("Viewer.exe", b"MZ")
    (archive / "scan.vol").write_bytes(b"a vendor's own")
    film(archive / ".old/c.png", periapical)
    (archive / "linked").symlink_to(film(tmp_path / "elsewhere/d.png", periapical).parent)
    summary = run_batch(Batch(folder=str(archive), out=str(tmp_path / "out")))
    assert [row[0] for row in summary.rows] == ["a.png"]
    assert [name for name, cause in summary.failures if "unpack it first" in cause] == ["outer.zip/inner.zip"]
    assert [name for name, _ in summary.passed_over] == [".old", "linked", "outer.zip/Viewer.exe", "scan.vol"]
    assert "scan.vol" in (tmp_path / "out/passed-over.csv").read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("kept_bytes", [132, 400])
def test_a_zero_filled_dicom_file_is_named_without_being_read_through(kept_bytes, tmp_path):
    path = write_dicom(tmp_path / "IM1", np.ones((80, 80), np.uint16))
    path.write_bytes(path.read_bytes()[:kept_bytes])
    os.truncate(path, 4_000_000_000)  # it is sparse, and would take an hour to parse
    assert [one.problem for one in find_images(tmp_path)] == ["it is damaged or incomplete"]


def test_a_cancelled_job_leaves_no_file_of_its_zip(periapical, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.write(film(tmp_path / "slow.png", periapical), "slow.png")
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, time\n"
        "sys.addaudithook(lambda event, details: event == 'open' and str(details[0]).endswith('slow.png')"
        " and details[1] == 'r' and time.sleep(600))\n"
    )
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    job = Job(Worker(), {"action": "open_radiograph", "paths": [str(tmp_path / "a.zip")], "choice": None}, print)
    while not list(temporary.rglob("slow.png")):
        job.poll()
        time.sleep(0.02)
    job.cancel()
    assert list(temporary.iterdir()) == []


def test_a_killed_writers_draft_is_removed_and_a_living_ones_is_not(tmp_path):
    code = (
        "import sys, pathlib; from dentalai.system.atomic import new_folder\n"
        "with new_folder(pathlib.Path(sys.argv[1], 'slow')): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        atomic.write_folder(tmp_path / "a", print)
        assert len(list(tmp_path.glob(".partial-*/"))) == 1
        writer.kill()
    atomic.write_folder(tmp_path / "b", print)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_two_writers_of_one_name_both_succeed(tmp_path):
    def overtaken(draft):
        (draft / "slow").touch()
        atomic.write_folder(tmp_path / "a", lambda other: (other / "quick").touch())

    assert atomic.write_folder(tmp_path / "a", overtaken).name == "a-2"
    assert [path.name for path in sorted(tmp_path.glob("*/*"))] == ["quick", "slow"]


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii.gz"])
@pytest.mark.parametrize("room_bytes", [100, 1500, 4000])
def test_a_file_that_the_disk_cuts_short_is_an_error(name, room_bytes, tmp_path):
    code = """
import resource, signal, sys, pathlib, numpy, SimpleITK
from dentalai.io.itk_files import write_image
image = SimpleITK.GetImageFromArray(numpy.random.default_rng(0).integers(0, 255, (16, 16, 16), numpy.uint8))
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
try:
    write_image(image, pathlib.Path(sys.argv[1]))
except OSError as error:
    print(error)
"""
    line = [sys.executable, "-B", "-c", code, tmp_path / name, str(room_bytes)]
    assert "is the disk full?" in subprocess.run(line, capture_output=True, text=True, check=True).stdout


def test_a_chosen_model_that_is_gone_stops_detect_until_the_user_lets_it_go(home):
    store.use_model(store.import_model(store.BUNDLED / "cbct-zones", "mine"))
    (store.installed()["mine"] / "card.json").unlink()
    with pytest.raises(DentalAIError, match="mine, which was chosen for cbct-zones, is missing"):
        Models()
    assert main(["models"]) == main(["models", "unuse", "mine"]) == 0
    assert Models()["cbct-zones"].card.name == "cbct-zones"


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ({"notation": "palmer", "models": []}, 0, "Teeth (Palmer)"),
        ({"notation": "ISO"}, 1, "settings.json: there is no notation 'ISO'"),
        ({"models": ["mine"]}, 1, "settings.json: models must give a name"),
    ],
)
def test_settings_as_a_user_edits_them_work_or_are_named(settings, status, words, home, panoramic_file, capsys):
    home.mkdir()
    (home / "settings.json").write_text(json.dumps(settings))
    assert main(["panoramic", str(shutil.copy(panoramic_file, home)), "-o", str(home / "out")]) == status
    assert words in "".join(capsys.readouterr())
