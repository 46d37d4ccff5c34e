"""`dentalai evaluate`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from dentalai.cbct.analysis import BY_METHOD, analyse
from dentalai.commands import complain, filled
from dentalai.evaluation import perturbations
from dentalai.evaluation.bootstrap import pooled
from dentalai.evaluation.cbct import against_points
from dentalai.evaluation.evaluate import evaluate, on_card, record
from dentalai.evaluation.trial import Trial
from dentalai.io.scans import read_scan
from dentalai.models.runtime import Models


def run(options: Namespace) -> int:
    content = _on_scan(options) if options.scan else evaluate(filled(Trial, options))
    print(json.dumps({**on_card(content), **{k: content[k] for k in ("against", "folder") if k in content}}, indent=1))
    for line in filter(
        None, [*content.get("notes", []), content.get("verdict"), content.get("seen") and content["note"]]
    ):
        complain(line)
    return 0


def _on_scan(options: Namespace) -> dict[str, Any]:
    scan_path, points_path = map(Path, options.scan)
    models, method, points = (
        Models(options.models, options.device),
        options.method or "volume",
        perturbations.read_points(points_path),
    )
    scores = {
        f"fdi_f1, {name}": against_points(analyse(scan, method=method, models=models), moved)["fdi_f1"]
        for name, scan, moved in perturbations.perturbed(read_scan(scan_path), points)
    }
    on = f"one real scan with {len(points)} reference points"
    content = {"method": method, "on": on, "figures": pooled([scores]), "note": options.note}
    if options.record:
        record([models[task].folder for task in BY_METHOD[method].TASKS], content)
    return content
