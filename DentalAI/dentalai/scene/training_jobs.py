"""Collecting cases, training, evaluating and running batches, from the scene."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dentalai.batch import TITLES, Batch, BatchSummary
from dentalai.evaluation.tables import tables
from dentalai.evaluation.trial import LABELS_FILE, PAGE_FILE, Trial
from dentalai.scene import installation, nodes, workers
from dentalai.scene.cbct.workspace import scan_workspace
from dentalai.scene.nodes import Node
from dentalai.scene.plots import Plot
from dentalai.scene.radiograph.workspace import radiograph_workspace
from dentalai.scene.result import ResultNode
from dentalai.scene.segmentations import load_segmentation
from dentalai.system.atomic import clear_drafts
from dentalai.system.settings import home
from dentalai.training.plan import Plan, scratch_folder
from dentalai.training.progress import Progress
from dentalai.worker import load_voxels
from dentalai.worker.parent import Job, Steps


@dataclass(frozen=True)
class Evaluation:
    trial: Trial
    #: As in `evaluation.json`.
    content: dict[str, Any]
    #: Table nodes by name, and the ROC's chart node if there is a curve.
    tables: dict[str, Node]
    chart: Node

    @property
    def page(self) -> Path:
        return Path(self.content["folder"], PAGE_FILE)


def results() -> list[ResultNode]:
    return [*scan_workspace().results, *radiograph_workspace().results]


def start_adding(result: ResultNode, data_set: Path | str, same_patient_as: str | None = None) -> Job[str]:
    """Gives the case's name."""
    request = {"action": "add_case", "data_set": str(Path(data_set).absolute()), "same_patient_as": same_patient_as}
    job = workers.quick().start({**request, "calibrated": result.calibrated}, prepare=result.snapshot)
    job.on_cancel = lambda: clear_drafts(Path(data_set))
    return job


def start_check(plan: Plan) -> Job[list[str]]:
    installation.ensure_training()
    return _start_lengthy({"action": "check", "plan": asdict(plan)}, lambda notes: notes)


def start_training(plan: Plan, on_remark: Callable[[str], None] = print) -> Job[Path]:
    """Gives the model's folder. The losses are plotted as they come."""
    installation.ensure_training()
    out, history = Path(plan.out), list[Progress]()
    plot = Plot(f"Training {out.name}", "Step", "Loss")

    def follow(event: dict[str, Any]) -> None:
        if "remark" in event:
            on_remark(event["remark"])
        if "progress" in event:
            history.append(Progress(**event["progress"]))
            plot.draw("training", [(news.step, sum(news.losses.values())) for news in history])
            if validated := [(news.step, news.validation) for news in history if news.validation is not None]:
                plot.draw("validation", validated)

    job = _start_lengthy({"action": "train", "plan": asdict(plan)}, lambda _: out)
    job.on_event, job.on_cancel = follow, lambda: shutil.rmtree(scratch_folder(out), ignore_errors=True)
    return job


def start_evaluation(trial: Trial) -> Job[Evaluation]:
    installation.ensure_training()
    trial = replace(trial, out=trial.out or str(home() / "evaluations" / (trial.task or "cbct")))

    def finish(content: dict[str, Any]) -> Evaluation:
        name = f"{content['model']} evaluation"
        made = {role: nodes.add_table(f"{name} {role}", columns) for role, columns in tables(content).items()}
        plot = Plot(f"{name} ROC", "False positive rate", "True positive rate")
        for label, points in content["roc"].items():
            plot.draw(label, [(0, 0), *(point[1:] for point in points)])
        return Evaluation(trial, content, made, plot.chart)

    job = _start_lengthy({"action": "evaluate", "trial": asdict(trial)}, finish)
    job.on_cancel = lambda: clear_drafts(Path(str(trial.out)).parent)
    return job


def start_opening_case(evaluation: Evaluation, name: str) -> Job[ResultNode]:
    """Its image, its labels as a segmentation, and the result of the model that was measured."""

    def finish(folder: Path, is_scan: bool) -> Steps[ResultNode]:
        workspace: Any = scan_workspace() if is_scan else radiograph_workspace()
        volume = workspace.add_image(folder, name)
        result: ResultNode = yield from workspace.adding(
            folder, volume, np.eye(4) if is_scan else load_voxels(folder)[1]
        )
        labels = load_segmentation(folder / LABELS_FILE, f"{volume.GetName()} labels")
        labels.GetDisplayNode().SetVisibility2DOutline(False)
        result.adopt("labels", labels)
        return result

    return workers.quick().start({"action": "open_case", "trial": asdict(evaluation.trial), "name": name}, finish)


def start_batch(batch: Batch) -> Job[BatchSummary]:
    """The summary also becomes a table node."""
    installation.ensure_runtime()

    def finish(answer: dict[str, Any]) -> BatchSummary:
        summary = BatchSummary(**answer)
        nodes.add_table("Batch summary", {title: [row[i] for row in summary.rows] for i, title in enumerate(TITLES)})
        return summary

    job = _start_lengthy({"action": "batch", "settings": asdict(batch)}, finish)
    job.on_cancel = lambda: clear_drafts(Path(batch.out))
    return job


def _start_lengthy(request: dict[str, Any], finish: Callable[[Any], Any]) -> Job[Any]:
    """Its process ends with it, which frees torch's memory."""

    def end(_: Path, answer: Any) -> Any:
        workers.lengthy().worker.stop()
        return finish(answer)

    return workers.lengthy().start(request, end)
