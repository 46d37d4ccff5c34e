"""Labels that a recipe adds to those of a set."""

import json
from dataclasses import replace

import numpy as np
import pytest

from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.films import Film, bits
from dentalai.training.data import load_data
from dentalai.training.recipe import read_recipe
from helpers.films import box
from helpers.radiograph_files import write_masks

LESION = np.s_[60:70, 40:50]


def write_square(path, label):
    content = {
        "categories": [{"id": 1, "name": label}],
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "segmentation": [[40, 60, 50, 60, 50, 70, 40, 70]]}],
    }
    path.write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("annotations", "classes"),
    [("", ["tooth"]), ("caries.json", ["caries"]), (["caries.json", "doubtful.json"], ["caries", "tooth"])],
)
def test_each_file_adds_its_labels_and_doubtful_caries_may_be_tooth(annotations, classes, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (128, 128), np.uint8)
    write_masks(tmp_path / "set", Case("a", pixels, [Annotation("tooth", box(2, 2, 10, 10))]), {"tooth": 1})
    for label in ("caries", "doubtful"):
        write_square(tmp_path / f"{label}.json", label)
    source = {"folder": "set", "kind": "intraoral", "labels": {"1": "tooth"}, "annotations": annotations}
    recipe = replace(read_recipe("intraoral"), anatomy=[], data=[source])
    (tmp_path / "scratch").mkdir()
    (case,) = load_data(recipe, tmp_path, None, tmp_path / "scratch", skip_faulty=False).training.sets[0].cases
    assert (Film.of_intraoral(case, ()).allowed[LESION] == bits(*classes)).all()
