"""What is kept of one case once it has been scored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dentalai.evaluation.bootstrap import Ratio
from dentalai.geometry import Array
from dentalai.periapical.classes import BACKGROUND


@dataclass(frozen=True)
class Instance:
    label: str
    #: Its `bbox` and perhaps its `segmentation`, as COCO has them.
    place: dict[str, Any] = field(default_factory=dict)
    score: float = 1.0
    #: Whether it passes the model's threshold. The others count only for the curves.
    reported: bool = True


@dataclass
class CaseScore:
    #: The first is the task's headline figure, for which more is better.
    ratios: dict[str, Ratio] = field(default_factory=dict)
    #: What `confusion` counts.
    unit: str = "objects"
    #: By the true label and the reported one.
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)
    #: For each true instance and each false report: its label, the score that it got, and whether it is true.
    decisions: list[tuple[str, float, bool]] = field(default_factory=list)
    #: The true instances and the reported ones in each image or slice.
    planes: list[tuple[Sequence[Instance], Sequence[Instance]]] = field(default_factory=list)
    #: Gamma from the labelled outlines, and as reported.
    angles: list[tuple[float, float]] = field(default_factory=list)

    @property
    def headline(self) -> float:
        above, below = next(iter(self.ratios.values()))
        return above / below if below else 1.0

    @property
    def mistakes(self) -> list[str]:
        if self.unit != "objects":
            return []
        texts = []
        for (true, found), count in sorted(self.confusion.items()):
            if true == found:
                continue
            text = f"{true} taken for {found}"
            if BACKGROUND in (true, found):
                text = f"false {found}" if true == BACKGROUND else f"missed {true}"
            texts.append(f"{text} ({count})" if count > 1 else text)
        return texts

    def count(self, truth: Sequence[Instance], found: Sequence[Instance], overlaps: Array, least: float) -> None:
        """Pair true instances (rows) with found ones (columns) one to one, where they overlap by at least `least`."""
        overlaps = np.reshape(overlaps, (len(truth), len(found)))
        alike = np.array([[true.label == one.label for one in found] for true in truth], bool).reshape(overlaps.shape)
        close, scores = overlaps >= least, np.array([one.score for one in found])
        reported = np.array([one.reported for one in found], bool)
        pairs = _paired(np.where(close & reported, overlaps + alike, 0))
        self.confusion.update(
            (true.label, found[pairs[i]].label if i in pairs else BACKGROUND) for i, true in enumerate(truth)
        )
        self.confusion.update(
            (BACKGROUND, one.label) for i, one in enumerate(found) if one.reported and i not in pairs.values()
        )
        pairs = _paired((close & alike) * (1 + scores))
        self.decisions += [
            (true.label, found[pairs[i]].score if i in pairs else 0.0, True) for i, true in enumerate(truth)
        ]
        self.decisions += [(one.label, one.score, False) for i, one in enumerate(found) if i not in pairs.values()]


def box_of(rectangle: Any) -> dict[str, Any]:
    x0, y0, x1, y1 = map(float, rectangle)
    return {"bbox": [x0, y0, x1 - x0, y1 - y0]}


def _paired(merits: Array) -> dict[int, int]:
    pairs: dict[int, int] = {}
    for row, column in sorted(np.argwhere(merits > 0).tolist(), key=lambda place: -merits[place[0], place[1]]):
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return pairs
