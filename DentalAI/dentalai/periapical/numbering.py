"""Numbering the teeth of an intraoral image, once a tooth or a region has been named.

The image alone does not show the side, so nothing is numbered without that.
"""

from collections.abc import Collection, Mapping
from itertools import count, product
from typing import NamedTuple

import numpy as np

from dentalai import teeth
from dentalai.charting.numbering import ToothNumber, number_row, row_score
from dentalai.errors import DentalAIError
from dentalai.findings import RadiographFindings, Reason, Tooth
from dentalai.geometry import Array
from dentalai.periapical.films import Film, Row, across

#: The values of a tooth's `numbered_by`.
BY_USER, BY_NEIGHBOUR, BY_REGION, BY_HEADER = "the user", "a named tooth", "the named region", "the file's header"
CONTRADICTED = "The teeth of an image do not fit the region that its file states, so they have no numbers."
UNDECIDED = (
    "The teeth of an image fit the named region only if it is mirrored or upside down, and those give other numbers. "
    "Check the side, or give one tooth its number."
)

_QUADRANTS = {"upper right": 1, "upper left": 2, "lower left": 3, "lower right": 4}
#: The regions that a user may name, with the places in each.
REGIONS = {name: tuple(range(10 * own + 1, 10 * own + 9)) for name, own in _QUADRANTS.items()}
REGIONS |= {f"{side} bitewing": REGIONS[f"upper {side}"] + REGIONS[f"lower {side}"] for side in ("right", "left")}

#: How far back each type stands.
_RANKS = {"incisor": 0.0, "canine": 1, "premolar": 2, "molar": 3}
_RANKS |= {"primary incisor": 0, "primary canine": 1, "primary molar": 2.3}
# In log odds: against an image that is mirrored, and against one whose upper teeth are at its bottom.
_MIRRORED, _UPSIDE_DOWN = 3.0, 3.0
#: For the tooth that was named last and for those named before; against a place beyond the region and its quadrants.
_NAMED_LAST, _NAMED_BEFORE, _BEYOND_REGION, _BEYOND_QUADRANT = 60.0, 14.0, 1.5, 5.0
_THIRD_MOLAR, _LEAST_FIT = 1.2, 0.05
_REVIEW_BELOW = 0.8


class _Reading(NamedTuple):
    """One way to read an image: the jaw of its first row, and whether it is mirrored."""

    score: float
    jaw: teeth.Jaw
    mirrored: bool
    numbers: dict[Tooth, ToothNumber]


def places_in(region: str) -> tuple[int, ...]:
    if region.lower() not in REGIONS:
        raise DentalAIError(f"there is no region {region!r}; choose from {', '.join(REGIONS)}")
    return REGIONS[region.lower()]


def name_tooth(findings: RadiographFindings, tooth: Tooth, fdi: int) -> dict[str, str]:
    """Give it that number, and the others of its image theirs. Returns the teeth's new IDs by their old."""
    if not tooth.contacts:  # it was drawn just now
        tooth.fdi, tooth.numbered_by = fdi, BY_USER
        return _with_new_ids(findings, [tooth])
    film = Film.around(findings, np.array(tooth.rectangle))
    named = {
        one: (one.fdi, _NAMED_BEFORE)
        for one in film.teeth
        if one.fdi and one.numbered_by == BY_USER and _may_share_an_image(one.fdi, fdi)
    }
    named[tooth] = fdi, _NAMED_LAST
    _take(film, _readings(film, named, ()), BY_NEIGHBOUR)
    for one in (one for one, (number, _) in named.items() if teeth.successor(one.fdi or 0) == teeth.successor(number)):
        one.fdi, one.numbered_by, one.review = named[one][0], BY_USER, []
    return _with_new_ids(findings, film.teeth)


def name_region(film: Film, places: Collection[int]) -> dict[str, str]:
    """Number its teeth as those in and around these places. Returns the teeth's new IDs by their old."""
    if film.teeth:
        _take(film, _readings(film, {}, places), BY_REGION)
        if not any(tooth.fdi for tooth in film.teeth) and UNDECIDED not in film.findings.warnings:
            film.findings.warnings.append(UNDECIDED)
    return _with_new_ids(film.findings, film.teeth)


def number_as_stated(film: Film, places: Collection[int]) -> dict[str, str]:
    """The same for a file's header. A device may state a region that nobody has set, so the teeth must bear it out."""
    if not film.teeth:
        return {}
    readings = _readings(film, {}, places)
    if readings[0].mirrored or _is_upside_down(film.rows[0], readings[0].jaw):
        film.findings.warnings += [] if CONTRADICTED in film.findings.warnings else [CONTRADICTED]
        return {}
    _take(film, readings, BY_HEADER)
    return _with_new_ids(film.findings, film.teeth)


def orient_by_types(film: Film) -> None:
    """Without numbers, the mesial side is the one toward which the teeth are of types that stand further forward."""
    if not film.rows:
        return
    along, backward = across(film.rows[0].rootward), 0.0
    for row in film.rows:
        ranks = [_RANKS[tooth.type] for tooth in row.teeth if tooth.type]
        backward += (ranks[-1] - ranks[0] if ranks else 0) * float(np.sign(across(row.rootward) @ along))
    for row in film.rows:
        for tooth in row.teeth:
            is_clear = abs(backward) > 0.5 and _RANKS.get(tooth.type or "", 0) > 0
            tooth.mesial = int(-np.sign(backward * (across(row.rootward) @ along))) if is_clear else 0


def _may_share_an_image(a: int, b: int) -> bool:
    return teeth.is_left(a) == teeth.is_left(b) or (teeth.is_anterior(a) and teeth.is_anterior(b))


def _readings(film: Film, named: Mapping[Tooth, tuple[int, float]], places: Collection[int]) -> list[_Reading]:
    """The likeliest first."""
    readings = []
    for jaw, mirrored in product(teeth.JAWS, (False, True)):
        score = -_MIRRORED * mirrored - _UPSIDE_DOWN * _is_upside_down(film.rows[0], jaw)
        numbers: dict[Tooth, ToothNumber] = {}
        sides: Collection[int] = places
        # The row with the named tooth comes first, since it tells the other one its side.
        for row, own_jaw in sorted(_jaws(film, jaw), key=lambda pair: not any(map(named.get, pair[0].teeth))):
            ordered = row.teeth[:: _leftward(own_jaw, mirrored)]
            evidence = np.array([_evidence(tooth, own_jaw, named, sides) for tooth in ordered])
            crowns = np.array([np.mean(tooth.contacts, 0) for tooth in ordered]) * film.pixel_mm
            score += row_score(own_jaw, evidence, crowns)
            numbers.update(zip(ordered, number_row(own_jaw, evidence, crowns), strict=True))
            sides = places or [_opposing(own.fdi) for own in numbers.values() if own.fdi]
        readings.append(_Reading(score, jaw, mirrored, numbers))
    return sorted(readings, key=lambda reading: -reading.score)


def _jaws(film: Film, first: teeth.Jaw) -> list[tuple[Row, teeth.Jaw]]:
    return list(zip(film.rows, teeth.JAWS[:: 1 if first == "upper" else -1], strict=False))


def _leftward(jaw: teeth.Jaw, mirrored: bool) -> int:
    """1 if a row runs toward the patient's left. An image is shown as one sees it who faces the patient."""
    return 1 if (jaw == "lower") != mirrored else -1


def _is_upside_down(row: Row, jaw: teeth.Jaw) -> bool:
    return bool(row.rootward[1] * (1 if jaw == "upper" else -1) > 0.5)


def _opposing(fdi: int) -> int:
    return teeth.BOTH_ARCHES[(teeth.BOTH_ARCHES.index(fdi) + 16) % 32]


def _evidence(tooth: Tooth, jaw: teeth.Jaw, named: Mapping[Tooth, tuple[int, float]], places: Collection[int]) -> Array:
    """The log odds of each place in that jaw."""
    odds, places = [], {*map(teeth.successor, places)}
    for fdi in teeth.ARCH[jaw]:
        own = max(_fit(tooth, number) for number in filter(None, (fdi, teeth.predecessor(fdi))))
        own -= _THIRD_MOLAR * (teeth.position(fdi) == 8)
        if places and fdi not in places:
            is_in_quadrant = any(fdi // 10 == place // 10 for place in places)
            is_across_midline = teeth.position(fdi) <= 2 and teeth.mirrored(fdi) in places
            own -= _BEYOND_REGION if is_in_quadrant or is_across_midline else _BEYOND_QUADRANT
            own -= _BEYOND_REGION * (not any(teeth.is_left(fdi) == teeth.is_left(place) for place in places))
        if tooth in named and teeth.successor(named[tooth][0]) == fdi:
            own += named[tooth][1]
        odds.append(own)
    return np.array(odds)


def _fit(tooth: Tooth, fdi: int) -> float:
    """The log odds of its type. The floor keeps one mistaken type from opening a gap in a row that has none."""
    if not tooth.type_scores:
        return 0
    return float(np.log(_LEAST_FIT + tooth.type_scores[teeth.TYPES.index(teeth.type_of(fdi))]))


def _take(film: Film, readings: list[_Reading], source: str) -> None:
    best, odds = readings[0], np.exp([reading.score - readings[0].score for reading in readings])
    for row, jaw in _jaws(film, best.jaw):
        for tooth in row.teeth:
            number = best.numbers[tooth]
            others = [own.numbers[tooth].fdi for own in readings]
            agreeing = odds[[fdi == number.fdi for fdi in others]].sum() / odds.sum()
            rivals = {*number.candidates, *(fdi for fdi, own in zip(others, odds, strict=True) if fdi and own > 0.2)}
            fdi = number.fdi if agreeing > 0.6 else None
            tooth.fdi, tooth.jaw, tooth.numbered_by = fdi and _with_dentition(tooth, fdi), jaw, source if fdi else None
            tooth.mesial = _leftward(jaw, best.mirrored) * (-1 if teeth.is_left(fdi) else 1) if fdi else 0
            rivals = {_with_dentition(tooth, own) for own in rivals} - {tooth.fdi}
            is_doubtful = rivals and (not fdi or agreeing * number.confidence < _REVIEW_BELOW)
            tooth.review = [Reason("it may be {teeth}", sorted(rivals))] if is_doubtful else []


def _with_dentition(tooth: Tooth, place: int) -> int:
    """The primary tooth at that place, if that fits its type better."""
    primary = teeth.predecessor(place)
    return primary if primary and _fit(tooth, primary) > _fit(tooth, place) else place


def _with_new_ids(findings: RadiographFindings, changed: list[Tooth]) -> dict[str, str]:
    """A tooth that is on several images has one finding on each: `tooth_36`, `tooth_36_2` and so on."""
    keeps = [one for one in changed if not one.fdi and one.id.startswith("unnumbered")]
    taken, renamed = {one.id for one in findings.teeth if one not in changed or one in keeps}, {}
    for tooth in (one for one in changed if one not in keeps):
        ids = (f"{teeth.IDS[tooth.fdi]}_{n}".removesuffix("_1") if tooth.fdi else f"unnumbered_{n}" for n in count(1))
        renamed[tooth.id] = next(own for own in ids if own not in taken)
        tooth.id = renamed[tooth.id]
        taken.add(tooth.id)
        if tooth.fdi:
            tooth.jaw, tooth.primary = teeth.jaw_of(tooth.fdi), teeth.is_primary(tooth.fdi)
            tooth.type = teeth.type_of(tooth.fdi)
    if CONTRADICTED in findings.warnings and all(tooth.fdi for tooth in findings.teeth):
        findings.warnings.remove(CONTRADICTED)
    if UNDECIDED in findings.warnings and any(tooth.fdi for tooth in changed):
        findings.warnings.remove(UNDECIDED)
    for finding in findings.items:
        finding.sources = [renamed.get(source, source) for source in finding.sources]
    return {old: new for old, new in renamed.items() if old != new}
