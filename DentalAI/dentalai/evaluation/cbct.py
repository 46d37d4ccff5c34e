"""Scoring one CBCT result against a label map of its teeth."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from dentalai import teeth
from dentalai.cbct.zones import zones_between
from dentalai.datasets.samplers.cbct_slices import section_rectangles
from dentalai.evaluation.bootstrap import f1, overlap_ratios
from dentalai.evaluation.matching import CaseScore, Instance, box_of
from dentalai.findings import ScanFindings
from dentalai.findings.result import ScanResult
from dentalai.geometry import Array, Grid, rectangle_iou
from dentalai.imaging.segments import cut_out, label_map, lattice_around
from dentalai.terminology import GROUPS
from dentalai.volume import Volume

_PIXEL_MM, _PIXELS = 0.4, 260


def against_labels(result: ScanResult, labels: Volume) -> CaseScore:
    """`labels` holds FDI numbers. A tooth that was not found counts as 0 in the object inclusion ratios."""
    findings, score = result.findings, CaseScore()
    truth = {fdi: grid.points(np.argwhere(inside)) for fdi, (inside, grid) in cut_out(labels).items()}
    boxes = {tooth.fdi: tooth.box for tooth in findings.teeth}
    included = sum(float(boxes[fdi].contains(points).mean()) for fdi, points in truth.items() if fdi in boxes)
    if findings.method == "volume":
        overlaps = _overlaps(result, labels)[list(truth)]
    else:
        overlaps = np.array(
            [[t.box.contains(points.mean(0)) for t in findings.teeth] for points in truth.values()], float
        )
    overlaps = overlaps.reshape(len(truth), len(findings.teeth))
    found = [Instance(str(tooth.fdi or "unnumbered"), score=tooth.score) for tooth in findings.teeth]
    score.count([Instance(str(fdi)) for fdi in truth], found, overlaps, 0.5)
    same = np.equal.outer(list(truth), [tooth.fdi or 0 for tooth in findings.teeth])
    matched = overlaps[same & (overlaps >= 0.5)]
    score.ratios["fdi_f1"] = f1(len(matched), len(found), len(truth))
    if findings.method == "volume":
        score.ratios.update(overlap_ratios(matched))
    score.ratios["oir"] = (included, len(truth))
    _by_slice(score, findings, labels, truth)
    return score


def _overlaps(result: ScanResult, labels: Volume) -> Array:
    """The IoU of each value of `labels` with each tooth's segment."""
    ids = result.layers(GROUPS[0])[0]
    segments = [result.segments[segment_id] for segment_id in ids]
    found = label_map(segments, lattice_around(segments, labels.grid)).resample(labels.grid, nearest=True).array
    either = (found > 0) | (labels.array > 0)
    table = np.zeros((256, 256))
    np.add.at(table, (labels.array[either], found[either]), 1)
    unions = (table.sum(0) + table.sum(1)[:, None] - table).clip(1)
    return np.asarray((table / unions)[:, [1 + ids.index(tooth.id) for tooth in result.findings.teeth]])


def zone_score(result: ScanResult, labels: Volume) -> CaseScore:
    """With the slices' zones in place of the teeth."""
    ratios, findings = against_labels(result, labels).ratios, result.findings
    truth = {fdi: grid.points(np.argwhere(inside)) for fdi, (inside, grid) in cut_out(labels).items()}
    pairs = zip(_true_zones(findings, truth), (entry.zone for entry in findings.slices), strict=True)
    return CaseScore({"zone_accuracy": ratios["zone_accuracy"], **ratios}, "slices", Counter(pairs))


def _true_zones(findings: ScanFindings, truth: Mapping[int, Array]) -> list[str]:
    levels = {fdi: findings.frame.to_head(points)[:, 2] for fdi, points in truth.items()}
    heights = np.array([entry.position for entry in findings.slices]) - findings.frame.origin[2]
    return zones_between([(teeth.jaw_of(fdi), z.min(), z.max()) for fdi, z in levels.items()], heights)


def _by_slice(score: CaseScore, findings: ScanFindings, labels: Volume, truth: Mapping[int, Array]) -> None:
    """Boxes and zones on the levelled slices that the findings report."""
    frame, zones = findings.frame, _true_zones(findings, truth)
    heights = np.array([entry.position for entry in findings.slices]) - frame.origin[2]
    sureness = {tooth.id: tooth.score for tooth in findings.teeth}
    corner = np.tile(frame.origin[:2] - _PIXEL_MM * _PIXELS / 2, 2)
    correct = reported = true = 0
    included, held, areas = 0.0, np.zeros(256), np.zeros(256)
    for entry, height in zip(findings.slices, heights, strict=True):
        grid = Grid.around(frame.from_head(np.array([0, 0, height])), (1, _PIXELS, _PIXELS), _PIXEL_MM, frame.axes)
        plane = labels.resample(grid, nearest=True).array[0]
        sections = section_rectangles(plane)
        areas += np.bincount(plane.ravel(), minlength=256)
        boxes = [box for box in entry.boxes if box.kind == "tooth"]
        reported, true = reported + len(boxes), true + len(sections)
        score.planes.append(
            (
                [Instance(str(fdi), box_of(rectangle * _PIXEL_MM + corner)) for fdi, rectangle in sections.items()],
                [Instance(str(box.fdi), box_of(box.rectangle), sureness[box.name]) for box in boxes],
            )
        )
        for box in boxes:
            if box.fdi in sections:
                rectangle = (box.rectangle - corner) / _PIXEL_MM
                correct += int(rectangle_iou(rectangle[None], sections[box.fdi][None])[0, 0] >= 0.5)
                pixels = np.argwhere(plane == box.fdi)[:, ::-1] + 0.5
                inside = ((pixels >= rectangle[:2]) & (pixels <= rectangle[2:])).all(1)
                included += float(inside.mean())
                held[box.fdi] += inside.sum()
    shares = [held[fdi] / areas[fdi] for fdi in truth if areas[fdi]]
    right_zones = sum(entry.zone == zone for entry, zone in zip(findings.slices, zones, strict=True))
    score.ratios |= {
        "slice_box_f1": f1(correct, reported, true),
        "slice_oir": (float(sum(shares)), len(shares)),
        "section_oir": (included, true),
        "zone_accuracy": (right_zones, len(zones)),
    }
