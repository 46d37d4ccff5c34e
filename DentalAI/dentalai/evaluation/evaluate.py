"""Measuring a model, and comparing it with another."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dentalai.cbct.analysis import BY_METHOD
from dentalai.datasets.cases import Case, ScanCase
from dentalai.errors import DentalAIError
from dentalai.evaluation import report
from dentalai.evaluation.bootstrap import paired
from dentalai.evaluation.cases import Selection, entries_for, selected
from dentalai.evaluation.evaluator import Evaluator, upright
from dentalai.evaluation.matching import CaseScore
from dentalai.evaluation.summary import by_patient, summarise
from dentalai.evaluation.trial import Trial
from dentalai.findings.result import AnyResult
from dentalai.models.card import Card
from dentalai.models.store import folder_of
from dentalai.models.tasks import task_named
from dentalai.system import atomic
from dentalai.terminology import PANORAMIC

_ON_CARD = ("method", "on", "figures", "seen", "note")
_SURE_P = 0.05


def evaluators(trial: Trial) -> list[Evaluator]:
    """For the model, and for the one that it is compared with."""
    baseline = Card.read(folder_of(trial.against)) if trial.against else None
    task = trial.task or (baseline and baseline.task) or BY_METHOD[trial.method or "volume"].TASKS[-1]
    if baseline and baseline.task != task:
        raise DentalAIError(f"{baseline.name} is for {baseline.task}, so it cannot be compared on {task}")
    is_users_own = task_named(task).type == "segmentation" and not task_named(task).classes
    if trial.data is None and (PANORAMIC in task_named(task).modalities or is_users_own):
        raise DentalAIError(f"{task} is measured on labelled images; give their folder with --data")
    choices = [trial.models, *([[*trial.models, trial.against]] if trial.against else [])]
    method = trial.method or task_named(task).method
    return [Evaluator(task, chosen, trial.device, method=method, guises=trial.guises) for chosen in choices]


def evaluate(trial: Trial, progress: Callable[[float, str], None] = lambda share, text: None) -> dict[str, Any]:
    """Measure a model on labelled images, and return the content of `evaluation.json`.

    `progress` gets the share that is done, and a few words.

        evaluate(Trial(task="panoramic-teeth", data="my-cases", models=["my-model"]))["figures"]["fdi_f1"]
    """
    own, *baselines = everyone = evaluators(trial)
    tasks = [own.task] if trial.task else BY_METHOD[trial.method or task_named(own.task).method].TASKS
    cards = [own.card, *(own.models[task].card for task in tasks), *(baseline.card for baseline in baselines)]
    with atomic.scratch() as scratch:
        progress(0.05, "Reading the cases")
        selection = selected(trial, cards, scratch)
        items, rows = selection.items, []
        for index, item in enumerate(items):
            progress(0.1 + 0.8 * index / len(items), f"Case {index + 1} of {len(items)}")
            case = item.load()
            rows.append([evaluator.score(case, item.kind, by_tooth=selection.by_tooth) for evaluator in everyone])
        scores, patients = list(zip(*rows, strict=True)), [item.patient for item in items]
        seen = sum(bool(item.seen_by) for item in items)
        content = {
            "method": trial.task or trial.method or task_named(own.task).method,
            "model": own.card.name,
            "on": selection.on,
            **summarise(scores[0], patients),
            "seen": seen,
            "note": " ".join(filter(None, [trial.note, _overlap(selection) if seen else ""])),
            "notes": selection.notes,
            "cases": [_case_row(item.name, bool(item.seen_by), row) for item, row in zip(items, rows, strict=True)],
        }
        if baselines:
            differences = paired(by_patient(scores[0], patients), by_patient(scores[1], patients))
            figures = summarise(scores[1], patients)["figures"]
            content["against"] = {"model": baselines[0].card.name, "figures": figures, "differences": differences}
        content["verdict"] = _verdict(content, next(iter(scores[0][0].ratios)))
        if trial.out:
            progress(0.9, "Drawing the worst cases")
            content["folder"] = str(report.write(Path(trial.out), content, items, own))
    if trial.record:
        record([own.models[task].folder for task in tasks], content)
    return content


def case_of(trial: Trial, name: str) -> tuple[Case | ScanCase, AnyResult]:
    """One of the trial's labelled cases, and what its model makes of it."""
    evaluator = evaluators(trial)[0]
    for entry in entries_for(trial, evaluator.card) if trial.data else ():
        if entry.name == name:
            case = upright(entry.load())
            return case, evaluator.analyse(case, entry.kind)
    raise DentalAIError(f"{name} is not a file of the data set")


def on_card(content: Mapping[str, Any]) -> dict[str, Any]:
    return {key: content[key] for key in _ON_CARD if key in content}


def record(models: Iterable[Path], content: Mapping[str, Any]) -> None:
    for folder in models:
        card = Card.read(folder)
        others = [f for f in card.figures if (f["method"], f["on"]) != (content["method"], content["on"])]
        replace(card, figures=[*others, on_card(content)]).write(folder)


def _case_row(name: str, seen: bool, scores: list[CaseScore]) -> dict[str, Any]:
    return {
        "name": name,
        "seen": seen,
        "scores": [round(s.headline, 4) for s in scores],
        "mistakes": scores[0].mistakes,
    }


def _overlap(selection: Selection) -> str:
    seen = [item for item in selection.items if item.seen_by]
    names = " or ".join(sorted({name for item in seen for name in item.seen_by}))
    share = f"{len(seen)} of these {len(selection.items)} cases"
    return f"{names} learned from {share} or from their patients, so the figures are too good."


def _verdict(content: Mapping[str, Any], name: str) -> str:
    if name not in content["figures"]:
        return f"There was nothing to find in {content['on']}, and nothing was reported."
    text = f"{content['model']} has {name} {report.worded(content['figures'][name])} on {content['on']}."
    if not (baseline := content.get("against")) or name not in baseline["differences"]:
        return text
    difference = baseline["differences"][name]
    sure = difference.get("p", 1) < _SURE_P
    judgement = (
        f"is {'better' if difference['value'] > 0 else 'worse'} than" if sure else "is not clearly different from"
    )
    p = f", p = {difference['p']:.3f}" if "p" in difference else ", on one patient"
    return f"{text} It {judgement} {baseline['model']}, which has {baseline['figures'][name]['value']:.3f}{p}."
