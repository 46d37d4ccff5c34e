"""The odontogram: each place of the chart as a tooth with its marks, for the panels and the report alike.

Every mark has a shape of its own, so the colours, which are Okabe and Ito's, only help.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from dentalai import teeth
from dentalai.findings import Finding, Findings, Restoration
from dentalai.geometry import Array, rotation

#: Of a place's picture. Shapes are given for a lower tooth whose mesial side is on the right, in these units: x from
#: its axis, and y from the top of its crown.
SIZE = (32, 84)
_ZOOM, _LABEL_HEIGHT, _NECK = 4, 15, 21
_INK, _FAINT, _IVORY = (25, 25, 25), (185, 185, 185), (255, 252, 240)
_BLUE, _SKY, _VERMILION = (0, 80, 150), (165, 210, 240), (213, 94, 0)
#: What the key calls each mark.
MARKS = {
    "missing": "Missing",
    "out of view": "Out of view",
    "undetermined": "Undetermined",
    "unerupted": "Unerupted",
    "impacted": "Impacted",
    "retained root": "Retained root",
    "implant": "Implant",
    "pontic": "Pontic",
    "bridge": "Bridge",
    "crown": "Crown",
    "filling": "Filling",
    "root_canal_filling": "Root filling",
    "orthodontic_device": "Braces",
    "caries": "Caries, suggested",
    "caries confirmed": "Caries, confirmed",
    "apical_periodontitis": "Apical lesion, suggested",
    "apical_periodontitis confirmed": "Apical lesion, confirmed",
}


class Place(NamedTuple):
    fdi: int
    label: str
    #: Each is one of `MARKS`, with a surface if it has one.
    marks: frozenset[tuple[str, str]]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.marks)


def place_of(findings: Findings, fdi: int, listed: Sequence[Finding]) -> Place:
    """`listed` is `findings.listed`."""
    tooth, names, marks = findings.tooth(fdi), [], set()
    for one in (one for one in listed if fdi in one.numbers and one.concept in MARKS):
        if isinstance(one, Restoration):
            names += [one.concept, *(["pontic"] if fdi in one.pontics else [])]
        else:
            marks.add((one.concept + " confirmed" * (one.verdict == "accepted"), one.site or ""))
    if tooth:
        names = names if tooth.erupted is not False else []  # a bridge may span a buried tooth
        states = {"impacted": tooth.impacted, "unerupted": tooth.erupted is False, "retained root": tooth.retained_root}
        names += [name for name, holds in states.items() if holds][:1]
    elif not {"implant", "pontic"} & {*names}:
        names.append(findings.state_of(fdi))
    is_doubted = tooth and tooth.review and findings.status_of(f"number:{tooth.id}") == "suspected"
    return Place(fdi, findings.label(fdi) + "?" * bool(is_doubted), frozenset(marks | {(name, "") for name in names}))


def rows_of(findings: Findings) -> list[list[Place | None]]:
    """Of 16 places each, from the patient's right. A jaw's primary teeth, if it has any, stand next to the bite."""
    rows: list[Sequence[int | None]] = [teeth.ARCH["upper"], teeth.ARCH["lower"]]
    for jaw in (jaw for jaw in teeth.JAWS if any(map(findings.tooth, teeth.PRIMARY_ARCH[jaw]))):
        present = [fdi if findings.tooth(fdi) else None for fdi in teeth.PRIMARY_ARCH[jaw]]
        rows.insert(-1, [None, None, None, *present, None, None, None])
    listed = findings.listed
    return [[place_of(findings, fdi, listed) if fdi else None for fdi in row] for row in rows]


def odontogram(rows: Sequence[Sequence[Place | None]]) -> Image.Image:
    pictures = [[place and picture_of(place) for place in row] for row in rows]
    tops = np.cumsum([0, *(max(own.height for own in row if own) for row in pictures)]).tolist()
    width = SIZE[0] * _ZOOM
    image = Image.new("RGB", (16 * width, tops[-1]), "white")
    for top, row in zip(tops, pictures, strict=False):
        for column, own in ((column, own) for column, own in enumerate(row) if own):
            image.paste(own, (column * width, top))
    upper_rows = sum(teeth.jaw_of(next(filter(None, row)).fdi) == "upper" for row in rows)
    ImageDraw.Draw(image).line((8 * width, 0, 8 * width, image.height), _FAINT, 3)
    ImageDraw.Draw(image).line((0, tops[upper_rows], image.width, tops[upper_rows]), _FAINT, 3)
    return image


def key_picture(mark: str) -> Image.Image:
    marks = {(mark, "distal" if mark.startswith("caries") else "")}
    return picture_of(Place(46, "", frozenset(marks))).crop(
        (0, _LABEL_HEIGHT * _ZOOM, SIZE[0] * _ZOOM, SIZE[1] * _ZOOM)
    )


@lru_cache(maxsize=512)
def picture_of(place: Place) -> Image.Image:
    """With its number on the side of the bite. A primary tooth's is shorter."""
    pen = _Pen(place)
    _draw_tooth(pen, place)
    _draw_restorations(pen, place)
    _draw_lesions(pen, place)
    tooth = ImageOps.mirror(pen.image) if teeth.is_left(place.fdi) else pen.image
    is_upper = teeth.jaw_of(place.fdi) == "upper"
    image = Image.new("RGB", (tooth.width, tooth.height + _LABEL_HEIGHT * _ZOOM), "white")
    image.paste(ImageOps.flip(tooth) if is_upper else tooth, (0, 0 if is_upper else _LABEL_HEIGHT * _ZOOM))
    middle = (image.width / 2, (tooth.height if is_upper else 0) + _LABEL_HEIGHT * _ZOOM / 2)
    colour = (120, 120, 120) if place.has("missing", "out of view", "undetermined") else _INK
    font = ImageFont.load_default(_ZOOM * {3: 13, 4: 11}.get(len(place.label), 15))
    ImageDraw.Draw(image).text(
        middle, place.label, _VERMILION if "?" in place.label else colour, font, "mm", stroke_width=1
    )
    return image


class _Pen:
    """Draws in a tooth's own units, and shrinks and tilts as the tooth needs."""

    def __init__(self, place: Place) -> None:
        is_primary, position = teeth.is_primary(place.fdi), teeth.position(place.fdi)
        self.is_molar = position >= (4 if is_primary else 6)
        #: Half the crown's width.
        self.half = 13.5 if self.is_molar else 10.5 if position > 2 or place.fdi % 40 in (11, 21) else 8.5
        self.length = 55 if self.is_molar else 60 if position == 3 else 57
        height = SIZE[1] - _LABEL_HEIGHT - 18 * is_primary
        self.image = Image.new("RGB", (SIZE[0] * _ZOOM, height * _ZOOM), "white")
        self.draw, self._matrix, self._origin = ImageDraw.Draw(self.image), np.eye(2), np.array([SIZE[0] / 2, 3])
        if is_primary:
            self._matrix = np.diag([0.9, 0.72])
        elif place.has("unerupted", "impacted"):
            self._matrix = 0.68 * rotation(0, 0, 24 * place.has("impacted"))[:2, :2]
            self._origin = np.array([SIZE[0] / 2, height / 2 + 3]) - self._matrix @ (0, 26)

    def _at(self, points: Sequence[tuple[float, float]] | Array) -> list[float]:
        return [*((np.array(points) @ self._matrix.T + self._origin) * _ZOOM).ravel().tolist()]

    def line(self, points: Sequence[tuple[float, float]], colour: tuple[int, ...], width: float) -> None:
        self.draw.line(self._at(points), colour, round(width * _ZOOM), "curve")

    def shape(
        self, points: Sequence[tuple[float, float]], fill: tuple[int, ...], edge: tuple[int, ...], width: float = 1
    ) -> None:
        """With its corners rounded (Chaikin). One that is given twice stays sharp."""
        corners = np.array(points, float)
        for _ in range(3):
            following = np.roll(corners, -1, 0)
            corners = np.stack([0.75 * corners + 0.25 * following, 0.25 * corners + 0.75 * following], 1).reshape(-1, 2)
        self.draw.polygon(self._at(corners), fill)
        self.draw.line(self._at(np.vstack([corners, corners[:2]])), edge, round(width * _ZOOM), "curve")


def _crown(pen: _Pen, fdi: int) -> list[tuple[float, float]]:
    half, neck = pen.half, 0.74 * pen.half
    if pen.is_molar:
        edge = [(-half, 1.0), (-half / 2, -2), (0, 4), (half / 2, -2), (half, 1)]
    elif teeth.position(fdi) <= 2:
        edge = [(-half, 0), (-half, 0), (half, 0), (half, 0)]
    else:
        edge = [(-half, 6), (0, -3 if teeth.position(fdi) == 3 else -1), (half, 6)]
    return [*edge, (half + 0.5, 12), (neck, _NECK), (neck, _NECK), (-neck, _NECK), (-neck, _NECK), (-half - 0.5, 12)]


def _apices(pen: _Pen) -> list[float]:
    return [-0.52 * pen.half, 0.52 * pen.half] if pen.is_molar else [0]


def _draw_tooth(pen: _Pen, place: Place) -> None:
    is_absent = place.has("missing", "out of view", "undetermined")
    fill, edge = ((255, 255, 255), _FAINT) if is_absent else (_IVORY, _INK)
    neck, end = 0.74 * pen.half, pen.length + 3
    if place.has("unerupted", "impacted"):
        pen.draw.rounded_rectangle((2, 7 * _ZOOM, pen.image.width - 3, pen.image.height - 3), 15 * _ZOOM, None, _INK, 5)
    if not place.has("implant", "pontic"):
        tips = [(0.9 * neck, end), (0.45 * neck, end), (0, 27), (-0.45 * neck, end), (-0.9 * neck, end)]
        tips = tips if pen.is_molar else [(1.5, end), (-1.5, end)]
        sides = [(-neck, 36), (-neck, _NECK), (-neck, _NECK), (neck, _NECK), (neck, _NECK), (neck, 36)]
        pen.shape([*sides, *tips], fill, edge)
    if not place.has("implant", "pontic", "retained root"):
        pen.shape(_crown(pen, place.fdi), fill, edge)
    if place.has("missing"):
        for side in (-11, 11):
            pen.line([(side, 6), (-side, 48)], _INK, 1.6)
    if place.has("undetermined"):
        pen.draw.text((pen.image.width / 2, 14 * _ZOOM), "...", _INK, ImageFont.load_default(16 * _ZOOM), "ms")


def _draw_restorations(pen: _Pen, place: Place) -> None:
    if place.has("implant"):
        pen.shape([(-4, 15), (-4, 15), (4, 15), (4, 15), (5, 50), (0, 55), (-5, 50)], _BLUE, _BLUE)
        for y in range(25, 52, 5):
            pen.line([(-7, y + 1), (7, y - 1)], _BLUE, 1.6)
    if place.has("root_canal_filling"):
        for x in _apices(pen):
            pen.line([(0.6 * x, _NECK), (x, 36), (x, pen.length - 3)], _BLUE, 2.6)
    if place.has("bridge", "pontic"):
        pen.line([(-SIZE[0], 11), (SIZE[0], 11)], _BLUE, 4)
    if place.has("crown", "bridge", "pontic"):
        pen.shape(_crown(pen, place.fdi), _SKY, _BLUE, 2.4)
    if place.has("filling"):
        pen.shape([(-5, 6), (-5, 6), (5, 6), (5, 6), (5, 16), (-5, 16)], _BLUE, _BLUE)
    if place.has("orthodontic_device"):
        pen.line([(-SIZE[0], 17), (SIZE[0], 17)], _INK, 1)
        for x in (-2.5, 2.5):
            pen.line([(x, 13), (x, 21)], _INK, 1.6)


def _draw_lesions(pen: _Pen, place: Place) -> None:
    """What is only suggested is hollow."""
    for name, surface in sorted(place.marks):
        fill = _VERMILION if name.endswith("confirmed") else (255, 255, 255)
        if name.startswith("caries"):
            side = {"mesial": 1, "distal": -1}.get(surface, 0)
            if side:
                corners = [(side * (pen.half + 1), 4), (side * (pen.half + 1), 18), (side * (pen.half - 9), 11)]
            else:
                corners = (
                    [(-6.5, -1), (6.5, -1), (0, 9)]
                    if surface in ("occlusal", "incisal")
                    else [(-6.5, 22), (6.5, 22), (0, 12)]
                )
            pen.shape([corner for corner in corners for _ in range(2)], fill, _VERMILION, 2)
        elif name.startswith("apical"):
            x, y = _apices(pen)[-1], pen.length
            pen.shape([(x - 6, y - 6), (x + 6, y - 6), (x + 6, y + 6), (x - 6, y + 6)], fill, _VERMILION, 2)
