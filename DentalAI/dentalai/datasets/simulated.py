"""Labelled radiographs of phantoms."""

from collections.abc import Iterator

import numpy as np

from dentalai.datasets.cases import Annotation, Case
from dentalai.periapical.classes import ANATOMICAL_CROWN
from dentalai.phantom.anatomy import Anatomy
from dentalai.phantom.dentition import Traits
from dentalai.phantom.head import random_head
from dentalai.phantom.intraorals import PIXEL_MM, simulate_bitewing, simulate_periapical
from dentalai.phantom.panoramics import simulate_panoramic

FILMS_OF_A_HEAD = 4


def simulated_panoramics(rng: np.random.Generator, anatomy: Anatomy, count: int) -> Iterator[Case]:
    """Half are of children, and a third of the adults have an impacted canine."""
    for number in range(count):
        impacted = {int(rng.choice((13, 23))): rng.uniform(-9, 6)} if number % 3 == 0 else {}
        traits = Traits(child=number % 2 == 1, impacted=impacted, opening_mm=rng.uniform(1, 7))
        phantom = simulate_panoramic(int(rng.integers(2**62)), traits, anatomy)
        shapes = []
        for tooth, mask in phantom.outlines:
            label = str(tooth.number) if tooth.number else {"pontic": "bridge"}.get(tooth.kind, tooth.kind)
            shapes.append(Annotation(label, mask, unerupted=not tooth.erupted))
        yield Case(f"phantom-{number}", phantom.radiograph.pixels, shapes)


def simulated_intraorals(rng: np.random.Generator, anatomy: Anatomy, count: int) -> Iterator[Case]:
    """A quarter are bitewings. Half of the periapicals are aimed at what is rare: implants, brackets, root fillings."""
    for number in range(count):
        takes_bitewings = number // FILMS_OF_A_HEAD % 4 == 3
        if number % FILMS_OF_A_HEAD == 0:
            head = random_head(rng, _intraoral_traits(rng, takes_bitewings), anatomy)
        present = head.dentition.teeth
        rare = [t.fdi for t in present if t.kind == "implant" or t.root_filled or t.appliance != "none"]
        if takes_bitewings:
            phantom = simulate_bitewing(rng, head, int(10 * rng.integers(1, 5) + rng.integers(5, 8)))
        else:
            fdi = rng.choice(rare if rare and number % 2 else [tooth.fdi for tooth in present] or [11])
            phantom = simulate_periapical(rng, head, int(fdi))
        shapes = {**phantom.teeth, **phantom.masks, ANATOMICAL_CROWN: phantom.anatomical_crowns}
        yield Case(
            f"phantom-{number}",
            phantom.radiograph.pixels,
            [Annotation(str(label), mask) for label, mask in shapes.items() if mask.area],
            PIXEL_MM,
        )


def _intraoral_traits(rng: np.random.Generator, bites: bool) -> Traits:
    """The jaws close on a bitewing's tab, and are held apart by a periapical's holder."""
    child = bool(rng.random() < (0.25 if bites else 0.06))
    return Traits(
        child=child,
        metal=not child and rng.random() < 0.7,
        opening_mm=rng.uniform(1, 4) if bites else rng.uniform(12, 24),
        bone_loss_mm=rng.uniform(1, 4) * (not child and rng.random() < 0.3),
    )


SIMULATED = {"panoramic": simulated_panoramics, "intraoral": simulated_intraorals}
