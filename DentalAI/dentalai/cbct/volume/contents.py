"""What lies within a tooth: its pulp, and any root canal filling, filling or crown."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from dentalai.cbct.volume.instances import Instances
from dentalai.findings import Finding, Restoration, ScanFindings, Tooth, pulp_id
from dentalai.geometry import Box
from dentalai.volume import Volume

#: A restoration is charted where this much of it is this sure, since a false one costs more than a missed one.
_LEAST_MM3 = {"root_canal_filling": 3.0, "filling": 20.0, "crown": 45.0}
_SURE = 0.8
_LEAST_PULP_MM3 = 1.0


def add_contents(findings: ScanFindings, tooth: Tooth, outline: Volume, instances: Instances) -> dict[str, Volume]:
    """Add their findings, and return their probability maps by ID. `outline` is the tooth's, on the same voxels."""
    first = instances.grid.indices(outline.grid.origin).round().astype(int)
    region = tuple(map(slice, first.tolist(), (first + outline.grid.shape).tolist()))
    maps = {name: expit(logits[region]) * (outline.array > 0.3) for name, logits in instances.contents.items()}
    segments = {}
    for concept in _restorations(maps, outline.grid.voxel_mm3):
        own_id = f"{concept}_{1 + sum(other.concept == concept for other in findings.items)}"
        box = Box.bounding(outline.grid.points(np.argwhere(maps[concept] > _SURE)), tooth.box.axes)
        findings.items.append(Restoration(id=own_id, concept=concept, box=box))
        segments[own_id] = Volume(maps[concept], outline.grid)
    if "pulp" in maps and (maps["pulp"] > 0.5).sum() * outline.grid.voxel_mm3 > _LEAST_PULP_MM3:
        findings.items.append(Finding(id=pulp_id(tooth.id), concept="pulp", fdi=tooth.fdi))
        segments[pulp_id(tooth.id)] = Volume(maps["pulp"], outline.grid)
    return {own_id: cropped for own_id, own in segments.items() if (cropped := own.cropped(0.5))}


def _restorations(maps: Mapping[str, np.ndarray], voxel_mm3: float) -> list[str]:
    """What is under a crown cannot be seen."""
    found = [
        name for name, least in _LEAST_MM3.items() if name in maps and (maps[name] > _SURE).sum() * voxel_mm3 > least
    ]
    return [name for name in found if name != "filling" or "crown" not in found]
