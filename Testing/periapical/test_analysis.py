"""The analysis of intraoral radiographs, and `dentalai periapical`."""

import json

import nrrd
import numpy as np
import pytest
from PIL import Image, ImageDraw

from dentalai.commands import main
from dentalai.errors import DentalAIError
from dentalai.imaging.masks import Mask
from dentalai.io.radiographs import read_radiograph
from dentalai.periapical.analysis import analyse
from dentalai.phantom.intraorals import PIXEL_MM
from dentalai.radiograph import Radiograph
from dentalai.recognition import analyse_radiograph


@pytest.fixture(scope="module")
def result(periapical, models):
    return analyse(periapical.radiograph, models=models)


def test_the_classes_are_outlined_and_exclude_each_other(result, periapical):
    for name, least in (("tooth", 0.75), ("pulp", 0.5), ("bone", 0.85)):
        assert result.masks[name].iou(periapical.masks[name]) > least
    assert result.masks["tooth"].shared(result.masks["pulp"]) == 0
    assert result.findings.get("tooth").area_mm2 == pytest.approx(result.masks["tooth"].area * PIXEL_MM**2)


def test_a_named_region_numbers_each_tooth(periapical, models):
    result = analyse(periapical.radiograph, models=models, region="lower right")
    for fdi in (47, 46, 45):
        assert result.masks[f"tooth_{fdi}"].iou(periapical.teeth[fdi]) > 0.75
    assert {one.site for one in result.findings.bone_levels if one.fdi == 46} == {"mesial", "distal"}


def test_an_apical_lesion_is_outlined_only_as_a_scored_entry(result):
    assert "apical_periodontitis" not in result.masks
    assert not any("Apical periodontitis" in text for text in result.findings.not_assessed)


def test_a_cone_cut_is_background(periapical, models):
    pixels = periapical.radiograph.pixels.copy()
    y, x = np.indices(pixels.shape)
    pixels[cut := np.hypot(x - 0.8 * pixels.shape[1], y - 0.8 * pixels.shape[0]) > 0.9 * pixels.shape[1]] = 255
    for mask in analyse(Radiograph.of(pixels), models=models).masks.values():
        assert mask.shared(Mask.of(cut)) < 0.1 * cut.sum()


@pytest.mark.parametrize("turn", [0, 1, 2, 3])
def test_the_way_that_the_sensor_lay_does_not_matter(turn, result, periapical, models):
    turned = analyse(Radiograph.of(np.rot90(periapical.radiograph.pixels, turn)), models=models)
    back = np.rot90(turned.masks["tooth"].full(turned.findings.size[::-1]), -turn)
    assert Mask.of(back).iou(result.masks["tooth"]) > (0.995 if turn else 0.99999)


@pytest.mark.parametrize("card", [0, 255])
def test_each_image_of_a_lettered_mount_is_analysed_as_if_alone(card, result, periapical, models):
    film, mount = Image.fromarray(periapical.radiograph.pixels.clip(8, 247)), Image.new("L", (990, 600), card)
    corners = [(30, 30), (350, 45), (680, 30), (150, 330), (500, 340)]
    for corner in corners:
        mount.paste(film, corner)
        ImageDraw.Draw(mount).text((corner[0] + 40, corner[1] - 20), "lower right", 255 - card)
    found = analyse_radiograph(Radiograph.of(np.asarray(mount)), models=models)
    assert [tuple(rectangle[:2]) for rectangle in found.findings.images] == corners
    tooth = found.masks["tooth"].full((600, 990))
    for x0, y0, x1, y1 in found.findings.images:
        assert Mask.of(tooth[y0:y1, x0:x1]).iou(result.masks["tooth"]) > 0.95


def test_a_panoramic_is_refused(panoramic, models):
    with pytest.raises(DentalAIError, match="not look like a periapical"):
        analyse(panoramic.radiograph, models=models)


def test_the_command_writes_a_segment_for_each_class(tmp_path, periapical, result):
    Image.fromarray(periapical.radiograph.pixels).save(tmp_path / "a.tif")
    assert main(["periapical", str(tmp_path / "a.tif"), "-o", str(tmp_path)]) == 0
    labels, header = nrrd.read(str(tmp_path / "a/segments.seg.nrrd"))
    index = next(key.removesuffix("_ID") for key, value in header.items() if key.endswith("_ID") and value == "tooth")
    layer = labels[int(header[f"{index}_Layer"]), ..., 0].T
    assert Mask.of(layer == int(header[f"{index}_LabelValue"])).iou(result.masks["tooth"]) == 1
    assert json.loads((tmp_path / "a/findings.json").read_bytes())["areas"][0]["area_mm2"] is None


def test_real_intraoral_images_are_recognised_each_as_one(test_data, models):
    paths = [*sorted((test_data / "bitewing/train/images").iterdir())[::4], *(test_data / "periapical-check").iterdir()]
    for path in paths:
        findings = analyse_radiograph(read_radiograph(path), models=models).findings
        assert (findings.kind, len(findings.images), findings.warnings) == ("intraoral", 1, []), path.name
