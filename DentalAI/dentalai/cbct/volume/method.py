"""The volume method: separate the teeth in 3D, then number them together along each arch."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.cbct import arch, charting, zones
from dentalai.cbct.canines import assess_canines
from dentalai.cbct.localisation import Survey
from dentalai.cbct.volume.candidates import Body
from dentalai.cbct.volume.instances import Separation, separate
from dentalai.charting.numbering import Number, number_jaw
from dentalai.findings import Artificial, Findings, SliceBox
from dentalai.imaging.segments import Segment
from dentalai.models.runtime import Models
from dentalai.volume import Volume

TASKS = ("cbct-survey", "cbct-orientation", "cbct-outline")

_LEAST_TOOTH_MM3 = 60.0
#: What the field of view leaves of a tooth must be this tall to be reported: more than cusp tips.
_LEAST_CUT_HEIGHT_MM = 7.5
#: A crown this much further from the bite than its neighbours' has not erupted.
_BURIED_MM = 4.5


def detect(
    scan: Volume, survey: Survey, models: Models, findings: Findings, step: Callable[[str], None]
) -> list[Segment]:
    step("Outlining the teeth")
    separation = separate(scan, survey, models["cbct-outline"])
    step("Numbering the teeth")
    everything = [Body.examine(voxels, separation, survey) for voxels in separation.teeth]
    everything = sorted(filter(_is_substantial, everything), key=lambda body: (body.jaw, arch.bearing(body.crown)))
    bodies = [body for body in everything if body.kind != "artificial"]
    buried = {body for body in bodies if _is_buried(body, everything)}
    child = charting.looks_like_a_child(survey) or sum(body.evidence.argmax() not in (0, 15) for body in buried) >= 5
    numbers = _numbers(everything, buried)

    segments = []
    for body in (body for body in everything if body.kind == "artificial"):
        is_implant = body.length_mm > 13 or _depth_from_bite(body, everything) > _BURIED_MM or body.cut_off
        item = Artificial(id="", kind="implant" if is_implant else "pontic", box=body.box(survey.frame))
        item.id = f"{item.kind}_{1 + sum(other.kind == item.kind for other in findings.artificial)}"
        findings.artificial.append(item)
        segments.append(Segment(item.id, None, _membership(body, separation)))

    charting.add_teeth(
        findings,
        survey,
        [numbers[body] for body in bodies],
        [body.jaw for body in bodies],
        [body.box(survey.frame) for body in bodies],
        [body.certainty for body in bodies],
        [body.cut_off for body in bodies],
        child=child,
    )
    for tooth, body in zip(findings.teeth, bodies, strict=True):
        tooth.erupted = body not in buried
        body.measure(tooth)
        if body.kind == "primary":
            tooth.review = ["primary tooth"]
        segments.append(Segment(tooth.id, tooth.fdi, _membership(body, separation)))

    findings.canines = assess_canines(dict(zip(findings.teeth, bodies, strict=True)), child=child)
    _fill_slices(findings, bodies)
    return sorted(segments, key=lambda segment: (segment.fdi or 99, segment.id))


def _is_substantial(body: Body) -> bool:
    too_short = body.cut_off and np.ptp(body.points[:, 2]) < _LEAST_CUT_HEIGHT_MM
    least_certainty = 0.3 if body.volume_mm3 > 5 * _LEAST_TOOTH_MM3 else 0.5
    return body.volume_mm3 >= _LEAST_TOOTH_MM3 and body.certainty > least_certainty and not too_short


def _depth_from_bite(body: Body, bodies: list[Body]) -> float:
    """How much further from the bite the body starts than the teeth around it."""
    rootward = arch.rootward(body.jaw)

    def start(other: Body) -> float:
        spee = 0.1 * max(other.center[1], 0) * rootward[2]  # the bite curves upward at the back
        return float((other.points @ rootward).min() - spee)

    others = [other for other in bodies if other.jaw == body.jaw and other is not body]
    nearest = sorted(others, key=lambda other: float(np.linalg.norm(other.crown[:2] - body.crown[:2])))[:6]
    return start(body) - float(np.percentile([start(other) for other in nearest], 25)) if nearest else 0.0


def _is_buried(body: Body, bodies: list[Body]) -> bool:
    if body.kind == "primary" or body.tilt_deg > 65:
        return body.kind != "primary"
    return _depth_from_bite(body, bodies) > _BURIED_MM and not _is_stump(body)


def _is_stump(body: Body) -> bool:
    """A root without its crown is widest where it starts, and small."""
    widths = np.bincount((body.along / 2).astype(int))
    return bool(widths.argmax() <= 1 and body.length_mm < 18 and body.volume_mm3 < 2.5 * body.length_mm**2)


def _numbers(bodies: list[Body], buried: set[Body]) -> dict[Body, Number]:
    numbers = {body: Number(None, 1.0) for body in bodies}
    for jaw in teeth.JAWS:
        # An implant or pontic holds a place in the row too, which helps to count past it.
        if own := [body for body in bodies if body.jaw == jaw and body.kind != "primary"]:
            evidence, crowns = np.array([body.evidence for body in own]), np.array([body.crown[:2] for body in own])
            numbers.update(
                zip(own, number_jaw(jaw, evidence, crowns, np.array([b in buried for b in own])), strict=True)
            )
    return numbers


def _membership(body: Body, separation: Separation) -> Volume:
    """A field that passes 0.5 at the body's surface, so that it resamples smoothly."""
    low = np.maximum(body.voxels.min(0) - 2, 0)
    region = tuple(map(slice, low.tolist(), np.minimum(body.voxels.max(0) + 3, separation.grid.shape).tolist()))
    probability = separation.probability[region]
    mask = np.zeros(probability.shape, bool)
    mask[tuple((body.voxels - low).T)] = True
    field = np.where(mask, probability, np.minimum(probability, 0.4) * ndimage.binary_dilation(mask))
    return Volume(ndimage.gaussian_filter(field, 0.45), separation.grid.crop(region))


def _fill_slices(findings: Findings, bodies: list[Body]) -> None:
    origin = findings.frame.origin
    heights = np.array([entry.position for entry in findings.slices]) - origin[2]
    extents = []
    for tooth, body in zip(findings.teeth, bodies, strict=True):
        half = body.voxel_mm / 2
        starts = np.unique(body.voxels[:, 0], return_index=True)[1]
        corners = [f.reduceat(body.points[:, :2], starts) + pad for f, pad in ((np.minimum, -half), (np.maximum, half))]
        rectangles, z = np.hstack(corners) + np.tile(origin[:2], 2), body.points[starts, 2]
        extents.append((body.jaw, z[0] - half, z[-1] + half))
        for index in np.flatnonzero((heights >= z[0] - half) & (heights <= z[-1] + half)):
            rectangle = rectangles[np.abs(z - heights[index]).argmin()].tolist()
            findings.slices[index].boxes.append(
                SliceBox(kind="tooth", name=tooth.id, fdi=tooth.fdi, rectangle=rectangle)
            )
    zones.assign(findings, extents)
