"""An evaluation's folder: its JSON, its tables and its page."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from dentalai.datasets.cases import Case, ScanCase
from dentalai.datasets.labels import UNTYPED, style_of
from dentalai.evaluation.cases import EvaluationCase
from dentalai.evaluation.evaluator import Evaluator
from dentalai.evaluation.tables import tables
from dentalai.evaluation.trial import EVALUATION_FILE, PAGE_FILE
from dentalai.io import html
from dentalai.io.csv import write_sheet
from dentalai.io.overview.picture import overview_picture
from dentalai.io.overview.radiograph import outlined
from dentalai.radiograph import Radiograph
from dentalai.system.atomic import write_folder

_PICTURED = 5


def worded(figure: Mapping[str, float]) -> str:
    return f"{figure['value']:.3f}" + (f" ({figure['low']:.3f} to {figure['high']:.3f})" if "low" in figure else "")


def write(folder: Path, content: Mapping[str, Any], items: Sequence[EvaluationCase], evaluator: Evaluator) -> Path:
    """If `folder` exists, the new one has a suffix; it is returned."""
    worst = sorted(zip(content["cases"], items, strict=True), key=lambda pair: pair[0]["scores"][0])[:_PICTURED]
    pictured = [(row, _pictures(item.load(), item.kind, evaluator)) for row, item in worst]
    own = tables(content)

    def fill(draft: Path) -> None:
        (draft / EVALUATION_FILE).write_text(json.dumps(content, indent=1), encoding="utf-8")
        for name, columns in own.items():
            write_sheet(draft / f"{name}.csv", columns)
        html.write_page(draft / PAGE_FILE, "evaluation.html", content=content, tables=own, worst=pictured)

    return write_folder(folder, fill)


def _pictures(case: Case | ScanCase, kind: str, evaluator: Evaluator) -> dict[str, Image.Image]:
    found = overview_picture(evaluator.analyse(case, kind))
    if isinstance(case, ScanCase):
        return {"Found": found}
    shown = {*evaluator.card.classes, UNTYPED} if evaluator.type == "lesions" else {*evaluator.card.classes}
    outlines = [
        (style_of(s.label), s.mask, s.label if s.label.isdigit() else "") for s in case.shapes if s.label in shown
    ]
    return {"Labels": outlined(Radiograph.of(case.pixels), outlines), "Found": found}
