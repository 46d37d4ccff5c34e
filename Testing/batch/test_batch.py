"""`dentalai batch`."""

import csv
import os
import shutil
import subprocess
import sys
import threading
import time

import psutil
import pytest
from distributed import LocalCluster
from PIL import Image

from dentalai.batch import Batch
from dentalai.batch.run import run_batch
from dentalai.commands import main
from dentalai.models import store
from dentalai.models.card import Card
from helpers.dicom_files import write_series


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return {row["Input"]: row for row in csv.DictReader(file)}


def stamps(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("[!.]*/findings.json")}


def films(folder, periapical, count):
    folder.mkdir()
    for number in range(count):
        Image.fromarray(periapical.radiograph.pixels).save(folder / f"{number:03}.png")
    return folder


def test_a_mixed_archive_runs_once_and_again_only_where_something_changed(
    home, phantom, panoramic_file, periapical, tmp_path, capsys
):
    archive, out = tmp_path / "archive", tmp_path / "archive/results"
    write_series(phantom.scan, tmp_path / "disc/DICOM/1")
    shutil.make_archive(str(archive / "Jäger 牙"), "zip", tmp_path / "disc")
    for name in ("one", "two"):
        (archive / name).mkdir()
        shutil.copy(panoramic_file, archive / name / "a.png")
    Image.fromarray(periapical.radiograph.pixels).save(archive / "=1+1.tif")
    (archive / "short.png").write_bytes(panoramic_file.read_bytes()[:9000])
    command = ["batch", str(archive), "-o", str(out), "--export", "csv"]
    assert main(command) == 1
    summary = rows(out / "summary.csv")
    assert [(row["Result"], row["Kind"], row["Missing"]) for row in summary.values()] == [
        ("'=1+1", "intraoral", ""),
        ("Jäger 牙", "cbct", "18 28 36 46"),
        ("one-a", "panoramic", "18 28 36"),
        ("two-a", "panoramic", "18 28 36"),
    ]
    assert rows(out / "failures.csv")["short.png"]["Cause"] == "it is damaged or incomplete"
    assert "short.png: it is damaged" in capsys.readouterr().err

    (archive / "short.png").unlink()
    shutil.rmtree(archive / "one")
    before = stamps(out)
    assert main(command) == 0
    assert (stamps(out), rows(out / "summary.csv")["two/a.png"]["Result"]) == (before, "two-a")
    os.utime(archive / "two/a.png", (0, 0))
    assert main(command) == 0
    assert [name for name, stamp in stamps(out).items() if stamp != before[name]] == ["two-a"]
    assert (out / ".replaced/two-a/findings.json").exists()
    store.use_model(store.import_model(store.BUNDLED / "panoramic-caries", "bolder"))
    card = Card.read(folder := store.installed()["bolder"])
    card.thresholds["lesion"] = 0.2
    card.write(folder)
    capsys.readouterr()
    assert main(command) == 0
    assert "2 analysed, 1 done before" in capsys.readouterr().out


def test_a_file_that_crashes_or_hangs_the_decoder_costs_only_itself(periapical, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "def watch(event, details):\n"
        "    if event == 'open' and str(details[0]).endswith('001.png'): os.kill(os.getpid(), 9)\n"
        "    if event == 'open' and str(details[0]).endswith('002.png'): time.sleep(600)\n"
        "sys.addaudithook(watch)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    summary = run_batch(
        Batch(folder=str(films(tmp_path / "in", periapical, 4)), out=str(tmp_path / "out"), timeout_s=12, workers=2)
    )
    assert [row[0] for row in summary.rows] == ["000.png", "003.png"]
    assert summary.failures == [
        ["001.png", "the analysis process ended (exit code -9)"],
        ["002.png", "it was not finished after 12 s"],
    ]


@pytest.mark.parametrize("count", [24, pytest.param(500, marks=pytest.mark.slow)])
def test_a_killed_run_loses_and_repeats_nothing_and_memory_stays_flat(count, panoramic_file, periapical, tmp_path):
    out, folder = tmp_path / "out", films(tmp_path / "in", periapical, count // 2)
    for number in range(count // 2):
        shutil.copy(panoramic_file, folder / f"{number:03}p.png")
    line = [sys.executable, "-m", "dentalai", "batch", folder, "-o", out]
    with psutil.Popen(line) as process:
        while len(stamps(out)) < count // 6:
            time.sleep(0.02)
        for member in [process, *process.children(recursive=True)]:
            member.kill()
    before, memory = stamps(out), {}
    assert len(before) < count
    with psutil.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        while (done := len(stamps(out))) < count - 2:
            memory[done] = sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
            time.sleep(0.1)
        assert f"{count - len(before)} analysed, {len(before)} done before, 0 failed." in process.stdout.read()
    assert before.items() <= stamps(out).items()
    assert len(rows(out / "summary.csv")) == len(list(out.glob("*/"))) == count
    early, late = (max(rss for done, rss in memory.items() if done <= last) for last in (count // 2, count))
    assert late < 1.1 * early


def test_a_cluster_finishes_the_job_although_a_worker_is_killed(periapical, tmp_path):
    out = tmp_path / "out"
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:

        def kill_a_worker():
            while len(stamps(out)) < 3:
                time.sleep(0.01)
            victim = psutil.Process(cluster.workers[0].pid)
            for member in [victim, *victim.children()]:
                member.kill()

        (killer := threading.Thread(target=kill_a_worker, daemon=True)).start()
        command = ["batch", str(films(tmp_path / "in", periapical, 20)), "-o", str(out)]
        assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
    assert not killer.is_alive()
    assert len(rows(out / "summary.csv")) == len(stamps(out)) == 20
    assert not (out / ".replaced").exists()
