"""`dentalai evaluate`."""

import json
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dentalai.cbct.analysis import analyse
from dentalai.commands import aligned, complain, filled
from dentalai.evaluation import perturbations
from dentalai.evaluation.bootstrap import pooled, summed
from dentalai.evaluation.evaluate import evaluate, on_card, record
from dentalai.evaluation.landmarks import against_landmarks, in_small_field, read_landmarks
from dentalai.evaluation.report import worded
from dentalai.evaluation.trial import Trial
from dentalai.io.scans import read_scan
from dentalai.models.runtime import Models
from dentalai.models.tasks import USED_BY


def run(options: Namespace) -> int:
    content = _on_scan(options) if options.scan else evaluate(filled(Trial, options))
    if options.json:
        print(
            json.dumps({**on_card(content), **{k: content[k] for k in ("against", "folder") if k in content}}, indent=1)
        )
    else:
        print(
            f"{content['method']} on {content['on']}",
            *_table(content),
            *filter(None, [content.get("folder")]),
            sep="\n  ",
        )
    for line in filter(
        None, [*content.get("notes", []), content.get("verdict"), content.get("seen") and content["note"]]
    ):
        complain(line)
    return 0


def _table(content: Mapping[str, Any]) -> list[str]:
    """Without the averages over classes, which the page and the JSON have."""
    against = content.get("against", {})
    rows = [("Figure", "Value (95 % interval)", against.get("model", ""))]
    for name, figure in content["figures"].items():
        if not name.endswith(("_micro", "_macro", "_weighted")):
            other = against.get("figures", {}).get(name)
            rows.append((name, worded(figure), worded(other) if other else ""))
    return aligned(rows)


def _on_scan(options: Namespace) -> dict[str, Any]:
    scan_path, points_path = map(Path, options.scan)
    models, method = Models(options.models, options.device), options.method or "volume"
    scan, points, scores = read_scan(scan_path), read_landmarks(points_path), {}
    for guise, altered, moved in perturbations.perturbed(scan, points):
        ratios = against_landmarks(analyse(altered, method=method, models=models), moved)
        scores.update({f"{name}, {guise}": ratio for name, ratio in ratios.items()})
    if method == "volume":
        fields = (analyse(field, models=models) for field in perturbations.small_fields(scan, points, options.seed))
        scores.update(summed([in_small_field(result, points) for result in fields]))
    on = f"one real scan with {sum(map(len, points.values()))} reference points"
    content = {"method": method, "on": on, "figures": pooled([scores]), "note": options.note}
    if options.record:
        record([models[task].folder for task in USED_BY[method]], content)
    return content
