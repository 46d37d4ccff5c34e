"""Training and evaluating, on generated cases."""

import json
from dataclasses import replace

import numpy as np

from benchmarks.inputs import ADULT, SEED
from benchmarks.timing import command, process, table
from dentalai.datasets.cases import Annotation, Case
from dentalai.imaging.masks import Mask
from dentalai.models.store import BUNDLED
from dentalai.models.tasks import TASKS
from dentalai.phantom.head import random_head
from dentalai.phantom.intraorals import simulate_periapical
from dentalai.phantom.panoramics import simulate_panoramic
from dentalai.phantom.scans import simulate
from helpers.dicom_files import write_nnunet
from helpers.radiograph_files import patients, write_labelme

# It stops before the export, and prints the seconds of a step and the share of them spent waiting.
TRAINING = """
import json
from dentalai.training.plan import Plan
from dentalai.training.train import train
def report(news):
    if getattr(news, "step", 0) >= int(sys.argv[2]):
        print(json.dumps([news.seconds_left / (news.steps - news.step), news.waiting]))
        raise SystemExit
train(Plan(**json.loads(sys.argv[1])), report)
"""
FEW = {"panoramic": 20, "intraoral": 20, "cbct": 2}


def write_cases(folder, kind, count):
    rng = np.random.default_rng(SEED)
    if kind == "cbct":
        phantom = simulate(SEED, ADULT)
        write_nnunet(folder, {f"scan{number}": phantom for number in range(count)})
        return folder
    if kind == "intraoral":
        phantom = simulate_periapical(rng, random_head(rng, ADULT), 46)
        shapes = [Annotation(name, phantom.masks[name]) for name in ("tooth", "pulp")]
        shapes += [Annotation(str(fdi), mask) for fdi, mask in phantom.teeth.items()]
    else:
        phantom = simulate_panoramic(SEED, ADULT)
        shapes = [Annotation(str(fdi), mask) for fdi, mask in phantom.teeth.items()]
        shapes += [
            replace(s, label="caries", mask=Mask(np.ones((9, 9), bool), s.mask.top + 9, s.mask.left))
            for s in shapes[-4:]
        ]
    for case in patients(Case("", phantom.radiograph.pixels, shapes), count):
        write_labelme(folder, case)
    return folder


def training(folder, _):
    few = {kind: write_cases(folder / kind, kind, count) for kind, count in FEW.items()}
    columns = {"A step": {}, "Waiting for data": {}, "Peak memory": {}, "With ten times the cases": {}}

    def run(task, cases):
        plan = {"recipe": task, "start": task, "cases": str(cases), "folds": 0, "steps": 450}
        steps = (
            390 if task in ("cbct-orientation", "cbct-zones") else 30
        )  # theirs would all be in the phantom's warm-up
        _, peak, lines = process(TRAINING, json.dumps({**plan, "out": str(folder / f"{task}-{cases.name}")}), steps)
        return *json.loads(lines[-1]), peak

    for task in (task for task in TASKS if (BUNDLED / task).exists()):
        kind = TASKS[task].modalities[0]
        step_s, waiting, peak = run(task, few[kind])
        texts = [f"{step_s:.2f} s", f"{waiting:.0%}", f"{peak:.2f} GB"]
        if task in ("panoramic-teeth", "cbct-outline"):
            texts.append(f"{run(task, write_cases(folder / f'many {kind}', kind, 10 * FEW[kind]))[2]:.2f} GB")
        for cells, text in zip(columns.values(), texts, strict=False):
            cells[task] = text
    table(
        "Fine-tuning on 20 radiographs or 2 scans, over the first 30 steps, or 390 for orientation and zones", columns
    )


def evaluation(folder, _):
    cells = {}
    for task in ("panoramic-teeth", "intraoral", "cbct-outline"):
        kind = TASKS[task].modalities[0]
        took, peak = command(
            "evaluate", "--task", task, "--data", write_cases(folder / kind, kind, FEW[kind]), "-o", folder / "out"
        )
        cells[f"{task}, {FEW[kind]} cases"] = f"{took:.0f} s, {peak:.2f} GB"
    table("`dentalai evaluate`, with its page", {"Whole command": cells})
