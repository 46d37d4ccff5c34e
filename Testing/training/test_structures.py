"""A user trains a segmentation of a structure that DentalAI does not know, and Detect then outlines it."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from dentalai.commands import main
from dentalai.errors import DentalAIError
from dentalai.geometry import Grid
from dentalai.io.itk_files import write_image
from dentalai.io.seg_nrrd import read_segments, write_segmentation
from dentalai.models.tiling import tiled
from dentalai.terminology import Style, concept_of
from dentalai.training.recipe import read_recipe
from dentalai.volume import Volume
from helpers.training_runs import trained


def write_scan(folder, seed):
    """A bright ball with a brighter core, whose labels overlap."""
    rng, grid = np.random.default_rng(seed), Grid.around(0, (40, 40, 40), 0.8)
    radius = np.linalg.norm(grid.coordinates(rng.uniform(-4, 4, 3)), axis=0)
    values = np.select([radius < 4, radius < 9, radius < 15], [2500, 1200, 0], -1000) + rng.normal(0, 40, grid.shape)
    folder.mkdir(parents=True, exist_ok=True)
    write_image(Volume(values.astype(np.int16), grid).to_itk(), folder / f"{seed}.nrrd")
    segments = {"Apical periodontitis": 9, "Odontoma": 4}
    segments = {name: Volume((radius < size).astype(np.float32), grid) for name, size in segments.items()}
    write_segmentation(folder / f"{seed}.seg.nrrd", segments, grid, lambda name: Style(name, concept_of("other")))


def figures(capsys, task, data, model, *more):
    capsys.readouterr()
    assert main(["evaluate", "--json", "--task", task, "--data", str(data), "--model", str(model), *more]) == 0
    return {name: figure["value"] for name, figure in json.loads(capsys.readouterr().out)["figures"].items()}


def test_overlapping_structures_of_a_scan_are_learned_measured_and_detected(tmp_path, capsys):
    for seed in range(4):
        write_scan(tmp_path / ("new" if seed == 3 else "cases"), seed)
    recipe = replace(
        read_recipe("cbct-structures"),
        steps=120,
        learning_rate=0.02,
        network={"widths": [8, 16], "depths": [1, 1]},
        preprocessing={"voxel_mm": 0.8, "patch": [24, 24, 24]},
    )
    model = tmp_path / "model"
    card, _ = trained(recipe, model, cases=tmp_path / "cases")
    assert card.classes == ["apical_periodontitis", "odontoma"]
    measured = figures(capsys, "cbct-structures", tmp_path / "new", model, "-o", str(tmp_path / "evaluation"))
    assert min(measured["apical_periodontitis_dice"], measured["odontoma_dice"]) > 0.7
    assert measured["apical_periodontitis_hd95_mm"] < 3

    assert main(["cbct", str(tmp_path / "new/3.nrrd"), "-o", str(tmp_path), "--model", str(model)]) == 0
    found = {one["concept"]: one for one in json.loads((tmp_path / "3/findings.json").read_bytes())["structures"]}
    lesion = found["apical_periodontitis"]
    assert "odontoma" in found
    segments = read_segments(tmp_path / "3/segments.seg.nrrd")
    stored_mm3 = segments["apical_periodontitis"].inside.sum() * segments["apical_periodontitis"].grid.voxel_mm3
    assert lesion["measurements"][0]["value"] == pytest.approx(stored_mm3, rel=0.05)
    assert segments["apical_periodontitis"].code == "apical-lesion"


def write_panoramic(folder, panoramic, seed):
    """The phantom with a white disc somewhere."""
    pixels = panoramic.radiograph.pixels.copy()
    rows, columns = np.indices(pixels.shape)
    y, x = np.random.default_rng(seed).uniform(0.15, 0.85, 2) * pixels.shape
    disc = np.hypot(rows - y, columns - x) < 0.09 * len(pixels)
    pixels[disc] = pixels.max()
    for name, values in (("images", pixels), ("masks", disc.astype(np.uint8) * 255)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(values).save(folder / name / f"{seed}.png")


@pytest.mark.slow
def test_a_structure_of_a_panoramic_is_learned_from_masks_once_its_value_has_a_name(panoramic, tmp_path, capsys):
    for seed in range(16):
        write_panoramic(tmp_path / ("new" if seed == 4 else "cases"), panoramic, seed)
    recipe = replace(read_recipe("panoramic-structures"), steps=200, preprocessing={"size": [128, 64]})
    with pytest.raises(DentalAIError, match="'255' has no name"):
        trained(recipe, tmp_path / "unnamed", cases=tmp_path / "cases")
    model = tmp_path / "model"
    trained(replace(recipe, data=[{"labels": {"255": "Salivary stone"}}]), model, cases=tmp_path / "cases", folds=0)
    assert figures(capsys, "panoramic-structures", tmp_path / "new", model)["salivary_stone_dice"] > 0.6

    image = str(tmp_path / "new/images/4.png")
    assert main(["panoramic", image, "-o", str(tmp_path), "--model", str(model), "--export", "csv"]) == 0
    assert re.search(r"Salivary stone +area \d+ px", capsys.readouterr().out)
    assert "Salivary stone" in (tmp_path / "4/structures.csv").read_text(encoding="utf-8")


def test_tiles_leave_no_seam():
    image = np.random.default_rng(0).random((200, 180, 210)).astype(np.float16)
    assert np.array_equal(tiled(lambda batch: np.concatenate([batch, -batch], 1), image), [image, -image])
