"""Which teeth of a panoramic are held back, and how a third molar leans (Winter, 1926)."""

from collections.abc import Mapping

import numpy as np

from dentalai import teeth
from dentalai.findings import Impaction, RadiographFindings, Tooth
from dentalai.geometry import Array, unit
from dentalai.imaging.masks import Mask
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.long_axis import long_axis

#: The greatest angle of each class toward the mesial, in degrees (Quek et al., 2003).
_WINTER = ((-80, "inverted"), (-10, "distoangular"), (10, "vertical"), (80, "mesioangular"), (100, "horizontal"))
#: In units of the frame. A tooth that is no longer than this is a germ with no root, and is not due to erupt.
_GERM_LENGTH = 42
#: An outline whose length is this many times its width tells its axis alone.
_ELONGATED = 1.45


def is_impacted(tooth: Tooth, outline: Mask, findings: RadiographFindings, frame: CanonicalFrame) -> bool:
    if tooth.erupted or findings.mixed_dentition:
        return False
    ends = long_axis(frame.from_image(outline.points[::3]), np.array([0, 1]))
    return tooth.fdi in (13, 23) or tooth.cut_off or bool(np.linalg.norm(ends[1] - ends[0]) > _GERM_LENGTH)


def molar_axis(fdi: int, outline: Mask, findings: RadiographFindings, pixels: Array | None = None) -> Array:
    """A molar's crown and apex, in pixels. Of a stubby lower one, the bright enamel tells more than its outline."""
    spacing, unit_px = np.array(findings.spacing), np.mean(findings.frame[1])
    offsets = (outline.points - outline.points.mean(0)) * spacing
    mesial, bite = -1 if teeth.is_left(fdi) else 1, 1 if teeth.jaw_of(fdi) == "upper" else -1
    usual = unit(((0.8 if bite < 0 else -0.4) * mesial, bite))
    variances, directions = np.linalg.eigh(np.cov(offsets.T, bias=True))
    trust = np.clip((np.sqrt(variances[1] / max(variances[0], 1e-9)) - 1.1) / (_ELONGATED - 1.1), 0, 1)
    enamel = usual
    if pixels is not None and bite < 0:  # the bone of the cheek lies as bright over an upper molar's root
        values = np.nan_to_num(pixels[outline.slices][outline.block])
        enamel = unit(unit(offsets[values >= np.quantile(values, 0.7)].mean(0)) + 0.9 * usual)
    # A germ is wider than it is long, so a short outline that lies across its enamel says nothing.
    longest = directions[:, 1] * np.copysign(1, directions[:, 1] @ (enamel if bite < 0 else (0, 1)))
    is_across = abs(longest @ enamel) < 0.4 and np.ptp(offsets @ longest / spacing.mean()) < _GERM_LENGTH * unit_px
    toward_crown = enamel if is_across else unit(trust * longest + (1 - trust) * enamel)
    reach = offsets @ toward_crown
    return np.asarray(outline.points.mean(0) + np.outer((reach.max(), reach.min()), toward_crown) / spacing)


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
        if (neighbour := next(standing, None)) and neighbour.fdi in outlines:
            own = before.get(tooth.fdi)
            if own is None or own.sources != [tooth.id, neighbour.id]:
                own = Impaction(id=f"impaction_{tooth.fdi}", fdi=tooth.fdi, sources=[tooth.id, neighbour.id])
                own.axis = molar_axis(tooth.fdi, outlines[tooth.fdi], findings, pixels).tolist()
                own.neighbour_axis = molar_axis(neighbour.fdi, outlines[neighbour.fdi], findings).tolist()
            measure(own, findings)
            findings.items.append(own)


def measure(impaction: Impaction, findings: RadiographFindings) -> None:
    """Bring its angle and class up to date with its axes."""
    fdi = impaction.fdi
    toward = (-1 if teeth.is_left(fdi) else 1, 1 if teeth.jaw_of(fdi) == "upper" else -1) * np.array(findings.spacing)
    own, other = (np.arctan2(*np.subtract(*axis) * toward) for axis in (impaction.axis, impaction.neighbour_axis))
    angle = float((np.degrees(own - other) + 180) % 360 - 180)
    impaction.measure("angle", angle, "deg", to=teeth.NUMBERS[impaction.sources[1]])
    impaction.attributes["winter"] = next((name for most, name in _WINTER if angle <= most), "inverted")
