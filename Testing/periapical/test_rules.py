"""Numbers, restorations, lesions and bone levels, from outlines that are drawn."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dentalai import teeth
from dentalai.corrections import chart
from dentalai.corrections.reviews import review
from dentalai.errors import DentalAIError
from dentalai.findings import Lesion, RadiographFindings
from dentalai.findings.entries import entries
from dentalai.imaging.masks import Mask
from dentalai.periapical import numbering
from dentalai.periapical.films import Film
from dentalai.periapical.lesions import find_lesions
from helpers.films import CROWN_MM, PIXEL_MM, ROOT_MM, SHAPE, after, box, drawn_film

RIGHT_BITEWING = ([17, 16, 15, 14], [47, 46, 45, 44])
quick = settings(max_examples=15)


def numbers(truth):
    return [tooth.fdi for tooth in truth]


def texts(result):
    return [f"{entry.place('FDI')} {entry.text}" for entry in entries(result.findings)]


def test_nothing_is_numbered_or_missing_until_something_is_named():
    result, truth = drawn_film(*RIGHT_BITEWING)
    assert numbers(truth) == [None] * 8
    assert (result.findings.missing, result.findings.undetermined) == ([], list(teeth.PERMANENT))
    assert texts(result)[:2] == [
        "?1 Molar",
        "?1 Bone level: mesial 2.0 mm or 17 % of the root; distal 2.0 mm or 17 % of the root",
    ]


@quick
@given(st.sampled_from(teeth.JAWS), st.integers(0, 12), st.integers(0, 3), st.integers(0, 3))
def test_one_named_tooth_numbers_its_row_however_the_sensor_lay(jaw, first, named, turns):
    result, truth = drawn_film(teeth.ARCH[jaw][first : first + 4], turns=turns)
    tooth = list(truth)[named]
    chart.renumber(result.findings, tooth.id, truth[tooth])
    assert numbers(truth) == list(truth.values())
    assert [tooth.id for tooth in truth] == [f"tooth_{fdi}" for fdi in truth.values()]


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_other_jaw_follows_and_a_mirrored_image_is_read_by_its_teeth(mirrored):
    result, truth = drawn_film(*RIGHT_BITEWING, mirrored=mirrored)
    result = after(result, chart.renumber(result.findings, "unnumbered_6", 46))
    assert numbers(truth) == list(truth.values())
    assert result.findings.outside_scan == sorted(set(teeth.PERMANENT) - set(truth.values()))
    assert [one.site for one in result.findings.bone_levels if one.fdi == 46] == ["distal", "mesial"][
        :: 1 - 2 * mirrored
    ]


def test_a_gap_skips_its_number_and_is_not_called_missing():
    result, truth = drawn_film([34, 35, 36, 37], absent=[36])
    result = after(result, chart.name_region(result.findings, "lower left", 1))
    assert (numbers(truth), result.findings.undetermined, result.findings.missing) == ([34, 35, 37], [36], [])


def test_a_childs_teeth_get_primary_numbers():
    result, truth = drawn_film([63, 64, 65, 26], [73, 74, 75, 36])
    chart.name_region(result.findings, "left bitewing", 1)
    assert numbers(truth) == list(truth.values())


def test_the_last_word_on_the_side_counts_and_notes_follow_their_tooth():
    result, truth = drawn_film([47, 46, 45, 44])
    review(result.findings, "bone_level:unnumbered_2", note="watch")
    result = after(result, chart.renumber(result.findings, "unnumbered_3", 35))
    result = after(result, chart.renumber(result.findings, "tooth_36", 46))
    assert numbers(truth) == [47, 46, 45, 44]
    assert [entry.places for entry in entries(result.findings) if entry.note] == [(46,)]


def test_a_stated_region_numbers_the_teeth_only_if_they_bear_it_out():
    for region, expected in (("lower right", [47, 46, 45, 44]), ("lower left", None), ("upper right", None)):
        result, truth = drawn_film([47, 46, 45, 44])
        numbering.number_as_stated(Film.all_of(result.findings)[0], numbering.REGIONS[region])
        assert numbers(truth) == (expected or [None] * 4)
        assert bool(result.findings.warnings) == (not expected)


def test_a_bitewing_that_shows_the_other_side_than_the_named_one_says_so_until_it_is_numbered():
    result, truth = drawn_film([17, 16, 15], [47, 46, 45])
    for upper, lower in zip(list(truth)[:3], list(truth)[3:], strict=True):  # so that no spacing tells the jaws apart
        upper.contacts = [[x, y] for (_, y), (x, _) in zip(upper.contacts, lower.contacts[::-1], strict=True)]
    chart.name_region(result.findings, "Left bitewing", 1)
    assert (numbers(truth), result.findings.warnings) == ([None] * 6, [numbering.UNDECIDED])
    chart.name_region(result.findings, "Right bitewing", 1)
    assert (numbers(truth), result.findings.warnings) == (list(truth.values()), [])


def test_a_region_or_an_image_that_does_not_exist_is_refused():
    findings = drawn_film([47, 46])[0].findings
    with pytest.raises(DentalAIError, match="choose from upper right"):
        chart.name_region(findings, "left", 1)
    with pytest.raises(DentalAIError, match="no intraoral image 2"):
        chart.name_region(findings, "lower left", 2)


@quick
@given(st.floats(0.5, 8), st.integers(0, 3), st.booleans())
def test_a_bone_level_is_the_distance_from_the_crown_to_the_crest(level_mm, turns, calibrated):
    levels = drawn_film([46, 45, 44], level_mm=level_mm, turns=turns, calibrated=calibrated)[0].findings.bone_levels
    assert len(levels) == 6
    for level in levels:
        assert level.level_mm == (pytest.approx(level_mm, abs=0.25) if calibrated else None)
        assert level.root_share == pytest.approx(100 * level_mm / ROOT_MM, abs=3)


def test_there_is_no_share_where_the_apex_does_not_show_and_no_level_without_a_crest():
    result, _ = drawn_film([46, 45])
    result.findings.items = result.findings.areas
    cut = after(result, {}, bone=result.masks["bone"].within(box(0, 0, 52, 38).rectangle))
    assert [(one.level_mm > 0, one.root_share) for one in cut.findings.bone_levels] == [(True, None)] * 4
    result.findings.items = result.findings.areas
    assert not after(result, {}, bone=box(45, 40, 50, 44)).findings.bone_levels


@pytest.mark.parametrize(("margin_mm", "sides"), [(0, 2), (4.5, 1)])
def test_a_root_that_a_blank_margin_cuts_lengthwise_has_lost_no_bone(margin_mm, sides):
    result, (molar, _) = drawn_film([46, 45])
    result.findings.items = result.findings.areas
    y, x = np.indices(SHAPE) * PIXEL_MM
    beside_apex, margin = Mask.of(x < (4.5 + 0.8 * (y - 36)) * (y > 36)), Mask.of(x <= margin_mm)
    outlines = {molar.id: result.masks[molar.id].without(beside_apex), "bone": result.masks["bone"].union(beside_apex)}
    levels = after(result, {}, **{name: own.without(margin) for name, own in outlines.items()}).findings.bone_levels
    assert [one.level_mm for one in levels if molar.id in one.sources] == pytest.approx([2] * sides, abs=0.25)


@pytest.fixture
def restored():
    """47 has a filling and 46 is an implant. A bridge runs from 45 over 44 to 43."""
    result, _ = drawn_film([47, 46, 45, 44, 43], absent=[46, 44])
    crowns = box(13, 22.5, 23, 29).union(box(24, 22.5, 44.5, 29))
    added = {"filling": box(5, 23, 9, 26), "implant": box(16, 29, 20, 40), "crown": crowns}
    return after(result, chart.renumber(result.findings, "unnumbered_1", 47), **added)


def test_restorations_are_charted_at_their_places(restored):
    charted = [(one.kind, one.teeth, one.pontics) for one in restored.findings.restorations]
    assert sorted(charted) == [
        ("bridge", [45, 43], [44]),
        ("crown", [46], []),
        ("filling", [47], []),
        ("implant", [46], []),
    ]


def test_a_rejected_or_changed_restoration_leaves_its_class(restored):
    review(restored.findings, "filling:tooth_47", change="crown")
    changed = after(restored, {})
    assert "47 Crown" in texts(changed)
    assert "filling" not in changed.shown_masks
    assert changed.shown_masks["crown"].area == restored.masks["crown"].area + restored.masks["filling"].area
    review(restored.findings, "filling:tooth_47", status="rejected")
    assert after(restored, {}).shown_masks["crown"].area == restored.masks["crown"].area


@pytest.mark.parametrize(
    ("lesion", "text"),
    [
        (box(12, 25, 13, 26.5), "46 Caries, mesial: in the enamel"),
        (box(2, 25, 4.8, 27), "46 Caries, distal: into the dentin"),
        (box(6.5, 23, 8.5, 27.6), "46 Caries, occlusal: near the pulp"),
    ],
)
def test_caries_has_its_tooth_surface_and_depth(lesion, text):
    result, _ = drawn_film([46, 45])
    result.findings.items.append(Lesion(id="caries_1", mask=lesion.encoded()))
    enamel = box(2, 22.5, 13.1, 22.5 + CROWN_MM).without(box(3.5, 24.5, 11.6, 30))
    renamed = chart.renumber(result.findings, "unnumbered_1", 46)
    assert text in texts(after(result, renamed, enamel=enamel, pulp=box(6, 28, 9, 33)))


def test_a_shadow_that_the_images_edge_cuts_scores_half():
    result, _ = drawn_film([46, 45])
    result.findings.images = [[30, 0, 520, 440]]
    (film,) = Film.all_of(result.findings)

    def score(left_mm):
        shadow = box(left_mm, 24, left_mm + 2, 26).full(SHAPE)[:, 30:]
        return find_lesions(film, "caries", shadow * np.float32(0.9), result.masks)[0].score

    assert score(3) == pytest.approx(score(6) / 2, abs=0.01)


def test_all_of_it_is_stored(restored):
    content = json.loads(json.dumps(restored.findings.to_dict()))
    again = RadiographFindings.from_dict(content)
    assert again.to_dict() == content
    assert [entry.text for entry in entries(again)] == [entry.text for entry in entries(restored.findings)]
