"""What a model of lesions was measured to find and to mark falsely, in a sentence for the user."""

import re
from collections.abc import Mapping

from dentalai.models.card import Card

#: The names of the figures on a card.
DECAYED_MARKED, SOUND_MARKED = "decayed_teeth_marked", "sound_teeth_marked"
LARGE_SENSITIVITY, FALSE_MARKS = "lesion_sensitivity, over 3 mm2", "false_marks_per_image"


def accuracy_statement(card: Card, concept: str) -> str:
    """A sensitivity is never given without its false marks, nor from images that are simulated or were learned from."""
    clauses = [
        f"{clause} in {re.sub(r'(?<=images) of .*', '', measured['on'])}"
        for measured in card.figures
        if not measured.get("seen")
        and "simulated" not in measured["on"]
        and (clause := _clause(measured["figures"], concept))
    ]
    if not clauses:
        return "How many lesions this model misses, and how many of its marks are false, has not been measured."
    return f"At its default threshold the model {'; it '.join(clauses[:2])}."


def _clause(figures: Mapping[str, Mapping[str, float]], concept: str) -> str:
    def share(name: str) -> str:
        figure = figures[name]
        return f"{figure['value']:.0%}" + (f" ({figure['low']:.0%} to {figure['high']:.0%})" if "low" in figure else "")

    if concept == "caries" and {DECAYED_MARKED, SOUND_MARKED} <= figures.keys():
        return f"marked {share(DECAYED_MARKED)} of the decayed teeth and {share(SOUND_MARKED)} of the sound ones"
    if {LARGE_SENSITIVITY, FALSE_MARKS} <= figures.keys():
        false_marks = f"{figures[FALSE_MARKS]['value']:.1f} false marks per image"
        return f"found {share(LARGE_SENSITIVITY)} of the lesions over 3 mm\u00b2, with {false_marks},"
    if {f"{concept}_sensitivity", f"{concept}_{FALSE_MARKS}"} <= figures.keys():
        false_marks = f"{figures[f'{concept}_{FALSE_MARKS}']['value']:.1f} false marks per image"
        return f"found {share(f'{concept}_sensitivity')} of the lesions, with {false_marks},"
    if {"lesion_sensitivity", "lesion_precision"} <= figures.keys():
        false_share = f"{1 - figures['lesion_precision']['value']:.0%} of its marks false"
        return f"found {share('lesion_sensitivity')} of the lesions, with {false_share},"
    return ""
