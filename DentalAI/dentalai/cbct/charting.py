"""What both methods do with their numbers: hold back the unsafe ones, and account for those not given."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dentalai import teeth
from dentalai.cbct import arch, channels
from dentalai.cbct.localisation import Localisation, kind_shares, place_evidence
from dentalai.charting.numbering import ToothNumber
from dentalai.findings import Reason, ScanFindings, Tooth, tooth_ids
from dentalai.geometry import Array, Box, unit
from dentalai.imaging.tubes import lengths_along

#: Below these confidences a number is marked for review, and is not given.
REVIEW_BELOW = 0.9
UNNUMBERED_BELOW = 0.6
# Below this certainty the two networks disagree on whether it is a tooth at all.
_DOUBTFUL_TOOTH_BELOW = 0.6
# About two primary teeth, so that one that an adult has kept does not make a child.
_CHILD_PRIMARY_MM3 = 450
# Voxels that are this surely tooth, and fill a third of an incisor, show that a place is not empty.
_SURELY_TOOTH, _UNEXPLAINED_MM3 = 0.8, 100

# The median length of a mouth's teeth is 19 to 26 mm, and its last molars stand 50 to 65 mm apart.
_SHORTEST_MM, _LONGEST_MM, _LEAST_TEETH_FOR_SIZE = 16.8, 29.5, 4
_NARROWEST_ARCH_MM, _WIDEST_ARCH_MM = 46.0, 75.0

#: A gap has closed if its teeth stand this much nearer than they would with the absent ones between them.
_CLOSED_BY_MM = 3.5

_DOUBTS_OF_NUMBER = ("may be {teeth} instead", "doubtful number")

WRONG_SPACING = (
    "The teeth measure about {:.0f} mm, where real ones are 19 to 26 mm long. The voxel size in the file's header is "
    "probably wrong, so no tooth is numbered and no size is right. Correct the scan's spacing and detect again."
)
TINY_JAWS = (
    "The jaws are far smaller than real ones. The voxel size in the file's header is probably wrong, so nothing is "
    "outlined. Correct the scan's spacing and detect again."
)
NO_TEETH = "No teeth were found in this scan."
WRONG_ORIENTATION = (
    "The anatomy contradicts the orientation in the file's header, so left and right are unknown and no tooth is "
    "numbered. Correct the scan's orientation and detect again."
)
DOUBTFUL_ORIENTATION = (
    "The anatomy does not seem to match the orientation in the file's header. If the header is wrong, so are "
    "the numbers: check which side and jaw is which."
)
UNKNOWN_SIDES = (
    "The anatomy does not seem to match the orientation in the file's header, so the jaws, canals and sinuses are "
    "not outlined. Correct the scan's orientation and detect again."
)
MIXED_DENTITION = "This looks like a child's mixed dentition. Check every number."


def looks_like_a_child(localisation: Localisation) -> bool:
    primary_mm3 = (
        kind_shares(localisation.at(localisation.found))["primary"]
        * len(localisation.points)
        * localisation.cells.voxel_mm3
    )
    return primary_mm3 > _CHILD_PRIMARY_MM3


def add_teeth(
    findings: ScanFindings,
    localisation: Localisation,
    numbers: Sequence[ToothNumber],
    jaws: Sequence[teeth.Jaw],
    boxes: Sequence[Box],
    certainties: Sequence[float],
    cut_offs: Sequence[bool],
    *,
    child: bool,
) -> bool:
    """Add a tooth for each number, in their order, and note the numbers that those left without one may have.

    Returns whether the header is so wrong that no number is given.
    """
    whole = [box for box, cut_off in zip(boxes, cut_offs, strict=True) if not cut_off]
    if length_mm := _impossible_length_mm(whole, localisation, child=child):
        findings.warnings.append(WRONG_SPACING.format(length_mm))
    unsafe = localisation.contradicts_header or bool(length_mm)
    given = [None if unsafe or number.confidence < UNNUMBERED_BELOW else number.fdi for number in numbers]
    doubtful: set[int] = set(teeth.PERMANENT) if unsafe else set()
    for name, fdi, number, jaw, box, certainty in zip(
        tooth_ids(given), given, numbers, jaws, boxes, certainties, strict=True
    ):
        tooth = Tooth(id=name, fdi=fdi, jaw=jaw, box=box, score=certainty * (number.confidence if fdi else 1))
        if fdi is None and not unsafe:
            doubtful.update(number.candidates)
            tooth.review.append(
                Reason("may be {teeth}", number.candidates)
                if number.candidates
                else Reason("fits no place in the arch")
            )
        elif fdi and number.confidence < REVIEW_BELOW:
            others = [other for other in number.candidates if other != fdi]
            tooth.review.append(Reason("may be {teeth} instead", others) if others else Reason("doubtful number"))
        if certainty < _DOUBTFUL_TOOTH_BELOW:
            tooth.review.append(Reason("may not be a tooth"))
        if fdi and localisation.doubts_header:
            tooth.review.append(Reason("doubtful orientation"))
        if fdi and child:
            tooth.review.append(Reason("mixed dentition"))
        findings.teeth.append(tooth)
    for tooth, cut_off in zip(findings.teeth, cut_offs, strict=True):
        tooth.cut_off = cut_off
    findings.mixed_dentition, findings.undetermined = child and not length_mm, sorted(doubtful)
    return unsafe


def _impossible_length_mm(boxes: Sequence[Box], localisation: Localisation, *, child: bool) -> float | None:
    """The median length of whole teeth, if only a wrong voxel size can explain it."""
    if len(boxes) < _LEAST_TEETH_FOR_SIZE:
        return None
    length_mm = float(np.median([box.size[2] for box in boxes]))
    plan = localisation.frame.to_head(np.array([box.center for box in boxes]))[:, :2]
    width_mm = np.linalg.norm(plan[:, None] - plan, axis=2).max()
    # Stumps and a child's teeth are short too, but they stand in an arch of the usual width.
    too_small = length_mm < _SHORTEST_MM and width_mm < _NARROWEST_ARCH_MM and not child
    too_large = length_mm > _LONGEST_MM or (length_mm > 0.9 * _LONGEST_MM and width_mm > _WIDEST_ARCH_MM)
    return length_mm if too_small or too_large else None


def conclude(findings: ScanFindings, localisation: Localisation | None) -> None:
    """Add the warnings, and list every number that no tooth has as missing, outside the scan or undetermined."""
    if not findings.teeth:
        findings.warnings.append(NO_TEETH)
    if localisation is None or not (findings.teeth or findings.artificial):
        findings.undetermined = list(teeth.PERMANENT)
        return
    if localisation.contradicts_header or localisation.doubts_header:
        findings.warnings.append(WRONG_ORIENTATION if localisation.contradicts_header else DOUBTFUL_ORIENTATION)
    if findings.mixed_dentition:
        findings.warnings.append(MIXED_DENTITION)
    for jaw in teeth.JAWS:
        _doubt_closed_gaps(findings, localisation, jaw)
    free = set(teeth.PERMANENT) - {tooth.fdi for tooth in findings.teeth}
    findings.undetermined = sorted(free & {*findings.undetermined, *_unexplained(findings, localisation)})
    for fdi in sorted(free - set(findings.undetermined)):
        if not _is_in_view(findings, localisation, fdi):
            findings.outside_scan.append(fdi)
        else:
            (findings.missing if _is_surely_empty(findings, fdi) else findings.undetermined).append(fdi)
    findings.undetermined.sort()


def _doubt_closed_gaps(findings: ScanFindings, localisation: Localisation, jaw: teeth.Jaw) -> None:
    """Where a number is skipped with no room for its tooth, only counting along the whole arch can bear that out."""
    row = teeth.ARCH[jaw]
    standing = [tooth for tooth in map(findings.tooth, row) if tooth]
    widths = np.array([teeth.width_mm(fdi) for fdi in row])
    middles = dict(zip(row, np.cumsum(widths) - widths / 2, strict=True))
    is_closed = any(
        np.linalg.norm(findings.frame.to_head(a.box.center)[:2] - findings.frame.to_head(b.box.center)[:2])
        < middles[b.fdi] - middles[a.fdi] - _CLOSED_BY_MM
        for a, b in pairwise(standing)
        if a.fdi and b.fdi and row.index(b.fdi) > row.index(a.fdi) + 1
    )
    first_molars = np.array([place_of(findings, fdi)[0] for fdi in (row[2], row[-3])])
    if is_closed and not localisation.shows(findings.frame.from_head(first_molars)).all():
        for tooth in (tooth for tooth in standing if not tooth.review):
            tooth.review.append(Reason("doubtful number"))


def _is_in_view(findings: ScanFindings, localisation: Localisation, fdi: int) -> bool:
    """From the crown to the middle of the root, and all around. A tooth at the edge may have been passed over."""
    jaw, (middle, buccal) = teeth.jaw_of(fdi), place_of(findings, fdi)
    # A jaw with no whole tooth may be further open than it seems.
    reach_mm = 3 if any(tooth.jaw == jaw and not tooth.cut_off for tooth in findings.teeth) else 8
    along = np.cross(buccal, (0, 0, 1)) * teeth.width_mm(fdi) / 2
    around = np.vstack([along, -along, 4 * buccal, -4 * buccal, np.outer((-4, reach_mm), arch.rootward(jaw))])
    return bool(localisation.shows(localisation.frame.from_head(middle + around)).all())


def _is_surely_empty(findings: ScanFindings, fdi: int) -> bool:
    """It is not if the number of a tooth on either side is in doubt, or if the row ends there at the scan's edge."""
    row = teeth.ARCH[teeth.jaw_of(fdi)]
    sides = (row[row.index(fdi) :: -1], row[row.index(fdi) :])
    nearest = [next(filter(None, map(findings.tooth, side)), None) for side in sides]
    if None in nearest and teeth.position(fdi) <= 5 and any(tooth and tooth.cut_off for tooth in nearest):
        return False
    return not any(reason.template in _DOUBTS_OF_NUMBER for tooth in nearest if tooth for reason in tooth.review)


def _unexplained(findings: ScanFindings, localisation: Localisation) -> set[int]:
    """The places of natural teeth that the survey sees in view and no box holds. They must not be called missing."""
    rows = localisation.at(localisation.found)
    boxes = [tooth.box for tooth in findings.teeth] + [item.box for item in findings.artificial]
    loose = ~np.any([box.contains(localisation.points) for box in boxes], axis=0)
    loose &= (rows[:, channels.KIND].argmax(1) == channels.KINDS.index("permanent")) & (
        localisation.tooth[localisation.found] > _SURELY_TOOTH
    )
    volumes_mm3 = np.exp(place_evidence(rows[loose])).sum(0).ravel() * localisation.cells.voxel_mm3
    return {
        fdi for fdi, volume_mm3 in zip(teeth.BOTH_ARCHES, volumes_mm3, strict=True) if volume_mm3 > _UNEXPLAINED_MM3
    }


def expected_centers(findings: ScanFindings) -> dict[int, Array]:
    """Every place's centre in head coordinates, following the whole, erupted teeth that were found."""
    known = {
        t.fdi: findings.frame.to_head(t.box.center) - 2 * arch.rootward(teeth.jaw_of(t.fdi))
        for t in findings.teeth
        if t.fdi in teeth.PERMANENT and t.fdi and t.erupted is not False and not t.cut_off
    }
    return arch.expected_centers(known)


def bite_height(centers: dict[int, Array], fdi: int) -> float:
    """Halfway between a place and the one that it bites on."""
    index = teeth.ARCH[teeth.jaw_of(fdi)].index(fdi)
    return float(np.mean([centers[row[index]][2] for row in teeth.ARCH.values()]))


def jaw_curve(findings: ScanFindings, jaw: teeth.Jaw) -> Array:
    """The places of one jaw from right to left, in head coordinates: where its teeth stand, or would stand."""
    centers, row = expected_centers(findings), teeth.ARCH[jaw]
    standing = {
        row.index(t.fdi): findings.frame.to_head(t.box.center) - 2 * arch.rootward(jaw)
        for t in findings.teeth
        if t.fdi in row and t.erupted is not False and not t.cut_off
    }
    places = np.array([centers[fdi] for fdi in row])
    if standing:  # a gap's places are spread between the teeth that bound it, however those have drifted
        known = sorted(standing)
        shifts = np.array([standing[index] - places[index] for index in known])
        places += np.column_stack([np.interp(np.arange(len(row)), known, own) for own in shifts.T])
    return places


def place_of(findings: ScanFindings, fdi: int, along_mm: float = 0.0) -> tuple[Array, Array]:
    """A place's middle and the direction of the cheek there, in head coordinates.

    `along_mm` moves along the arch from it, toward the patient's left.
    """
    jaw = teeth.jaw_of(fdi)
    places = np.pad(jaw_curve(findings, jaw), ((3, 3), (0, 0)), "reflect", reflect_type="odd")
    along = lengths_along(places)
    at = along[3 + teeth.ARCH[jaw].index(teeth.successor(fdi))] + along_mm
    before, here, after = np.column_stack([np.interp(at + np.array([-9, 0, 9]), along, own) for own in places.T])
    return here, unit([after[1] - before[1], before[0] - after[0], 0])
