"""Labelled radiographs of phantoms."""

from collections.abc import Iterator

import numpy as np

from dentalai.datasets.cases import Annotation, Case
from dentalai.phantom.anatomy import Anatomy
from dentalai.phantom.dentition import Traits
from dentalai.phantom.head import random_head
from dentalai.phantom.intraorals import simulate_periapical
from dentalai.phantom.panoramics import simulate_panoramic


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


def simulated_periapicals(rng: np.random.Generator, anatomy: Anatomy, count: int) -> Iterator[Case]:
    """Four from each head, half of them aimed at what is rare: implants, brackets and root fillings."""
    for number in range(count):
        if number % 4 == 0:
            head = random_head(rng, Traits(child=False, metal=True, opening_mm=11), anatomy)
        rare = [t.fdi for t in head.dentition.teeth if t.kind == "implant" or t.root_filled or t.appliance != "none"]
        fdi = rng.choice(rare if rare and number % 2 else [t.fdi for t in head.dentition.teeth] or [11])
        phantom = simulate_periapical(rng, head, int(fdi))
        yield Case(
            f"phantom-{number}", phantom.radiograph.pixels, [Annotation(*item) for item in phantom.masks.items()]
        )


SIMULATED = {"panoramic": simulated_panoramics, "intraoral": simulated_periapicals}
