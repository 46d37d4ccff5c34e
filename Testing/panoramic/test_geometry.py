"""Outlines, turns, surfaces and the canines' measurements, on shapes whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dentalai.findings import RadiographFindings, Tooth
from dentalai.imaging.masks import Mask
from dentalai.panoramic import rules
from dentalai.panoramic.caries import owner
from dentalai.radiograph import Radiograph, Turn, from_space, to_space
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.surfaces import site_on

pictures = arrays(bool, (7, 9))
turns = st.builds(Turn, st.booleans(), st.booleans(), st.booleans())


@given(pictures, pictures)
def test_masks_agree_with_whole_images(a, b):
    assert Mask.of(a).shared(Mask.of(b)) == (a & b).sum()
    np.testing.assert_array_equal(Mask.decoded(Mask.of(a).encoded()).full(a.shape), a)
    assert sum(piece.area for piece in Mask.of(a).pieces()) == a.sum()


@given(pictures, turns)
def test_a_turned_radiograph_keeps_each_pixel_at_its_place(picture, turn):
    plain = Radiograph.of(picture, (0.1, 0.3))
    turned = plain.turned(turn)
    back = from_space(plain.grid, to_space(turned.grid, Mask.of(turned.pixels).points))
    assert sorted(back.round(6).tolist()) == sorted(Mask.of(picture).points.tolist())
    np.testing.assert_allclose(from_space(turned.grid, to_space(turned.grid, [[1.5, 2]])), [[1.5, 2]])


def bar(tip, degrees, length=90, width=20):
    """An upper tooth whose apex leans that far to the image's right."""
    x, y = np.meshgrid(np.arange(600) + 0.5 - tip[0], np.arange(300) + 0.5 - tip[1])
    sin, cos = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    along, across = x * sin - y * cos, x * cos + y * sin
    return Mask.of((along > 0) & (along < length) & (np.abs(across) < width / 2))


def measured(outlines, spacing=(0.25, 0.25)):
    masks = {f"tooth_{fdi}": mask for fdi, mask in outlines.items()}
    findings = RadiographFindings(
        kind="panoramic", size=[600, 300], spacing=list(spacing), calibrated=True, frame=[[300, 200], [1, 1]]
    )
    findings.teeth = [
        Tooth(id=f"tooth_{fdi}", fdi=fdi, jaw="upper", score=1, rectangle=[], erupted=fdi % 10 != 3) for fdi in outlines
    ]
    rules.relate_canines(findings, masks)
    return findings


def arch(*types):
    places = {1: 12, 2: 36, 5: 100, 6: 130, 7: 165}
    return {
        quadrant + kind: bar((300 + side * places[kind], 200), 0)
        for kind in types
        for quadrant, side in ((10, -1), (20, 1))
    }


@given(st.floats(-25, 85), st.sampled_from([13, 23]))
def test_gamma_falls_as_the_crown_tips_toward_the_midline_and_is_not_folded(tilt, fdi):
    side = 1 if fdi == 23 else -1
    (canine,) = measured({**arch(1, 2, 6), fdi: bar((300 + side * 55, 160), side * tilt)}).canines
    assert canine.gamma_deg == pytest.approx(90 - tilt, abs=1)
    assert canine.alpha_deg == pytest.approx(tilt, abs=1)
    assert canine.d_mm == pytest.approx(10, abs=0.3)
    assert canine.position_indication == ("buccal" if canine.gamma_deg > 65 else "palatal")


@pytest.mark.parametrize(("from_midline", "sector"), [(55, 1), (41, 2), (29, 3), (17, 4), (5, 5)])
def test_the_sector_counts_the_incisors_lines_that_the_tip_has_crossed(from_midline, sector):
    outlines = {13: bar((300 - from_midline, 160), -40), 23: bar((300 + from_midline, 160), 40)}
    assert [canine.sector for canine in measured({**arch(1, 2, 6), **outlines}).canines] == [sector, sector]


@pytest.mark.parametrize(
    ("types", "source"), [((5, 6, 7), "16 and 26"), ((5, 7), "17 and 27"), ((5,), "15 and 25"), ((1,), "horizontal")]
)
def test_the_occlusal_line_does_without_first_molars(types, source):
    findings = measured({**arch(*types), 23: bar((350, 160), 30)})
    assert source in findings.occlusal_line_from
    assert (findings.canine(23).gamma_deg, findings.canine(23).sector) == (pytest.approx(60, abs=1), None)


@pytest.mark.parametrize("jaw", ["upper", "lower"])
@pytest.mark.parametrize("left", [False, True])
def test_a_lesion_is_named_by_where_it_lies_on_its_tooth(jaw, left):
    flip = np.array([1 if left else -1, 1 if jaw == "upper" else -1])
    tooth = (bar((130, 200), 0, 75, 34).points - (0, 200)) * flip
    for point, expected in (
        ((143, -12), ("proximal", "distal")),
        ((117, -12), ("proximal", "mesial")),
        ((131, -7), ("occlusal", "occlusal")),
        ((143, -32), ("cervical", "distal")),
    ):
        site = site_on(tooth, np.array([point]) * flip, jaw, left=left, front=False)
        assert (site.type, site.surface) == expected


@pytest.mark.parametrize(("left", "width", "expected"), [(20, 8, 36), (28, 8, 36), (31, 4, 36), (28, 40, None)])
def test_a_shadow_in_the_bone_that_grazes_a_tooth_is_not_its_lesion(left, width, expected):
    outlines, frame = {36: Mask(np.ones((80, 30), bool), 0, 0)}, CanonicalFrame(np.zeros(2), np.ones(2))
    assert owner(Mask(np.ones((8, width), bool), 40, left), outlines, frame) == expected
