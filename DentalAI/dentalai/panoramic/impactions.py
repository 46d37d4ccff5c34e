"""Which teeth of a panoramic are held back, and how a third molar leans (Winter, 1926)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dentalai import teeth
from dentalai.findings import Impaction, RadiographFindings, Tooth
from dentalai.geometry import Array, unit
from dentalai.imaging.masks import Mask
from dentalai.panoramic.canines import mesial_direction
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.long_axis import long_axis

#: The greatest angle of each class toward the mesial, in degrees (Quek et al., 2003).
_WINTER = ((-80, "inverted"), (-10, "distoangular"), (10, "vertical"), (80, "mesioangular"), (100, "horizontal"))
#: In units of the frame. A tooth that is no longer than this is a germ with no root, and is not due to erupt.
_GERM_LENGTH = 42
#: An outline whose length is this many times its width tells its axis alone.
_ELONGATED = 1.45
_LEANING_DEG = 25


def is_impacted(
    tooth: Tooth, outlines: Mapping[str, Mask], findings: RadiographFindings, frame: CanonicalFrame
) -> bool:
    if findings.mixed_dentition:
        return False
    if tooth.fdi and teeth.position(tooth.fdi) == 8 and _leans_on_its_neighbour(tooth.fdi, outlines, findings, frame):
        return True
    if tooth.erupted:
        return False
    if tooth.fdi in (13, 23) or tooth.cut_off or tooth_length(outlines[tooth.id], frame) > _GERM_LENGTH:
        return True
    # A jaw's third molars develop together, so one that only looks shorter than its unerupted partner is no younger.
    partner = findings.tooth(teeth.mirrored(tooth.fdi)) if tooth.fdi and tooth.fdi in teeth.THIRD_MOLARS else None
    if partner is None or partner.erupted or partner.id not in outlines:
        return False
    return tooth_length(outlines[partner.id], frame) > _GERM_LENGTH


def tooth_length(outline: Mask, frame: CanonicalFrame) -> float:
    """Along its long axis, in units of the frame."""
    tip, apex = long_axis(frame.from_image(outline.sample()), np.array([0, 1]))
    return float(np.linalg.norm(apex - tip))


def _leans_on_its_neighbour(
    fdi: int, outlines: Mapping[str, Mask], findings: RadiographFindings, frame: CanonicalFrame
) -> bool:
    """Such a third molar is held back even if its crown shows."""
    own, other = outlines[teeth.IDS[fdi]], outlines.get(teeth.IDS[fdi - 1])
    nearer = replace(own, left=own.left + round(3 * frame.scale[0]) * mesial_direction(fdi))
    if (
        other is None
        or not nearer.shared(other)
        or min(len(other.block), max(own.block.shape)) < _GERM_LENGTH * frame.scale.min()
    ):
        return False
    axes = molar_axis(fdi, own, findings), molar_axis(fdi - 1, other, findings)
    return _mesial_angle(fdi, *axes, findings) > _LEANING_DEG


def molar_axis(fdi: int, outline: Mask, findings: RadiographFindings, pixels: Array | None = None) -> Array:
    """A molar's crown and apex, in pixels. Of a stubby lower one, the bright enamel tells more than its outline."""
    spacing, unit_px = np.array(findings.spacing), np.mean(findings.frame[1])
    points = outline.sample()
    offsets = (points - points.mean(0)) * spacing
    mesial, bite = mesial_direction(fdi), 1 if teeth.jaw_of(fdi) == "upper" else -1
    usual = unit(((0.8 if bite < 0 else -0.4) * mesial, bite))
    variances, directions = np.linalg.eigh(np.cov(offsets.T, bias=True))
    trust = np.clip((np.sqrt(variances[1] / max(variances[0], 1e-9)) - 1.1) / (_ELONGATED - 1.1), 0, 1)
    enamel = usual
    if pixels is not None and bite < 0:  # the bone of the cheek lies as bright over an upper molar's root
        values = np.nan_to_num(pixels[*points.astype(int).T[::-1]])
        enamel = unit(unit(offsets[values >= np.quantile(values, 0.7)].mean(0)) + 0.9 * usual)
    # A germ is wider than it is long, so a short outline that lies across its enamel says nothing.
    longest = directions[:, 1] * np.copysign(1, directions[:, 1] @ (enamel if bite < 0 else (0, 1)))
    is_across = abs(longest @ enamel) < 0.4 and np.ptp(offsets @ longest / spacing.mean()) < _GERM_LENGTH * unit_px
    toward_crown = enamel if is_across else unit(trust * longest + (1 - trust) * enamel)
    reach = offsets @ toward_crown
    return np.asarray(points.mean(0) + np.outer((reach.max(), reach.min()), toward_crown) / spacing)


def relate_third_molars(
    findings: RadiographFindings, outlines: Mapping[int, Mask], pixels: Array | None = None
) -> None:
    """Each impacted one against the molar in front of it. Its axis stays until one of the two is corrected."""
    before = {one.fdi: one for one in findings.impactions}
    findings.items = [one for one in findings.items if not isinstance(one, Impaction)]
    for tooth in (tooth for tooth in findings.teeth if tooth.impacted):
        if not tooth.fdi or teeth.position(tooth.fdi) < 8 or tooth.fdi not in outlines:
            continue
        standing = (other for other in map(findings.tooth, (tooth.fdi - 1, tooth.fdi - 2)) if other and other.erupted)
        if (neighbour := next(standing, None)) and neighbour.fdi and neighbour.fdi in outlines:
            own = before.get(tooth.fdi)
            if own is None or own.sources != [tooth.id, neighbour.id]:
                own = Impaction(id=f"impaction_{tooth.fdi}", fdi=tooth.fdi, sources=[tooth.id, neighbour.id])
                own.axis = molar_axis(tooth.fdi, outlines[tooth.fdi], findings, pixels).tolist()
                own.neighbour_axis = molar_axis(neighbour.fdi, outlines[neighbour.fdi], findings).tolist()
            measure(own, findings)
            findings.items.append(own)


def measure(impaction: Impaction, findings: RadiographFindings) -> None:
    """Bring its angle and class up to date with its axes."""
    angle = _mesial_angle(impaction.fdi, np.array(impaction.axis), np.array(impaction.neighbour_axis), findings)
    impaction.measure("angle", angle, "deg", to=teeth.NUMBERS[impaction.sources[1]])
    impaction.attributes["winter"] = next((name for most, name in _WINTER if angle <= most), "inverted")


def _mesial_angle(fdi: int, axis: Array, neighbour_axis: Array, findings: RadiographFindings) -> float:
    toward = (mesial_direction(fdi), 1 if teeth.jaw_of(fdi) == "upper" else -1) * np.array(findings.spacing)
    own, other = (np.arctan2(*(crown - apex) * toward) for crown, apex in (axis, neighbour_axis))
    return float((np.degrees(own - other) + 180) % 360 - 180)
