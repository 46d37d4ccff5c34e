"""Margins, labels and grey curves change no finding."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from dentalai.radiograph import Radiograph
from dentalai.recognition import analyse_radiograph

LEFT, TOP = 430, 260


def on_page(pixels, size, colour):
    page = Image.new("L", size, colour)
    for y in range(TOP + len(pixels) + 30, size[1], 24):
        ImageDraw.Draw(page).text((20, y), "The findings are described below. " * 6, 255 - colour, font_size=16)
    page.paste(Image.fromarray(pixels), (LEFT, TOP))
    return np.asarray(page)


def on_screen(pixels):
    screen = Image.fromarray(on_page(pixels, (1920, 1080), 40))
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, 1920, 130), 225)
    draw.rectangle((0, 130, 330, 1080), 180)
    screen.paste(Image.fromarray(pixels).resize((100, 60)), (40, 200))
    return np.asarray(screen)


def on_grainy_paper(pixels):
    page = on_page(pixels, (1800, 2500), 235) + np.random.default_rng(0).normal(0, 1.5, (2500, 1800))
    page[TOP : TOP + pixels.shape[0], LEFT : LEFT + pixels.shape[1]] = pixels
    return page


MARGINS = {
    "page": lambda pixels: on_page(pixels, (1800, 2500), 255),
    "screenshot": on_screen,
    "scanned page": on_grainy_paper,
}


@pytest.fixture(scope="module")
def clean(panoramic, periapical, models):
    images = {"panoramic": panoramic, "periapical": periapical}
    return {
        kind: analyse_radiograph(Radiograph.of(own.radiograph.pixels), models=models) for kind, own in images.items()
    }


def assert_same_outlines(found, clean, least_iou, left=0, top=0):
    assert (found.masks.keys(), found.findings.warnings) == (clean.masks.keys(), [])
    for name, own in found.masks.items():
        assert replace(own, top=own.top - top, left=own.left - left).iou(clean.masks[name]) > least_iou


@pytest.mark.parametrize("kind", ["panoramic", "periapical"])
@pytest.mark.parametrize("name", MARGINS)
def test_margins_of_any_size_and_colour_are_cropped(name, kind, clean, models):
    found = analyse_radiograph(Radiograph.of(MARGINS[name](clean[kind].image.pixels)), models=models)
    assert_same_outlines(found, clean[kind], 0.85, LEFT, TOP)


@pytest.mark.parametrize("kind", ["panoramic", "periapical"])
@pytest.mark.parametrize("label", [0, 65535])
def test_a_label_far_from_the_anatomys_grey_changes_nothing(label, kind, clean, models):
    pixels = 30000 + 8 * clean[kind].image.pixels.astype(np.uint16)
    pixels[-12:-2, 5:40] = label
    assert_same_outlines(analyse_radiograph(Radiograph.of(pixels), models=models), clean[kind], 0.85)


@pytest.mark.parametrize("gamma", [0.2, 4])
def test_a_steep_grey_curve_changes_no_tooth(gamma, clean, models):
    found = analyse_radiograph(Radiograph.of((clean["panoramic"].image.pixels / 255) ** gamma), models=models)
    assert_same_outlines(found, clean["panoramic"], 0.8)


def test_metal_far_above_the_anatomys_grey_is_not_taken_for_a_label(periapical, models):
    pixels, crown = periapical.radiograph.pixels.astype(float), periapical.teeth[46].both(periapical.anatomical_crowns)
    pixels += 600 * ndimage.gaussian_filter(crown.full(pixels.shape).astype(float), 0.4).round(2)
    found = analyse_radiograph(Radiograph.of(pixels.clip(0, 600)), models=models)
    assert max(found.masks[name].iou(crown) for name in ("crown", "filling") if name in found.masks) > 0.8
