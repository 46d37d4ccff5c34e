"""What is not the patient in an intraoral image: cone cuts, corners, margins, holders, clamps and lettering."""

import cv2
import numpy as np

from dentalai.datasets.augmentation.intensity import blurred
from dentalai.datasets.films import Film, Part, bits
from dentalai.geometry import Array
from dentalai.periapical.classes import BACKGROUND

_LETTERS = list("ABCGHLMR0123456789 ./")


def add_artefacts(rng: np.random.Generator, view: Film) -> None:
    """Change a view in place. What they hide becomes background."""
    shares = {_cone_cut: 0.1, _corners: 0.2, _holder: 0.06, _clamp: 0.07, _lettering: 0.15, _margin: 0.12}
    for draw, share in shares.items():
        if rng.random() < share:
            shape = np.zeros(view.pixels.shape, np.uint8)
            grey, opacity, blur = draw(rng, shape, view)
            cover = opacity * blurred(shape / np.float32(255), blur)
            view.pixels[:] += cover * (grey - view.pixels)
            if draw is not _lettering:
                hidden = cover > 0.6
                view.allowed[hidden], view.instances[hidden] = bits(BACKGROUND), 0
                view.parts[hidden] = Part.TEETH_KNOWN


def _point(values: Array) -> tuple[int, ...]:
    return tuple(values.astype(int).tolist())


# Each of these draws into `shape`, and returns its grey value, its opacity and the blur of its edge in pixels.
def _cone_cut(rng: np.random.Generator, shape: Array, _: Film) -> tuple[float, float, float]:
    side, angle = len(shape), rng.uniform(0, 2 * np.pi)
    radius = rng.uniform(0.7, 1.2) * side
    middle = side / 2 + (radius - rng.uniform(0.25, 0.55) * side) * np.array([np.cos(angle), np.sin(angle)])
    shape[:] = 255
    cv2.circle(shape, _point(middle), int(radius), 0, -1)
    return rng.uniform(0.9, 1.1), 1, rng.uniform(0.002, 0.02) * side


def _corners(rng: np.random.Generator, shape: Array, _: Film) -> tuple[float, float, float]:
    side = len(shape)
    reach = rng.uniform(0.06, 0.22, 2) * side
    for x, y in rng.permutation([(0, 0), (0, 1), (1, 0), (1, 1)])[: rng.choice([1, 2, 4])]:
        corner, inward = np.array([x, y]) * side, reach * (1 - 2 * x, 1 - 2 * y)
        cv2.fillConvexPoly(shape, np.array([corner, corner + inward * (1, 0), corner + inward * (0, 1)], np.int32), 255)
    return float(rng.choice([0, 1])), 1, 0.7


def _margin(rng: np.random.Generator, shape: Array, _: Film) -> tuple[float, float, float]:
    """A picture that was turned in a viewer lies on black or white."""
    side = len(shape)
    box = cv2.boxPoints(((side / 2, side / 2), _point(rng.uniform(0.8, 1, 2) * side), rng.normal(0, 10)))
    shape[:] = 255
    cv2.fillConvexPoly(shape, box.astype(np.int32), 0)
    return rng.uniform(-0.2, 0) if rng.random() < 0.8 else 1.05, 1, 0.5


def _holder(rng: np.random.Generator, shape: Array, view: Film) -> tuple[float, float, float]:
    """Its bite block and its arm lie beyond the crowns."""
    is_free = cv2.erode((view.allowed == bits(BACKGROUND)).astype(np.uint8), np.ones((9, 9)))
    middle = rng.uniform(0, len(shape), 2)
    box = cv2.boxPoints(
        (_point(middle), _point(rng.uniform((0.4, 0.05), (1.2, 0.25)) * len(shape)), rng.uniform(0, 180))
    )
    cv2.fillConvexPoly(shape, box.astype(np.int32), 255)
    shape *= is_free
    return 1, rng.uniform(0.15, 1), 1


def _clamp(rng: np.random.Generator, shape: Array, view: Film) -> tuple[float, float, float]:
    """A rubber dam's clamp grips a tooth's neck with two flat jaws, which a bow joins."""
    crowns = view.instances[view.parts & Part.CROWN > 0]
    value = int(rng.choice(crowns)) if crowns.size else 0
    if 0 < value <= len(view.teeth) and any(rootward := np.array(view.teeth[value - 1].rootward)):
        mm, sideways = view.pixels_per_mm, rootward[::-1] * (1, -1) * rng.choice([-1, 1])
        neck = (
            np.argwhere((view.instances == value) & (view.parts & Part.CROWN > 0)).mean(0)[::-1] + 2.5 * mm * rootward
        )
        angle = np.degrees(np.arctan2(sideways[1], sideways[0])) + rng.normal(0, 6)
        for shift in (0, -rng.uniform(1, 3.5)):
            radii = _point(rng.uniform((6, 0.8), (13, 2.6)) * mm)
            cv2.ellipse(shape, _point(neck + shift * mm * rootward), radii, angle, 0, 360, 255, -1)
        bow = neck + mm * (rng.uniform(7, 10) * sideways - 3.5 * rootward)
        cv2.ellipse(shape, _point(bow), _point(np.array([2.5, 5]) * mm), angle, 0, 360, 255, round(1.5 * mm))
    return 1.05, rng.uniform(0.8, 1), 0.8


def _lettering(rng: np.random.Generator, shape: Array, _: Film) -> tuple[float, float, float]:
    is_lead = rng.random() < 0.5
    text = "".join(rng.choice(_LETTERS, rng.integers(1, 3) if is_lead else rng.integers(6, 22)))
    size = len(shape) / 320 * (rng.uniform(0.7, 1.3) if is_lead else rng.uniform(0.3, 0.55))
    place = _point(rng.uniform(0, 0.9, 2) * len(shape))
    cv2.putText(shape, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, 255, 3 if is_lead else 1, cv2.LINE_AA)
    return 1.05, rng.uniform(0.6, 1), 0.6
