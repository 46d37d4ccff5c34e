"""What a panoramic's chart holds besides its numbers: restorations at their places, impactions and apical lesions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.special import expit

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic
from dentalai.datasets.augmentation.braces import with_braces
from dentalai.findings import RadiographFindings, Tooth
from dentalai.imaging.masks import Mask
from dentalai.io.radiographs import read_radiograph
from dentalai.models.runtime import Models
from dentalai.panoramic import restorations, rules
from dentalai.panoramic.analysis import analyse
from dentalai.panoramic.channels import CONDITIONS, RESTORATIONS, UNERUPTED
from dentalai.panoramic.conditions import lesion_score
from dentalai.radiograph import Radiograph
from dentalai.radiographs.canonical_frame import typical

ORIGIN, SIZE = np.array([300, 160]), (600, 320)


def bar(start, end, width):
    image = Image.new("1", SIZE)
    ImageDraw.Draw(image).line([*(ORIGIN + start), *(ORIGIN + end)], 1, width)
    return Mask.of(np.asarray(image))


def upright(fdi, start=0, end=75, width=14):
    """From `start` to `end` units from the bite."""
    x, away = typical(fdi)[0], -1 if teeth.jaw_of(fdi) == "upper" else 1
    return bar((x, away * (start + 4)), (x, away * (end + 4)), width)


def span(first, last):
    away = -1 if teeth.jaw_of(first) == "upper" else 1
    left, right = sorted(typical(fdi)[0] for fdi in (first, last))
    return bar((left - 10, away * 16), (right + 10, away * 16), 24)


def charted(outlines, **found):
    findings = RadiographFindings(kind="panoramic", size=list(SIZE), spacing=[1, 1], calibrated=False)
    findings.frame = [ORIGIN.tolist(), [1, 1]]
    findings.teeth = [Tooth(id=teeth.IDS[n], fdi=n, jaw=teeth.jaw_of(n), erupted=True) for n in outlines]
    masks = {teeth.IDS[fdi]: mask for fdi, mask in outlines.items()}
    nothing = dict.fromkeys((*RESTORATIONS, *CONDITIONS), Mask.of(np.zeros((1, 1))))
    restorations.add_restorations(findings, masks, {**nothing, **found})
    return findings, masks


def places(findings):
    return {one.kind: (sorted(one.teeth), one.pontics) for one in findings.restorations}


@given(st.sampled_from([fdi for fdi in teeth.PERMANENT if 3 <= teeth.position(fdi) <= 6]))
def test_a_bridge_has_its_abutments_and_pontic_and_leaves_the_other_jaw_alone(absent):
    outlines = {fdi: upright(fdi, 26 if abs(fdi - absent) == 1 else 0) for fdi in teeth.PERMANENT if fdi != absent}
    findings, _ = charted(outlines, bridge=span(absent - 1, absent + 1))
    assert places(findings) == {"bridge": ([absent - 1, absent + 1], [absent])}


@given(st.sampled_from([fdi for fdi in teeth.PERMANENT if 3 <= teeth.position(fdi) <= 7]))
def test_an_implant_takes_the_free_place_and_carries_its_crown(absent):
    outlines = {fdi: upright(fdi) for fdi in teeth.PERMANENT if fdi != absent}
    findings, _ = charted(outlines, implant=upright(absent, 26, 65, 12), bridge=upright(absent, 0, 25, 18))
    assert places(findings) == {"implant": ([absent], []), "crown": ([absent], [])}


def test_crowns_that_touch_are_no_bridge_and_a_filling_outside_its_tooths_outline_is_still_its_own():
    outlines = {fdi: upright(fdi, 26 if fdi in (14, 15, 36) else 0) for fdi in teeth.PERMANENT}
    findings, _ = charted(
        outlines, bridge=span(14, 15), filling=upright(36, 4, 24, 20), root_canal_filling=upright(36, 30, 70, 3)
    )
    assert places(findings) == {"crown": ([14, 15], []), "filling": ([36], []), "root_canal_filling": ([36], [])}
    assert RadiographFindings.from_dict(findings.to_dict()).to_dict() == findings.to_dict()


def test_a_crown_that_laps_over_its_neighbour_is_not_charted_on_it():
    outlines = {fdi: upright(fdi, 26 if fdi == 15 else 0) for fdi in teeth.PERMANENT}
    findings, _ = charted(outlines, bridge=bar((typical(15)[0] - 10, -16), (typical(14)[0], -16), 24))
    assert places(findings) == {"crown": ([15], [])}


def test_a_bridge_that_is_also_outlined_as_a_filling_is_charted_once():
    outlines = {fdi: upright(fdi, 26 if fdi in (15, 17) else 0) for fdi in teeth.PERMANENT if fdi != 16}
    findings, _ = charted(outlines, bridge=span(15, 17), filling=upright(17, 2, 22, 16))
    assert [(one.kind, sorted(one.teeth), one.pontics) for one in findings.restorations] == [("bridge", [15, 17], [16])]


def test_a_crown_in_a_closed_bite_is_not_charted_on_the_opposing_tooth():
    x = typical(15)[0]
    findings, _ = charted({15: upright(15, 20, 55), 45: bar((x, -8), (x, 62), 14)}, bridge=bar((x, -28), (x, -4), 22))
    assert places(findings) == {"crown": ([15], [])}


def test_a_tooth_without_a_number_is_no_pontic():
    outlines = {fdi: upright(fdi, 26 if fdi in (15, 16, 17) else 0) for fdi in teeth.PERMANENT}
    findings, masks = charted(outlines, bridge=span(15, 17))
    findings.tooth(16).fdi = None
    findings.restorations[0].concept = "bridge"
    rules.apply_rules(findings, masks)
    assert places(findings) == {"bridge": ([15, 17], [])}


@given(
    st.sampled_from([18, 28, 38, 48]),
    st.sampled_from([(-35, "distoangular"), (0, "vertical"), (45, "mesioangular"), (88, "horizontal")]),
)
def test_winters_angle_is_positive_toward_the_mesial_in_every_quadrant(fdi, case):
    angle, name = case
    toward = np.array([-1 if teeth.is_left(fdi) else 1, 1 if fdi < 30 else -1])
    reach = 30 * toward * (np.sin(np.radians(angle)), np.cos(np.radians(angle)))
    middle = typical(fdi)[:2]
    findings, masks = charted({fdi - 1: upright(fdi - 1), fdi: bar(middle + reach, middle - reach, 24)})
    findings.tooth(fdi).erupted = False
    rules.apply_rules(findings, masks)
    (impaction,) = RadiographFindings.from_dict(findings.to_dict()).impactions
    assert (impaction.fdi, impaction.winter) == (fdi, name)
    assert impaction.angle_deg == pytest.approx(angle, abs=3)


@pytest.mark.parametrize(("partner_length", "impacted"), [(30, False), (60, True)])
def test_a_short_unerupted_third_molar_is_a_germ_unless_its_partner_has_a_root(partner_length, impacted):
    findings, masks = charted({38: upright(38, 10, 40, 26), 48: upright(48, 10, 10 + partner_length, 26)})
    for tooth in findings.teeth:
        tooth.erupted = False
    rules.apply_rules(findings, masks)
    assert [tooth.impacted for tooth in findings.teeth] == [impacted] * 2


def test_brackets_are_braces_and_no_fillings(case, models):
    aligned = AlignedPanoramic.of(case)
    plain = analyse(Radiograph.of(aligned.pixels), models=models).findings
    braced = analyse(Radiograph.of(with_braces(np.random.default_rng(0), aligned).pixels), models=models).findings
    assert "orthodontic_device" not in places(plain)
    assert places(braced).keys() - places(plain).keys() == {"orthodontic_device"}


def real(test_data, models, number):
    return analyse(read_radiograph(test_data / f"panoramic-unlabelled/{number}.jpg"), models=models).findings


def test_every_tooth_of_a_real_child_has_its_number(test_data, models):
    findings = real(test_data, models, 113)
    permanent = [fdi for fdi in teeth.PERMANENT if teeth.position(fdi) < 8]
    assert [tooth.fdi for tooth in findings.teeth] == [*permanent, 53, 54, 55, 63, 64, 65, 75, 85]
    assert {13, 15, 17, 23, 25, 27, 35, 45} <= {tooth.fdi for tooth in findings.teeth if not tooth.erupted}
    assert findings.missing == findings.apical_lesions == []


def test_real_restorations_and_an_impacted_premolar_are_charted(test_data, models):
    findings = real(test_data, models, 66)
    assert [tooth.fdi for tooth in findings.teeth if tooth.impacted] == [35]
    assert {15, 36, 46} <= {fdi for one in findings.restorations for fdi in one.pontics}
    findings = real(test_data, models, 45)
    assert {16, 17, 26, 46, 47} <= {n for one in findings.restorations if "root" not in one.kind for n in one.teeth}
    assert 22 in {lesion.fdi for lesion in findings.apical_lesions}


@pytest.mark.parametrize("number", [5, 17])
def test_toothless_jaws_have_32_missing_teeth(test_data, models, number):
    assert real(test_data, models, number).missing == list(teeth.PERMANENT)


def crop_score(path, model):
    """As the model met crops in training: at its own scale, and mirrored beyond their edges."""
    image = Image.open(path).convert("L")
    size = np.maximum(np.multiply(image.size, 0.085 / 0.28 * 1.2).round().astype(int), 2)
    pixels = (np.asarray(image.resize(size.tolist(), Image.Resampling.BICUBIC), np.float32) / 255 - 0.48) / 0.17
    padded = np.pad(pixels, ((32, 336), (32, 672)), "symmetric")[:336, :672]
    found = expit(model(padded[None, None])[0, model.card.classes.index("apical_periodontitis")])
    return lesion_score(found[16 : 16 + size[1] // 2, 16 : 16 + size[0] // 2])


def test_apical_lesions_are_told_from_sound_teeth_in_real_crops(test_data, models):
    model = models["panoramic-conditions"]
    found, false = (
        np.mean([crop_score(path, model) >= model.card.thresholds["lesion"] for path in folder.iterdir()])
        for folder in (test_data / "panoramic-crops/test" / name for name in ("apical_lesion", "sound"))
    )
    assert found > 0.6
    assert false < 0.15


def test_a_tooth_model_of_the_first_release_still_numbers_primary_teeth_by_their_places(test_data):
    models = Models(device="cpu")
    outputs = models["panoramic-teeth"].outputs

    def without_primary_numbers(views):
        scores, classes, *others = outputs(views)
        return scores, classes[..., : UNERUPTED + 1], *others

    models["panoramic-teeth"].outputs = without_primary_numbers
    assert {55, 65, 75, 85} <= {tooth.fdi for tooth in real(test_data, models, 113).teeth}
