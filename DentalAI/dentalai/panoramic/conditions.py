"""Reading a panoramic for crowns, fillings, root canal fillings, braces and suspected apical lesions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from dentalai.findings import Finding, RadiographFindings, Tooth
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above, resampled, standardised
from dentalai.models.runtime import Model
from dentalai.radiographs.accuracy import accuracy_statement
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.lesions import LEAST_THRESHOLD
from dentalai.terminology import APICAL_LESION

#: The probability at each outline. Single crowns are few among the labels, so the network is less sure of them.
_LEVELS = {"crown": 0.15, "root_canal_filling": 0.5, "orthodontic_device": 0.5}
#: A lesion's score is the probability that this much of it reaches, in cells of the network's map. That is 3.5 mm².
_SCORED_CELLS = 16
#: In units of the frame: how near a lesion must come to the apical quarter of a root.
_AT_APEX = 5
#: A pulp seldom dies in a tooth that has neither decay nor a restoration, so a shadow at its apex counts less.
_INTACT_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Conditions:
    #: The part of the image that was read, and the probability of each class over it.
    rectangle: Array
    probabilities: dict[str, Array]

    @classmethod
    def of(cls, pixels: Array, area: Array, model: Model) -> "Conditions":
        view = standardised(resampled(pixels, area, model.card.preprocessing["size"]))
        return cls(area, dict(zip(model.card.classes, special.expit(model(view[None, None])[0]), strict=True)))

    def outlines(self, shape: tuple[int, ...]) -> dict[str, Mask]:
        return {name: mask_above(self.probabilities[name], own, self.rectangle, shape) for name, own in _LEVELS.items()}

    def restored_logits(self, rectangle: Array, size: Sequence[int]) -> Array | float:
        """The log odds of a filling or a crown over that part of the image. They are even if it knows no fillings."""
        if "filling" not in self.probabilities:
            return 0.0
        either = self.probabilities["filling"] + self.probabilities["crown"]
        zoom = np.divide(either.shape[::-1], self.rectangle[2:] - self.rectangle[:2])
        cells = (rectangle.reshape(2, 2) - self.rectangle[:2]) * zoom
        return np.asarray(special.logit(np.nan_to_num(resampled(either, cells.ravel(), size)).clip(0.003, 0.997)))


def lesion_score(probabilities: Array) -> float:
    """Of the cells of one lesion."""
    return float(np.sort(np.r_[np.zeros(_SCORED_CELLS), probabilities.ravel()])[-_SCORED_CELLS])


def find_apical_lesions(
    findings: RadiographFindings, conditions: Conditions, masks: Mapping[str, Mask], frame: CanonicalFrame, model: Model
) -> None:
    """Add every lesion that the most sensitive setting shows, one for each tooth."""
    if findings.mixed_dentition:
        findings.not_assessed.append("Apical lesions in a child: the open end of a growing root looks like one.")
        return
    findings.thresholds[APICAL_LESION] = model.card.thresholds["lesion"]
    findings.accuracy[APICAL_LESION] = accuracy_statement(model.card, APICAL_LESION)
    field, lesions = conditions.probabilities[APICAL_LESION], dict[Tooth, tuple[float, Mask]]()
    outlines = {tooth: masks[tooth.id] for tooth in findings.teeth}
    damaged = {fdi for one in findings.listed if one.concept != "orthodontic_device" for fdi in one.numbers}
    for blob in Mask.of(field > LEAST_THRESHOLD).pieces():
        if (score := lesion_score(field[blob.slices][blob.block])) < LEAST_THRESHOLD:
            continue
        mask = mask_above(field * blob.full(field.shape), score / 2, conditions.rectangle, tuple(findings.size[::-1]))
        tooth = apex_owner(mask, outlines, frame) if mask.area else None
        if tooth and tooth.erupted is not False:
            score *= 1 if tooth.retained_root or tooth.fdi in damaged else _INTACT_WEIGHT
            other_score, other = lesions.get(tooth, (0, mask))
            both = mask.union(other) if min(score, other_score) > 0.5 else mask if score > other_score else other
            lesions[tooth] = max(score, other_score), both
    for number, (score, mask) in enumerate(
        sorted((pair for pair in lesions.values() if pair[0] >= LEAST_THRESHOLD), key=lambda pair: -pair[0]), 1
    ):
        own = f"{APICAL_LESION}_{number}"
        findings.items.append(
            Finding(id=own, concept=APICAL_LESION, score=round(score, 3), verdict="suspected", mask=mask.encoded())
        )


def apex_owner(lesion: Mask, outlines: Mapping[Tooth, Mask], frame: CanonicalFrame) -> Tooth | None:
    """Of the teeth whose root's end the lesion reaches, the one that is nearest to its middle."""
    points, distances = frame.from_image(lesion.sample(60)), {}
    for tooth, mask in outlines.items():
        if abs(mask.rectangle[::2].mean() - lesion.rectangle[::2].mean()) < 70 * frame.scale[0]:
            own = frame.from_image(mask.sample(400))
            rootward = own[:, 1] * (-1 if tooth.jaw == "upper" else 1)
            apex = own[rootward >= rootward.max() - 0.25 * np.ptp(rootward)]
            if np.linalg.norm(apex[:, None] - points, axis=2).min() < _AT_APEX:
                distances[tooth] = float(np.linalg.norm(apex - points.mean(0), axis=1).min())
    return min(distances, key=distances.__getitem__, default=None)
