"""From the caries network's probabilities to the list, and measuring that list."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from dentalai.commands import main
from dentalai.datasets.augmentation.caries import SoundTooth, add_lesion
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import resampled
from dentalai.panoramic.analysis import analyse
from dentalai.radiograph import Radiograph
from dentalai.radiographs.accuracy import accuracy_statement


@pytest.fixture
def marking(monkeypatch, panoramic, models):
    """Analyses the phantom as if the network had given these probabilities to these rectangles."""

    def run(*marks, pixels=panoramic.radiograph.pixels):
        painted = np.zeros(pixels.shape, np.float32)
        for (x0, y0, x1, y1), probability in marks:
            painted[y0:y1, x0:x1] = probability

        def probabilities(_, area, model):
            plane = np.nan_to_num(resampled(painted, area, [side // 2 for side in model.card.preprocessing["size"]]))
            return np.stack([0 * plane, plane.clip(0, 1), 0 * plane])

        monkeypatch.setattr("dentalai.panoramic.analysis.caries_maps", probabilities)
        return analyse(Radiograph.of(pixels), models=models).findings

    return run


def on_crown(panoramic, fdi, across, size=10, down=8):
    """A square in a lower crown; `across` runs from 0 at its left edge to 1 at its right."""
    tooth = panoramic.teeth[fdi]
    columns = np.flatnonzero(tooth.block[down + size // 2]) + tooth.left
    x = round(columns[0] + across * (columns[-1] - columns[0] - size))
    return x, tooth.top + down, x + size, tooth.top + down + size


def test_a_speck_is_listed_only_at_a_higher_sensitivity(marking, panoramic):
    findings = marking((on_crown(panoramic, 46, 0), 0.95), (on_crown(panoramic, 37, 0.1, size=3), 0.95))
    assert [lesion.fdi for lesion in findings.caries] == [46]
    assert [lesion.fdi for lesion in findings.caries_set_aside] == [37]


def test_one_lesion_is_one_entry_and_one_across_a_contact_is_two(marking, panoramic):
    upper, lower = on_crown(panoramic, 46, 0, size=7, down=6), on_crown(panoramic, 46, 0, size=7, down=16)
    assert [lesion.fdi for lesion in marking((upper, 0.9), (lower, 0.9)).lesions] == [46]
    x0, y0, _, y1 = on_crown(panoramic, 46, 0, size=12)
    assert {lesion.name for lesion in marking(((x0 - 14, y0, x0 + 11, y1), 0.9)).caries} == {
        "46 distal, proximal",
        "47 mesial, proximal",
    }


def test_an_unerupted_tooth_has_no_caries(marking, panoramic):
    x, y = panoramic.teeth[23].points.mean(0).astype(int)
    assert 23 not in [lesion.fdi for lesion in marking(((x - 5, y - 5, x + 5, y + 5), 0.99)).lesions]


def test_a_destroyed_crown_needs_no_outline_and_a_shadow_in_the_bone_is_no_lesion(marking, panoramic):
    x0, y0, _, y1 = panoramic.teeth[37].rectangle
    x = (panoramic.teeth[35].rectangle[2] + x0) // 2  # 36 is absent
    findings = marking(((x - 9, y0, x + 9, y0 + 20), 0.9), ((x - 9, y1 + 5, x + 9, y1 + 25), 0.9))
    assert [Mask.decoded(lesion.mask).top for lesion in findings.caries] == [pytest.approx(y0, abs=2)]


def test_a_coarse_image_says_that_small_lesions_were_not_assessed(marking, panoramic):
    pixels = panoramic.radiograph.pixels
    fine = np.asarray(Image.fromarray(pixels).resize((2 * pixels.shape[1], 2 * pixels.shape[0])))
    assert "Caries under 3 mm" in marking().not_assessed[0]
    assert "Caries" not in " ".join(marking(pixels=fine).not_assessed)


def test_a_sensitivity_is_never_stated_without_the_false_marks(models):
    card = models["panoramic-caries"].card
    assert "of the sound ones" in accuracy_statement(card, "caries")
    assert "false marks per image" in accuracy_statement(card, "caries")
    alone = [{"on": "9 images", "figures": {"lesion_sensitivity": {"value": 0.9}}}]
    assert "has not been measured" in accuracy_statement(replace(card, figures=alone), "caries")


def test_boxes_around_teeth_score_a_model_by_tooth(marking, panoramic, panoramic_file, tmp_path, capsys):
    marking((on_crown(panoramic, 46, 0), 0.95), (on_crown(panoramic, 35, 0.5), 0.95))
    size, lines = np.array(panoramic.radiograph.pixels.shape[::-1]), []
    for label, fdi in ((0, 46), (2, 46), (0, 16), (1, 47), (1, 35), (1, 11), (2, 23)):
        low, high = panoramic.teeth[fdi].rectangle.reshape(2, 2) + np.array([[-12], [12]])
        lines.append(" ".join(map(str, [label, *(low + high) / 2 / size, *(high - low) / size])))
    (tmp_path / "a.png").write_bytes(panoramic_file.read_bytes())
    (tmp_path / "a.txt").write_text("\n".join(lines))
    (tmp_path / "classes.txt").write_text("caries\nsound\nimpacted")
    assert main(["evaluate", "--json", "--task", "panoramic-caries", "--data", str(tmp_path)]) == 0
    figures = json.loads(capsys.readouterr().out)["figures"]
    marked = [figures[f"{kind}_teeth_marked"] for kind in ("decayed", "sound", "impacted")]
    assert marked == [{"value": 0.5}, {"value": 0.3333}, {"value": 0}]


@pytest.mark.parametrize("seed", range(8))
def test_a_generated_lesion_darkens_its_own_crown_and_nothing_far_from_it(seed, panoramic):
    before, tooth = panoramic.radiograph.pixels / np.float32(255), panoramic.teeth[46]
    after = before.copy()
    _, lesion = add_lesion(np.random.default_rng(seed), after, SoundTooth(tooth, False, False), 1.1)
    assert lesion.shared(tooth) == lesion.area
    assert lesion.points[:, 1].mean() < tooth.points[:, 1].mean()
    assert (before - after)[lesion.full(before.shape)].mean() > 0.03
    assert Mask.of(before - after > 0.02).without(tooth).area < 0.1 * tooth.area


@pytest.mark.slow
def test_real_teeth_of_another_clinic_are_marked_rightly(test_data, capsys):
    others = [f"--label={name}=background" for name in ("infection", "fractured", "broken")]
    assert (
        main(
            ["evaluate", "--json", "--task", "panoramic-caries", "--data", str(test_data / "panoramic-check"), *others]
        )
        == 0
    )
    figures = json.loads(capsys.readouterr().out)["figures"]
    assert figures["decayed_teeth_marked"]["value"] > 0.76
    assert figures["sound_teeth_marked"]["value"] < 0.08
