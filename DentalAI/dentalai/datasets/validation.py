"""What can be wrong with a labelled case."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_scans import centers_of, header_correction
from dentalai.datasets.cases import Case, ScanCase
from dentalai.datasets.image_hash import image_hash
from dentalai.datasets.index import Entry
from dentalai.datasets.labels import DOUBTFUL, KNOWN, SOUND
from dentalai.errors import DataSetError, DentalAIError
from dentalai.geometry import Array, rectangle_middles
from dentalai.models.tasks import task_named
from dentalai.radiographs.canonical_frame import typical
from dentalai.terminology import INTRAORAL

_LEARN_FROM_BOXES = ("tooth_instances", "conditions", "image_type")


@dataclass
class Validation:
    """The outcome of reading a data set through once."""

    #: The usable cases, and the fingerprint of each.
    entries: list[Entry] = field(default_factory=list)
    hashes: list[str] = field(default_factory=list)
    #: Each names its file. A problem stops the work, and a note does not.
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def sound_cases(
        self, entries: Sequence[Entry], task: str, *, labelled: bool = True, boxes_suffice: bool = False
    ) -> Iterator[Case | ScanCase]:
        """Read each case, and yield those without a problem."""
        for entry in entries:
            if labelled and not entry.pair:
                self.notes.append(f"{entry.image}: it has no labels, and is left out")
                continue
            try:
                case = entry.load()
            except DentalAIError as error:
                self.problems.append(str(error))
                continue
            found = (
                _structure_problems(case) if entry.of_structures else _problems(case, entry.kind, task, boxes_suffice)
            )
            problems = [f"{entry.label_file}: {text}" for text in found]
            self.problems += problems
            if not problems:
                self.notes += [f"{entry.label_file}: {text}" for text in _notes(case)]
                self.entries.append(entry)
                self.hashes.append(image_hash(case))
                yield case

    def conclude(self, *, skip_faulty: bool) -> None:
        if self.problems and not skip_faulty:
            count = "1 problem" if len(self.problems) == 1 else f"{len(self.problems)} problems"
            raise DataSetError(
                "\n".join([f"the data has {count}; correct them, or skip the faulty cases", *self.problems])
            )
        self.notes += [f"{problem}; it is left out" for problem in self.problems]


def _structure_problems(case: Case | ScanCase) -> Iterator[str]:
    if unnamed := sorted({name.replace("_", " ") for name in case.names if re.fullmatch(r"(value_)?\d+", name)}):
        yield f"the label {', '.join(map(repr, unnamed))} has no name; map it to a name or to background"
    if isinstance(case, Case) and any(shape.boxed for shape in case.shapes):
        yield "it has boxes, and a segmentation needs outlines"


def _problems(case: Case | ScanCase, kind: str, task: str, boxes_suffice: bool) -> Iterator[str]:
    if unknown := sorted(set(case.names) - set(KNOWN[kind])):
        named = ", ".join(name for name in KNOWN[kind] if not name.isdigit())
        yield f"unknown class {', '.join(map(repr, unknown))}; map it to one of an FDI number, {named} or background"
    if isinstance(case, ScanCase):
        centers = centers_of(case)
        if len(centers) < 2:
            yield "fewer than two of its teeth are numbered, so the head's pose cannot be told"
    else:
        numbered = {teeth.parse(shape.label): shape.mask.rectangle for shape in case.shapes}
        centers = {fdi: rectangle_middles(rectangle) for fdi, rectangle in numbered.items() if fdi}
        needs_outlines = not boxes_suffice and task_named(task).type not in _LEARN_FROM_BOXES
        boxed = {shape.label for shape in case.shapes if shape.boxed and not teeth.parse(shape.label)}
        if needs_outlines and boxed - ({SOUND, DOUBTFUL} if task.startswith(INTRAORAL) else set()):
            yield f"it has boxes, and {task} needs outlines"
    upper, lower = (_leftward(centers, jaw) for jaw in teeth.JAWS)
    flat = isinstance(case, Case)
    if upper is not None and lower is not None and upper @ lower < 0:
        yield f"the {'upper' if flat and upper[0] < 0 else 'lower'} quadrants look swapped"
    elif flat and any(side is not None and side[0] < 0 for side in (upper, lower)):
        yield "left and right look swapped: the patient's right belongs on the image's left"


def _leftward(centers: Mapping[int, Array], jaw: teeth.Jaw) -> Array | None:
    """The way in which a jaw's numbers run from right to left, if it has teeth on both sides."""
    own = [fdi for fdi in centers if teeth.jaw_of(fdi) == jaw]
    across = np.array([typical(fdi)[0] for fdi in own])
    if len(own) < 3 or not across.min() < 0 < across.max():
        return None
    return np.asarray((across - across.mean()) @ np.array([centers[fdi] for fdi in own]))


def _notes(case: Case | ScanCase) -> Iterator[str]:
    if twice := [name for name, count in Counter(case.names).items() if count > 1 and teeth.parse(name)]:
        yield f"{', '.join(twice)} is used more than once"
    if isinstance(case, Case) and any(shape.is_one_of_some for shape in case.shapes):
        yield f"only the teeth of {case.name} that have a diagnosis are labelled, and the others count as absent"
    if isinstance(case, ScanCase) and not np.allclose(header_correction(case), np.eye(4)):
        yield "its labels contradict the orientation in the header, so the scan is turned to fit them"
