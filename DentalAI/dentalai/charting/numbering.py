"""Numbering one jaw's teeth together, so that the order holds, no number repeats and a gap skips the right ones."""

from dataclasses import dataclass

import numpy as np

from dentalai import teeth
from dentalai.geometry import Array

# Log odds against leaving a tooth unnumbered, against an absent tooth, and against its gap having closed.
_EXTRA_TOOTH = 9.0
_ABSENCE = 0.7
_CLOSED_GAP = 2.5
# Orthodontists often take out a first premolar and close its gap.
_CLOSED_PREMOLAR_GAP = 0.5
_SPACING_MM = 1.5
_SPACING_LIMIT = 5.0


@dataclass(frozen=True)
class ToothNumber:
    #: None for a tooth that fits no place in the row.
    fdi: int | None
    confidence: float
    #: The numbers that it could plausibly have.
    candidates: tuple[int, ...] = ()


def number_dentition(
    jaw: teeth.Jaw, evidence: Array, crowns: Array, unerupted: Array, primary: Array
) -> list[ToothNumber]:
    """As `number_jaw`, where some teeth are primary. Each of those stands at its successor's place in the row."""
    numbers = [ToothNumber(None, 0)] * len(evidence)
    if not primary.all():
        permanent = number_jaw(jaw, evidence[~primary], crowns[~primary], unerupted[~primary])
        for index, number in zip(np.flatnonzero(~primary), permanent, strict=True):
            numbers[index] = number
    standing = primary | ~unerupted
    row = number_row(jaw, evidence[standing], crowns[standing]) if primary.any() else []
    for index, place in zip(np.flatnonzero(standing), row, strict=False):
        if primary[index]:
            candidates = tuple(filter(None, map(teeth.predecessor, place.candidates)))
            numbers[index] = ToothNumber(place.fdi and teeth.predecessor(place.fdi), place.confidence, candidates)
    return numbers


def number_jaw(jaw: teeth.Jaw, evidence: Array, crowns: Array, unerupted: Array) -> list[ToothNumber]:
    """As `number_row`, where some teeth are unerupted.

    An unerupted molar keeps its order in the row. Any other may lie anywhere, and takes a number that is left free.
    """
    stray = unerupted & (np.abs(evidence.argmax(1) - 7.5) < 5)
    claimed = np.log1p(-0.998 * np.exp(evidence[stray])).sum(0)
    row = number_row(jaw, evidence[~stray] + claimed, crowns[~stray])
    strays = number_strays(jaw, evidence[stray], {number.fdi for number in row})
    return [(strays if is_stray else row).pop(0) for is_stray in stray]


def number_row(jaw: teeth.Jaw, evidence: Array, crowns: Array) -> list[ToothNumber]:
    """Number teeth that are given in order from the patient's right to left.

    `evidence[i, s]` is the log probability that tooth i stands at place s of `teeth.ARCH[jaw]`, and `crowns[i]` is the
    centre of its crown in mm. A number's confidence compares the best rows with and without it.
    """
    count, (links, skipped, ahead, behind) = len(evidence), _tables(jaw, evidence, crowns)
    numbers = []
    for k in range(count):
        without = [-_EXTRA_TOOTH * count]
        without += [(ahead[i] + skipped[::-1][i]).max() for i in range(k)]
        without += [(skipped[j] + evidence[j] + behind[j]).max() for j in range(k + 1, count)]
        without += [
            (ahead[i][:, None] + link + evidence[j] + behind[j]).max() for (i, j), link in links.items() if i < k < j
        ]
        numbers.append(_best(jaw, np.r_[ahead[k] + behind[k], max(without)]))
    return _without_repeats(numbers)


def row_score(jaw: teeth.Jaw, evidence: Array, crowns: Array) -> float:
    """The log odds of the best way to number that row."""
    _, _, ahead, behind = _tables(jaw, evidence, crowns)
    return float((ahead + behind).max())


def _tables(jaw: teeth.Jaw, evidence: Array, crowns: Array) -> tuple[dict[tuple[int, int], Array], Array, Array, Array]:
    count = len(evidence)
    widths = np.array([teeth.width_mm(fdi) for fdi in teeth.ARCH[jaw]])
    pairs = [(i, j) for j in range(count) for i in range(max(0, j - 4), j)]
    distances = np.array([np.linalg.norm(crowns[j] - crowns[i]) for i, j in pairs], float)
    scores = _spacing_score(widths, distances[:, None, None])
    links = {(i, j): score - _EXTRA_TOOTH * (j - i - 1) for (i, j), score in zip(pairs, scores, strict=True)}
    # The best score of the row up to and including (ahead), and after (behind), tooth i at each place.
    skipped = -_EXTRA_TOOTH * np.arange(count)[:, None] + np.zeros(16)
    ahead, behind = skipped + evidence, skipped[::-1].copy()
    for (i, j), link in links.items():
        ahead[j] = np.maximum(ahead[j], (ahead[i][:, None] + link).max(0) + evidence[j])
    for (i, j), link in reversed(links.items()):
        behind[i] = np.maximum(behind[i], (link + evidence[j] + behind[j]).max(1))
    return links, skipped, ahead, behind


def number_strays(jaw: teeth.Jaw, evidence: Array, taken: set[int | None]) -> list[ToothNumber]:
    """Give teeth that stand outside the row, such as unerupted ones, the numbers that the row left free."""
    free = np.array([fdi not in taken for fdi in teeth.ARCH[jaw]])
    numbers = {}
    for index in np.argsort(-evidence.max(1)):
        numbers[index] = number = _best(jaw, np.r_[np.where(free, evidence[index], -np.inf), -_EXTRA_TOOTH / 2])
        free &= np.array(teeth.ARCH[jaw]) != number.fdi
    return [numbers[index] for index in sorted(numbers)]


def _spacing_score(widths: Array, distance_mm: Array) -> Array:
    """The log odds of each distance between neighbouring teeth, for every pair of places."""
    middles = np.cumsum(widths) - widths / 2
    apart, touching = middles - middles[:, None], (widths + widths[:, None]) / 2
    gap = apart - touching
    # A long gap's chord is shorter than the arch, and its teeth have had room to drift.
    score = -0.5 * ((distance_mm - apart + 0.08 * gap) / (_SPACING_MM + 0.15 * gap.clip(0))) ** 2
    closed = (gap > 1) & (distance_mm < apart)
    closure = np.full(gap.shape, _CLOSED_GAP)
    closure[3, 5] = closure[10, 12] = _CLOSED_PREMOLAR_GAP
    score = np.maximum(score, np.where(closed, -closure, -_SPACING_LIMIT)) - _ABSENCE * (gap > 1)
    return np.where(apart > 0, score, -np.inf)


def _best(jaw: teeth.Jaw, scores: Array) -> ToothNumber:
    odds = np.exp(scores - scores.max())
    odds /= odds.sum()
    candidates = tuple(fdi for fdi, probability in zip(teeth.ARCH[jaw], odds, strict=False) if probability > 0.1)
    return ToothNumber((*teeth.ARCH[jaw], None)[int(odds.argmax())], float(odds.max()), candidates)


def _without_repeats(numbers: list[ToothNumber]) -> list[ToothNumber]:
    """Rows that tie exactly can give two teeth one number; neither keeps it."""
    fdis = [number.fdi for number in numbers]
    return [n if fdis.count(n.fdi) == 1 else ToothNumber(None, n.confidence, n.candidates) for n in numbers]
