"""Where on its tooth a lesion lies."""

from dataclasses import dataclass

import numpy as np

from dentalai import teeth
from dentalai.geometry import Array, unit
from dentalai.radiographs.long_axis import long_axis

# The crown's usual height, and how far the biting surface and the neck reach, in units of the frame.
_CROWN, _BITING, _NECK = 27.0, 13.0, 25.0


@dataclass(frozen=True)
class LesionSite:
    #: One of `CARIES_TYPES`.
    type: str
    #: A panoramic cannot tell the cheek's side from the tongue's.
    surface: str


def site_on(tooth: Array, lesion: Array, jaw: teeth.Jaw, *, left: bool, front: bool) -> LesionSite:
    """`tooth` and `lesion` are their points in the standard frame; `front` means an incisor or canine."""
    toward_bite = np.array([0, 1.0 if jaw == "upper" else -1.0])
    tip, apex = long_axis(tooth, toward_bite)
    axis = unit(tip - apex)
    if axis @ toward_bite < 0.7:  # a stump or a short molar is wider than it is long
        axis = toward_bite
    distal = np.array([axis[1], -axis[0]]) * np.sign(axis[1]) * (1 if left else -1)
    to_crown = np.array([distal, -axis]).T
    return site_in_crown(tooth @ to_crown, lesion @ to_crown, ("mesial", "distal"), front=front)


def site_in_crown(tooth: Array, lesion: Array, sides: tuple[str, str], *, front: bool) -> LesionSite:
    """The points are in units of the frame: from the first of `sides` toward the second, and toward the roots."""
    top = tooth[:, 1].min()
    crown = tooth[tooth[:, 1] - top < _CROWN, 0]
    depth = lesion[:, 1].mean() - top
    aside = (lesion[:, 0].mean() - (crown.max() + crown.min()) / 2) / max(np.ptp(crown) / 2, 1)
    side = sides[int(aside > 0)]
    if depth > _NECK:
        return LesionSite("cervical", side if abs(aside) > 0.35 else "buccal or lingual")
    if abs(aside) > (0.25 if front else 0.42):
        return LesionSite("proximal", side)
    if front:
        return LesionSite("occlusal", "incisal") if depth < _BITING else LesionSite("cervical", "buccal or lingual")
    return LesionSite("occlusal", "occlusal")
