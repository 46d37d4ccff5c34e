"""Findings as tables, for the scene, spreadsheets and the report alike."""

from collections.abc import Sequence
from itertools import groupby

from dentalai import teeth
from dentalai.findings import Findings, Tooth
from dentalai.io.csv import Columns
from dentalai.radiograph_findings import Area, Lesion, OutlinedTooth, RadiographFindings


def tables(findings: Findings | RadiographFindings) -> dict[str, Columns]:
    """Each table, by its role."""
    if isinstance(findings, Findings):
        return {"teeth": _scan_teeth(findings), "zones": _zones(findings), "canines": _scan_canines(findings)}
    if findings.kind == "intraoral":
        return {"areas": {"Class": [findings.name(a.id) for a in findings.areas], **_sizes(findings, findings.areas)}}
    rows = findings.teeth
    restored = {"Restorations": [", ".join(r.kind for r in findings.restorations if t.fdi in r.teeth) for t in rows]}
    return {"teeth": _teeth(findings, rows, restored), "caries": _caries(findings), "canines": _canines(findings)}


def _teeth(findings: Findings | RadiographFindings, rows: Sequence[Tooth | OutlinedTooth], own: Columns) -> Columns:
    return {
        f"Tooth ({findings.notation})": [findings.name(tooth.id) for tooth in rows],
        "Name": [teeth.name(tooth.fdi) if tooth.fdi else "" for tooth in rows],
        "Score": [round(tooth.score, 2) for tooth in rows],
        **own,
        "Notes": ["; ".join(tooth.notes(findings.notation)) for tooth in rows],
    }


def _scan_teeth(findings: Findings) -> Columns:
    measures = {"Length (mm)": "length_mm", "Volume (mm3)": "volume_mm3", "Tilt (deg)": "tilt_deg"}
    own: Columns = {
        title: [round(getattr(tooth, name), 1) for tooth in findings.teeth]
        for title, name in measures.items()
        if findings.method == "volume"
    }
    return _teeth(findings, findings.teeth, {**own, "Zones": [", ".join(tooth.zones) for tooth in findings.teeth]})


def _zones(findings: Findings) -> Columns:
    runs = [list(run) for _, run in groupby(findings.slices, lambda entry: entry.zone)]
    return {
        "Zone": [run[0].zone for run in runs],
        "From (mm)": [round(run[0].position, 2) for run in runs],
        "To (mm)": [round(run[-1].position, 2) for run in runs],
        "Slices": [len(run) for run in runs],
    }


def _scan_canines(findings: Findings) -> Columns:
    rows = [(canine, *root) for canine in findings.canines for root in canine.root_distances_mm.items()]
    return {
        f"Canine ({findings.notation})": [findings.label(canine.fdi) for canine, _, _ in rows],
        "Status": [canine.status for canine, _, _ in rows],
        "Position": [canine.position or "unknown" for canine, _, _ in rows],
        f"Root ({findings.notation})": [findings.label(int(fdi)) for _, fdi, _ in rows],
        "Distance (mm)": [round(mm, 1) for _, _, mm in rows],
    }


def _caries(findings: RadiographFindings) -> Columns:
    lesions = findings.caries
    return {
        f"Tooth ({findings.notation})": [findings.label(lesion.fdi) for lesion in lesions],
        "Surface": [lesion.surface or "" for lesion in lesions],
        "Type (model-labelled)": [lesion.type for lesion in lesions],
        **_sizes(findings, lesions),
        "Score": [round(lesion.score, 2) for lesion in lesions],
        "Verdict": [lesion.verdict for lesion in lesions],
    }


def _canines(findings: RadiographFindings) -> Columns:
    canines, unit = findings.canines, "mm" if findings.calibrated else "px"
    return {
        f"Canine ({findings.notation})": [findings.label(canine.fdi) for canine in canines],
        "Status": [canine.status for canine in canines],
        "Gamma (deg)": [round(canine.gamma_deg, 1) for canine in canines],
        "Alpha (deg)": [round(canine.alpha_deg, 1) for canine in canines],
        f"d ({unit})": [round(canine.d_px if canine.d_mm is None else canine.d_mm, 1) for canine in canines],
        "Sector": [str(canine.sector or "") for canine in canines],
        "Position (indication)": [canine.position_indication or "" for canine in canines],
        "Resorption": [canine.resorption for canine in canines],
    }


def _sizes(findings: RadiographFindings, rows: Sequence[Area | Lesion]) -> Columns:
    if findings.calibrated:
        return {"Area (mm2)": [round(row.area_mm2 or 0, 1) for row in rows]}
    return {"Area (px)": [row.area_px for row in rows]}
