"""What holds for every training run."""

import errno
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
import torch

from dentalai.commands import main
from dentalai.datasets.cases import Annotation, Case
from dentalai.errors import DentalAIError
from dentalai.imaging.masks import Mask
from dentalai.models.card import Card
from dentalai.models.tasks import TASKS
from dentalai.training.plan import Plan
from helpers.radiograph_files import write_masks
from helpers.training_runs import losses, trained

TINY = """
like = "intraoral-unet"
classes = ["tooth"]
steps = 150
batch_size = 4
pretrained = false
network = { encoder = "", widths = [16, 16], depths = [1] }
preprocessing = { size = [64, 64] }
"""


@pytest.fixture
def discs(tmp_path):
    """The arguments for a run that takes seconds: bright discs are to be called teeth."""
    rng, (x, y) = np.random.default_rng(0), np.indices((64, 64))
    for number in range(12):
        inside = np.hypot(x - rng.uniform(16, 48), y - rng.uniform(16, 48)) < 12
        pixels = (rng.uniform(0, 60, x.shape) + 150 * inside).astype(np.uint8)
        write_masks(tmp_path / "cases", Case(str(number), pixels, [Annotation("tooth", Mask.of(inside))]), {"tooth": 1})
    (tmp_path / "tiny.toml").write_text(TINY)
    options = ["--cases", tmp_path / "cases", "--label", "1=tooth", "-o", tmp_path / "model", "--workers", "0"]
    return ["train", str(tmp_path / "tiny.toml"), *map(str, options)]


def test_a_killed_run_resumes_where_it_was(discs, tmp_path, capsys):
    with subprocess.Popen([sys.executable, "-m", "dentalai", *discs], stdout=subprocess.PIPE, text=True) as process:
        before = next(line for line in process.stdout if line.startswith("step 30 "))
        process.kill()
    assert not (tmp_path / "model").exists()
    assert main([*discs, "--seed", "99"]) == 1
    assert "another set of cases" in capsys.readouterr().err
    assert main(discs) == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("step")]
    assert before.strip() in lines
    assert [int(line.split()[1]) for line in lines] == list(range(10, 10 * len(lines) + 1, 10))
    first, last = (float(re.search(r"validation (\S+)", line)[1]) for line in (lines[0], lines[-1]))
    assert last < 0.5 * first
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cases", "model", "tiny.toml"]
    assert main(discs) == 1
    assert "already exists" in capsys.readouterr().err


def test_a_full_disk_keeps_the_last_checkpoint(discs, tmp_path, monkeypatch, capsys):
    save = torch.save

    def until_full(state, file):
        if state["step"] > 20:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(state, file)

    monkeypatch.setattr(torch, "save", until_full)
    assert main(discs) == 1
    assert "full" in capsys.readouterr().err
    assert torch.load(tmp_path / "model.checkpoint")["step"] == 20
    assert not list(tmp_path.glob(".partial*"))


def test_a_run_that_stops_improving_stops_and_keeps_its_best_step(discs, tmp_path, capsys):
    (tmp_path / "tiny.toml").write_text(
        f"{TINY}patience = 0.1\nlearning_rate = 0.3\noptimiser = 'adam'\nschedule = 'constant'"
    )
    assert main([*discs, "--steps", "750"]) == 0
    printed = capsys.readouterr().out
    validated = {int(step): float(loss) for step, loss in re.findall(r"step (\d+) of .* validation (\S+)", printed)}
    assert max(validated) < 750
    assert validated[Card.read(tmp_path / "model").training["step"]] == min(validated.values())


@pytest.mark.slow
def test_two_processes_train_one_model_under_torchrun(discs, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    line = [
        *launcher,
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        "-m",
        "dentalai",
        *discs,
        "--steps",
        "60",
    ]
    done = subprocess.run(
        line, capture_output=True, text=True, check=False, env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    )
    assert done.returncode == 0, done.stderr
    validated = [float(loss) for loss in re.findall(r"validation (\d\S+)", done.stdout)]
    assert len(validated) == 15
    assert validated[-1] < 0.7 * validated[0]
    assert Card.read(tmp_path / "model").task == "intraoral"


def test_a_fine_tuned_model_keeps_the_terms_and_the_network_of_the_one_before():
    recipe = Plan(recipe="intraoral-paper", out="", cases="mine", start="intraoral").to_recipe()
    assert (recipe.preset, recipe.folds) == ("light", 5)
    assert "not commercial" in recipe.terms
    with pytest.raises(DentalAIError, match="is for intraoral"):
        Plan(recipe="cbct-zones", out="", start="intraoral").to_recipe()


BUILT_IN = [task.id for task in TASKS.values() if task.type != "segmentation"]
BASELINES = ["cbct-blocks-faster-rcnn", "panoramic-caries-unet", "panoramic-caries-fpn", "intraoral-fpn"]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n == "cbct-zones" else [pytest.mark.slow]) for n in [*BUILT_IN, *BASELINES]]
)
def test_every_task_learns_from_scratch_on_a_users_cases_and_can_be_compared(name, cases_for, tmp_path, capsys):
    task = max((task for task in TASKS if name.startswith(task)), key=len)
    cases, labels = cases_for(task)
    steps = 150 if task == "cbct-orientation" else 45
    card, news = trained(name, tmp_path / "model", cases=cases, labels=labels, steps=steps, folds=0, encoder="none")
    assert np.mean(losses(news)[-3:]) < 0.93 * np.mean(losses(news)[:3])
    assert "real" in card.training["data"]
    rival = [] if TASKS[task].type == "marks" else ["--against", task]
    renames = [f"--label={old}={new}" for old, new in labels.items()]
    assert (
        main(
            [
                "evaluate",
                "--json",
                "--task",
                task,
                "--data",
                str(cases),
                "--model",
                str(tmp_path / "model"),
                *rival,
                *renames,
            ]
        )
        == 0
    )
    measured = json.loads(capsys.readouterr().out)
    assert "too good" in measured["note"]
    assert not rival or measured["against"]["differences"]
