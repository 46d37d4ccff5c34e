"""Slicer markups: a scan's boxes, canals and measurements, or a panoramic's numbers and lines."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np

from dentalai import teeth
from dentalai.findings import ScanFindings
from dentalai.findings.result import AnyResult, RadiographResult
from dentalai.geometry import Array
from dentalai.io.exports import Exports
from dentalai.radiograph import to_space

_SCHEMA = "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"


def write(folder: Path, result: AnyResult, _: Exports) -> None:
    findings = result.findings
    markups = (
        chain(_boxes(findings), _courses(findings))
        if isinstance(findings, ScanFindings)
        else _flat(cast(RadiographResult, result))
    )
    content = {"@schema": _SCHEMA, "markups": [{**markup, "coordinateSystem": "LPS"} for markup in markups]}
    (folder / "markups.mrk.json").write_text(json.dumps(content, indent=1), encoding="utf-8")


def _markup(kind: str, name: str, points: list[tuple[str, Array]]) -> dict[str, Any]:
    placed = [{"label": label, "position": point.tolist(), "positionStatus": "defined"} for label, point in points]
    return {"type": kind, "name": name, "controlPoints": placed}


def _boxes(findings: ScanFindings) -> Iterator[dict[str, Any]]:
    for tooth in findings.teeth:
        name, box = f"{findings.name(tooth.id)} ({findings.notation})", tooth.box
        yield {
            **_markup("ROI", name, [(name, box.center)]),
            "roiType": "Box",
            "center": box.center.tolist(),
            "orientation": box.axes.T.ravel().tolist(),
            "size": box.size.tolist(),
            "display": {"selectedColor": teeth.colour(tooth.fdi), "fillVisibility": False, "handlesInteractive": False},
        }


def _courses(findings: ScanFindings) -> Iterator[dict[str, Any]]:
    for canal in findings.canals:
        labels = [canal.back_end, *("" if seen else "bridged" for seen in canal.seen[1:-1]), canal.front_end]
        yield _markup("Curve", canal.definition.name, list(zip(labels, np.array(canal.points), strict=True)))
    for finding, one in findings.lines.values():
        name = findings.line_name(finding, one) + (" (unsure)" if one.doubt else "")
        yield _markup("Line", name, [("", end) for end in np.array(one.line)])


def _flat(result: RadiographResult) -> Iterator[dict[str, Any]]:
    findings, grid = result.findings, result.image.grid
    middles = [(findings.name(t.id), to_space(grid, result.masks[t.id].points.mean(0))) for t in findings.teeth]
    yield _markup("Fiducial", f"Teeth ({findings.notation})", middles)
    for name, line in findings.lines.values():
        yield _markup("Line", name, [("", end) for end in to_space(grid, line)])
