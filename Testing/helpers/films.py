"""Intraoral results that are drawn, so that the rules can be tested without a model."""

import numpy as np

from dentalai import teeth
from dentalai.findings import Finding, Tooth
from dentalai.findings.result import Result
from dentalai.imaging.masks import Mask
from dentalai.periapical import numbering, rules
from dentalai.periapical.films import Film
from dentalai.radiograph import Radiograph
from dentalai.radiographs.preparation import new_findings

PIXEL_MM = 0.1
CROWN_MM, ROOT_MM = 7.0, 12.0
SHAPE = (440, 520)


def width_mm(fdi):
    return 8.6 if teeth.type_of(fdi) == "primary molar" else teeth.width_mm(teeth.successor(fdi))


def drawn_film(*rows, level_mm=2.0, turns=0, mirrored=False, calibrated=True, absent=()):
    """Each row has FDI numbers as they stand from the image's left. Returns the result and each tooth's true number."""
    y, x = (np.indices(SHAPE) + 0.5) * PIXEL_MM
    planes = {"bone": np.zeros(SHAPE, bool), "anatomical_crown": np.zeros(SHAPE, bool)}
    found, numbers = [], []
    for row in rows:
        down = 1 if teeth.jaw_of(row[0]) == "lower" else -1
        depth, left = (y - 22) * down - 0.5, 2.0
        planes["bone"] |= depth > CROWN_MM + level_mm
        for fdi in row:
            width = width_mm(fdi)
            half = np.where(depth < CROWN_MM, width / 2 - 0.05, 0.33 * width)
            inside = (np.abs(x - left - width / 2) < half) & (depth > 0) & (depth < CROWN_MM + ROOT_MM)
            left += width
            if fdi not in absent:
                tooth = Tooth(id=f"unnumbered_{len(found) + 1}", jaw=teeth.jaw_of(fdi), primary=teeth.is_primary(fdi))
                tooth.type, rootward = teeth.type_of(fdi), 1j * down * (-1j) ** turns
                tooth.rootward = [rootward.real * (-1 if mirrored else 1), rootward.imag]
                tooth.type_scores = [0.94 if own == tooth.type else 0.01 for own in teeth.TYPES]
                found.append(tooth)
                numbers.append(fdi)
                planes[tooth.id] = inside
                planes["bone"] &= ~inside
                planes["anatomical_crown"] |= inside & (depth < CROWN_MM)
    planes = {name: np.rot90(own, turns)[:, :: -1 if mirrored else 1] for name, own in planes.items()}
    image = Radiograph.of(planes["bone"].astype(np.uint8), PIXEL_MM, calibrated=calibrated)
    findings = new_findings("intraoral", image)
    findings.images, findings.teeth = [[0, 0, *findings.size]], found
    findings.items = [Finding(id=name, concept=name) for name in ("bone", "anatomical_crown")]
    masks = {name: Mask.of(own) for name, own in planes.items()}
    rules.apply_rules(findings, masks)
    numbering.orient_by_types(Film.all_of(findings)[0])
    rules.apply_rules(findings, masks)
    return Result(findings, image, masks), dict(zip(found, numbers, strict=True))


def after(result, renamed, **added):
    """The result once its teeth have those new IDs, and it has those further outlines."""
    masks = {renamed.get(old, old): mask for old, mask in result.masks.items()} | added
    result.findings.items += [Finding(id=name, concept=name) for name in added if not result.findings.get(name)]
    rules.apply_rules(result.findings, masks)
    return Result(result.findings, result.image, masks)


def box(x0, y0, x1, y1):
    """From millimetres."""
    left, top, right, bottom = (round(value / PIXEL_MM) for value in (x0, y0, x1, y1))
    return Mask(np.ones((bottom - top, right - left), bool), top, left)
