from dataclasses import replace

import numpy as np
import pytest

from dentalai.datasets.aligned_panoramics import AlignedPanoramic
from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.samplers.canines import generated_canines
from dentalai.imaging.masks import Mask
from dentalai.models.tasks import TASKS
from dentalai.phantom.dentition import Traits
from dentalai.phantom.scans import simulate
from helpers.dicom_files import write_nnunet
from helpers.radiograph_files import patients, write_labelme, write_masks


@pytest.fixture(scope="module")
def cases_for(case, periapical, tmp_path_factory):
    """Gives a task's folder of a few generated cases, and the names of the values in its masks."""
    folder = tmp_path_factory.mktemp("generated")
    for number, one in enumerate(
        generated_canines(np.random.default_rng(0), [AlignedPanoramic.of(p) for p in patients(case, 3)], 4)
    ):
        lesions = [
            Mask(np.ones((9, 9), bool), s.mask.top + 12, s.mask.left + 4) for s in one.shapes if s.label[0] == "4"
        ]
        for lesion in lesions:
            one.pixels[lesion.slices] *= 0.3
        write_labelme(
            folder / "panoramic",
            replace(
                one,
                name=str(number),
                shapes=[*one.shapes, *(Annotation(label, m) for m in lesions for label in ("caries", "crown"))],
            ),
        )
    film = Case("film", periapical.radiograph.pixels, [Annotation(*item) for item in periapical.masks.items()])
    write_masks(folder / "intraoral", film, {name: value for value, name in enumerate(periapical.masks, 1)})
    singles = [Annotation(str(fdi), mask) for fdi, mask in periapical.teeth.items()]
    write_labelme(folder / "intraoral-teeth", replace(film, shapes=singles))
    write_nnunet(folder / "cbct", {f"scan{seed}": simulate(seed, Traits(child=False), voxel_mm=0.5) for seed in (1, 2)})

    def of(task):
        kind = task if task == "intraoral-teeth" else TASKS[task].modalities[0]
        names = {str(value): name for value, name in enumerate(periapical.masks, 1)}
        return folder / kind, names if kind == "intraoral" else {}

    return of
