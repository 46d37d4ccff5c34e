"""The volume method: separate the teeth in 3D, then number them together along each arch."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.cbct import arch, charting, zones
from dentalai.cbct.localisation import Localisation
from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.cbct.outlines import closest_pair
from dentalai.cbct.volume.candidates import Candidate
from dentalai.cbct.volume.contents import add_contents
from dentalai.cbct.volume.instances import Instances, separate
from dentalai.charting.numbering import ToothNumber, number_dentition
from dentalai.findings import Reason, Restoration, ScanFindings, SliceBox
from dentalai.imaging.morphology import dilated
from dentalai.models.runtime import Models
from dentalai.models.tasks import FINDING_TEETH
from dentalai.volume import Volume

TASKS = FINDING_TEETH["volume"]

_LEAST_TOOTH_MM3 = 60.0
#: What the field of view leaves of a tooth must be this tall to be reported: more than cusp tips.
_LEAST_CUT_HEIGHT_MM = 7.5
#: A crown this much further from the bite than its neighbours' has not erupted.
_UNERUPTED_MM = 4.5
#: A crown this near to a tooth of the other jaw has erupted.
_BITE_MM = 2.0
#: How steeply the bite may rise toward the back.
_SPEE = 0.1
#: What the field of view leaves of a tooth is a fragment below this volume for each millimetre of its usual width, and
#: may lie on its side only above this length.
_FRAGMENT_MM2, _LYING_MM = 36.0, 15.0
#: A tooth with two pieces of this size, as metal can leave it, scores no more than this.
_PIECE_MM3, _IN_PIECES_SCORE = 25.0, 0.6


def detect(
    scan: Volume, localisation: Localisation, models: Models, findings: ScanFindings, step: Callable[[str], None]
) -> tuple[dict[str, Volume], Mapping[str, ToothMorphometry]]:
    """Add the teeth with their contents, implants and pontics. Returns their maps and the teeth's shapes, by ID."""
    step("Outlining the teeth")
    instances = separate(scan, localisation, models["cbct-outline"])
    step("Numbering the teeth")
    everything = [Candidate.examine(voxels, instances, localisation) for voxels in instances.teeth]
    everything = sorted(
        filter(_is_substantial, everything), key=lambda candidate: (candidate.jaw, arch.bearing(candidate.crown))
    )
    candidates = [candidate for candidate in everything if candidate.kind != "artificial"]
    unerupted = {candidate for candidate in candidates if _is_unerupted(candidate, everything)}
    primary = sum(candidate.kind == "primary" for candidate in candidates)
    germs = sum(candidate.evidence.argmax() not in (0, 15) for candidate in unerupted)
    child = (primary >= 2 and germs >= 2) or primary >= 5 or germs >= 5
    numbers = _numbers(everything, unerupted)

    segments = {}
    for candidate in (candidate for candidate in everything if candidate.kind == "artificial"):
        is_implant = (
            candidate.length_mm > 13 or _depth_from_bite(candidate, everything) > _UNERUPTED_MM or candidate.cut_off
        )
        concept = "implant" if is_implant else "pontic"
        item_id = f"{concept}_{1 + sum(other.concept == concept for other in findings.items)}"
        findings.items.append(Restoration(id=item_id, concept=concept, box=candidate.box(localisation.frame)))
        segments[item_id] = _probability_map(candidate, instances)

    charting.add_teeth(
        findings,
        localisation,
        [numbers[candidate] for candidate in candidates],
        [candidate.jaw for candidate in candidates],
        [candidate.box(localisation.frame) for candidate in candidates],
        [candidate.certainty for candidate in candidates],
        [candidate.cut_off for candidate in candidates],
        child=child,
    )
    for tooth, candidate in zip(findings.teeth, candidates, strict=True):
        tooth.erupted = candidate not in unerupted
        segments[tooth.id] = _probability_map(candidate, instances)
        if tooth.fdi and not tooth.review and _is_fragment(candidate):
            tooth.review.append(Reason("little of it is in view"))
        if _is_in_pieces(segments[tooth.id]):
            tooth.review.append(Reason("its outline is in pieces"))
            tooth.score = min(tooth.score, _IN_PIECES_SCORE)
        segments.update(add_contents(findings, tooth, segments[tooth.id], instances))

    detected = {tooth.id: candidate for tooth, candidate in zip(findings.teeth, candidates, strict=True)}
    _fill_slices(findings, candidates)
    return dict(sorted(segments.items(), key=lambda pair: (teeth.NUMBERS.get(pair[0], 99), pair[0]))), detected


def _is_substantial(candidate: Candidate) -> bool:
    too_short = candidate.cut_off and np.ptp(candidate.points[:, 2]) < _LEAST_CUT_HEIGHT_MM
    least_certainty = 0.3 if candidate.volume_mm3 > 5 * _LEAST_TOOTH_MM3 else 0.5
    return candidate.volume_mm3 >= _LEAST_TOOTH_MM3 and candidate.certainty > least_certainty and not too_short


def _is_in_pieces(outline: Volume) -> bool:
    sizes = np.bincount(ndimage.label(outline.array > 0.5)[0].ravel())[1:]
    return bool((sizes * outline.grid.voxel_mm3 > _PIECE_MM3).sum() > 1)


def _depth_from_bite(candidate: Candidate, candidates: list[Candidate]) -> float:
    """How much further from the bite the body starts than the teeth around it, whether the bite is flat or curved."""
    rootward = arch.rootward(candidate.jaw)
    others = [other for other in candidates if other.jaw == candidate.jaw and other is not candidate]
    nearest = sorted(others, key=lambda other: float(np.linalg.norm(other.crown[:2] - candidate.crown[:2])))[:6]
    if not nearest:
        return 0.0
    starts = np.array([(one.points @ rootward).min() for one in (candidate, *nearest)])
    spee = np.array([_SPEE * max(one.center[1], 0) * rootward[2] for one in (candidate, *nearest)])
    return float(min(own[0] - np.percentile(own[1:], 25) for own in (starts, starts - spee)))


def _is_unerupted(candidate: Candidate, candidates: list[Candidate]) -> bool:
    """A fragment at the edge of the scan has no axis, and its crown may be out of view."""
    if candidate.kind == "primary" or _is_fragment(candidate):
        return False
    if candidate.tilt_deg > 65 and (not candidate.cut_off or candidate.length_mm > _LYING_MM):
        return True
    is_deep = _depth_from_bite(candidate, candidates) > _UNERUPTED_MM
    return is_deep and not _is_stump(candidate) and not _bites(candidate, candidates)


def _bites(candidate: Candidate, candidates: list[Candidate]) -> bool:
    opposite = [other.points[::7] for other in candidates if other.jaw != candidate.jaw]
    if not opposite:
        return False
    own, other = closest_pair(candidate.points[::7], np.vstack(opposite))
    return bool(np.linalg.norm(own - other) < _BITE_MM)


def _is_fragment(candidate: Candidate) -> bool:
    width_mm = teeth.width_mm(teeth.ARCH[candidate.jaw][int(candidate.evidence.argmax())])
    return candidate.cut_off and candidate.volume_mm3 < _FRAGMENT_MM2 * width_mm


def _is_stump(candidate: Candidate) -> bool:
    """A root without its crown is widest where it starts, and small."""
    widths = np.bincount((candidate.along / 2).astype(int))
    return bool(
        widths.argmax() <= 1 and candidate.length_mm < 18 and candidate.volume_mm3 < 2.5 * candidate.length_mm**2
    )


def _numbers(candidates: list[Candidate], unerupted: set[Candidate]) -> dict[Candidate, ToothNumber]:
    numbers: dict[Candidate, ToothNumber] = {}
    for jaw in teeth.JAWS:
        # An implant or pontic holds a place in the row too, which helps to count past it.
        if own := [candidate for candidate in candidates if candidate.jaw == jaw]:
            evidence, crowns = np.array([one.evidence for one in own]), np.array([one.crown[:2] for one in own])
            buried, primary = np.array([(one in unerupted, one.kind == "primary") for one in own]).T
            numbers.update(zip(own, number_dentition(jaw, evidence, crowns, buried, primary), strict=True))
    return numbers


def _probability_map(candidate: Candidate, instances: Instances) -> Volume:
    """A field that passes 0.5 at the body's surface, so that it resamples smoothly."""
    low = np.maximum(candidate.voxels.min(0) - 2, 0)
    region = tuple(map(slice, low.tolist(), np.minimum(candidate.voxels.max(0) + 3, instances.grid.shape).tolist()))
    probability = instances.probability[region]
    mask = np.zeros(probability.shape, bool)
    mask[tuple((candidate.voxels - low).T)] = True
    field = np.where(mask, probability, np.minimum(probability, 0.4) * dilated(mask))
    return Volume(ndimage.gaussian_filter(field, 0.45), instances.grid.crop(region))


def _fill_slices(findings: ScanFindings, candidates: list[Candidate]) -> None:
    origin = findings.frame.origin
    heights = np.array([entry.position for entry in findings.slices]) - origin[2]
    extents = []
    for tooth, candidate in zip(findings.teeth, candidates, strict=True):
        half = candidate.voxel_mm / 2
        starts = np.unique(candidate.voxels[:, 0], return_index=True)[1]
        corners = [
            f.reduceat(candidate.points[:, :2], starts) + pad for f, pad in ((np.minimum, -half), (np.maximum, half))
        ]
        rectangles, z = np.hstack(corners) + np.tile(origin[:2], 2), candidate.points[starts, 2]
        extents.append((candidate.jaw, z[0] - half, z[-1] + half))
        for index in np.flatnonzero((heights >= z[0] - half) & (heights <= z[-1] + half)):
            rectangle = rectangles[np.abs(z - heights[index]).argmin()].tolist()
            findings.slices[index].boxes.append(
                SliceBox(kind="tooth", name=tooth.id, fdi=tooth.fdi, rectangle=rectangle)
            )
    zones.assign(findings, extents)
