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
from dentalai.radiograph import Radiograph
from dentalai.recognition import analyse_radiograph


@pytest.fixture(scope="module")
def result(periapical, models):
    return analyse(periapical.radiograph, models=models)


def test_tooth_and_pulp_are_outlined_and_the_rest_is_not_assessed(result, periapical):
    assert result.masks["tooth"].iou(periapical.masks["tooth"]) > 0.7
    assert result.masks["pulp"].iou(periapical.masks["pulp"]) > 0.5
    assert result.masks["tooth"].shared(result.masks["pulp"]) == 0
    assert result.findings.areas[0].area_mm2 == pytest.approx(result.masks["tooth"].area * 0.16**2)
    for name in ("Bone", "apical periodontitis", "implant", "orthodontic device"):
        assert name in result.findings.not_assessed[0]


@pytest.mark.parametrize("turn", [0, 1, 2, 3])
def test_the_way_that_the_sensor_lay_does_not_matter(turn, result, periapical, models):
    turned = analyse(Radiograph.of(np.rot90(periapical.radiograph.pixels, turn)), models=models)
    back = np.rot90(turned.masks["tooth"].full(turned.findings.size[::-1]), -turn)
    assert Mask.of(back).iou(result.masks["tooth"]) > (0.995 if turn else 0.99999)


@pytest.mark.parametrize("card", [0, 255])
def test_each_image_of_a_lettered_mount_is_analysed_as_if_alone(card, result, periapical, models):
    film, mount = Image.fromarray(periapical.radiograph.pixels.clip(8, 247)), Image.new("L", (900, 560), card)
    corners = [(30, 30), (320, 45), (620, 30), (150, 310), (500, 320)]
    for corner in corners:
        mount.paste(film, corner)
        ImageDraw.Draw(mount).text((corner[0] + 40, corner[1] - 20), "lower right", 255 - card)
    found = analyse_radiograph(Radiograph.of(np.asarray(mount)), models=models)
    assert [tuple(rectangle[:2]) for rectangle in found.findings.images] == corners
    tooth = found.masks["tooth"].full((560, 900))
    for x0, y0, x1, y1 in found.findings.images:
        assert Mask.of(tooth[y0:y1, x0:x1]).iou(result.masks["tooth"]) > 0.95


def test_a_panoramic_is_refused(panoramic, models):
    with pytest.raises(DentalAIError, match="not look like a periapical"):
        analyse(panoramic.radiograph, models=models)


def test_the_command_writes_a_segment_for_each_class(tmp_path, periapical, result):
    Image.fromarray(periapical.radiograph.pixels).save(tmp_path / "a.tif")
    assert main(["periapical", str(tmp_path / "a.tif"), "-o", str(tmp_path)]) == 0
    labels, header = nrrd.read(str(tmp_path / "a/segments.seg.nrrd"))
    assert (header["Segment0_ID"], header["Segment1_ID"]) == ("tooth", "pulp")
    assert Mask.of(labels[..., 0].T == 1).iou(result.masks["tooth"]) == 1
    assert json.loads((tmp_path / "a/findings.json").read_bytes())["areas"][0]["area_mm2"] is None


def test_real_intraoral_images_are_recognised_each_as_one(test_data, models):
    paths = [*sorted((test_data / "bitewing/train/images").iterdir())[::4], *(test_data / "periapical-check").iterdir()]
    for path in paths:
        findings = analyse_radiograph(read_radiograph(path), models=models).findings
        assert (findings.kind, len(findings.images), findings.warnings) == ("intraoral", 1, []), path.name
