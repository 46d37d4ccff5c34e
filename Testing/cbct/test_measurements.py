"""The surgeon's measurements, on shapes whose sizes are known. No network runs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dentalai.cbct import arch
from dentalai.cbct.centre_lines import centre_line
from dentalai.cbct.outlines import ScanOutlines
from dentalai.cbct.rules import apply_rules
from dentalai.corrections import chart
from dentalai.corrections.measurements import move_canal, move_line
from dentalai.findings import Canal, Finding, ScanFindings, Tooth
from dentalai.geometry import Box, Grid, rotation
from dentalai.imaging.head_frame import HeadFrame
from dentalai.imaging.tubes import evenly, lengths_along, tube_map
from dentalai.volume import Volume

PLACES = arch.expected_centers({})
ROOT_MM, CANAL_MM = 2.0, 1.5


class Jaw:
    """Upright teeth, a canal and a ridge on the left of a head that may be tilted."""

    def __init__(self, tilt_deg=(0, 0, 0)):
        self.frame = HeadFrame(np.array([10.0, -20, 30]), rotation(*tilt_deg))
        self.findings, self.segments = ScanFindings(method="volume", frame=self.frame), {}

    def tooth(self, fdi, apex_z=-20.0, roots=(0,), apex_at=None):
        tip = np.r_[PLACES[fdi][:2], 0]
        apices = [np.array([tip[0] + aside, tip[1], apex_z]) if apex_at is None else apex_at for aside in roots]
        path = np.array(
            [
                point
                for apex in apices
                for point in (
                    tip,
                    (apex[0], apex[1], -6) if len(roots) > 1 else tip,
                    apex,
                    (apex[0], apex[1], -6) if len(roots) > 1 else tip,
                )
            ]
        )
        self.segments[f"tooth_{fdi}"] = tube_map(self.frame.from_head(path), ROOT_MM)
        self.findings.teeth.append(Tooth(id=f"tooth_{fdi}", fdi=fdi, jaw="lower", erupted=True))

    def canal(self, x, z, bridged=False):
        points = evenly(self.frame.from_head(np.array([(x, 30.0, z), (x, -12, z)])), 2)
        canal = Canal(id="canal_left", concept="canal_left", points=points.tolist())
        canal.radii_mm, canal.seen = [CANAL_MM] * len(points), [not bridged] * len(points)
        canal.back_end, canal.front_end = "mandibular foramen", "mental foramen"
        canal.measure_course()
        self.segments[canal.id] = tube_map(points, CANAL_MM)
        self.findings.items.append(canal)
        return canal

    def ridge(self, crest_z):
        """A wedge along the arch at 36, which is 4 mm wide at its top and widens by a millimetre with each."""
        along = PLACES[37] - PLACES[35]
        across = np.array([along[1], -along[0], 0]) / np.hypot(*along[:2])
        grid = Grid.covering(Box(self.frame.from_head(PLACES[36] - (0, 0, 12)), np.eye(3), np.full(3, 50.0)), 0.5)
        aside, z = grid.coordinates(
            self.frame.from_head(np.r_[PLACES[36][:2], 0]), np.array([across, (0, 0, 1)]) @ self.frame.axes
        )
        depth = np.minimum(np.minimum(crest_z - z, z + 34), np.minimum(2 + (crest_z - z) / 2, 7) - np.abs(aside))
        self.segments["mandible"] = Volume((depth + 0.5).clip(0, 1), grid)
        self.findings.items.append(Finding(id="mandible", concept="mandible"))

    def measured(self):
        apply_rules(self.findings, ScanOutlines(self.frame, lambda: self.segments))
        return {key: one for key, (_, one) in self.findings.lines.items()}


@settings(max_examples=10)
@given(st.floats(0.5, 8), st.tuples(*[st.floats(-20, 20)] * 3))
def test_a_roots_distance_to_the_canal_is_from_surface_to_surface_however_the_head_is_tilted(gap_mm, tilt_deg):
    jaw = Jaw(tilt_deg)
    jaw.tooth(36)
    jaw.canal(PLACES[36][0], -20 - ROOT_MM - CANAL_MM - gap_mm)
    distance = jaw.measured()["canal_distance_36"]
    assert distance.value == pytest.approx(gap_mm, abs=0.15)
    assert np.linalg.norm(np.subtract(*distance.line)) == pytest.approx(distance.value)
    assert not distance.doubt


@pytest.mark.parametrize(
    ("aside_mm", "z", "roots", "course"),
    [
        (0, -26, (0,), "below"),
        (4.5, -17, (0,), "buccal"),
        (-4.5, -17, (0,), "lingual"),
        (0, -17, (-4.2, 4.2), "between the roots"),
    ],
)
def test_the_canals_course_beside_the_roots(aside_mm, z, roots, course):
    jaw = Jaw()
    jaw.tooth(37, roots=roots)
    jaw.canal(PLACES[37][0] + aside_mm, z)
    jaw.measured()
    assert jaw.findings.get("canal_relation_37").attributes["course"] == course


def test_a_distance_to_a_bridged_stretch_is_flagged_and_a_root_in_the_canal_has_none():
    jaw = Jaw()
    jaw.tooth(36)
    jaw.canal(PLACES[36][0], -22, bridged=True)
    distance = jaw.measured()["canal_distance_36"]
    assert (distance.value, distance.doubt) == (0, "the canal is only bridged here")
    assert any("36: distance to the canal 0.0 mm (unsure" in line for line in jaw.findings.summary())


def site(with_canal=True):
    jaw = Jaw((8, -5, 12))
    for fdi in (35, 37):
        jaw.tooth(fdi)
    jaw.ridge(crest_z=-10)
    if with_canal:
        jaw.canal(PLACES[36][0], -26)
    jaw.findings.missing = [36, 38]
    return jaw


def test_a_missing_tooths_gap_height_and_widths():
    values = {key: one.value for key, one in site().measured().items() if key.endswith(("36", "38"))}
    gap = np.linalg.norm((PLACES[37] - PLACES[35])[:2]) - 2 * ROOT_MM
    widths = {f"ridge_width_{depth}_36": 4 + depth for depth in (1, 3, 5)}
    assert values == pytest.approx({"gap_36": gap, "bone_height_36": 16 - CANAL_MM, **widths}, abs=0.35)


def test_no_height_is_given_where_the_canal_may_run_unseen():
    values = site(with_canal=False).measured()
    assert "ridge_width_3_36" in values
    assert "bone_height_36" not in values


def test_a_moved_line_stays_until_what_it_measures_changes_and_all_of_it_is_stored():
    jaw = site()
    ends = np.array(jaw.measured()["bone_height_36"].line)
    move_line(jaw.findings, "bone_height_36", np.array([ends[0], ends.mean(0)]))
    assert jaw.measured()["bone_height_36"].value == pytest.approx(14.5 / 2, abs=0.2)
    assert ScanFindings.from_dict(jaw.findings.to_dict()).to_dict() == jaw.findings.to_dict()

    (canal,) = jaw.findings.canals
    jaw.segments[canal.id] = move_canal(jaw.findings, canal, np.array(canal.points) + 2 * jaw.frame.axes[2])
    assert jaw.measured()["bone_height_36"].value == pytest.approx(12.5, abs=0.35)

    chart.renumber(jaw.findings, "tooth_37", 36)
    jaw.segments["tooth_36"] = jaw.segments.pop("tooth_37")
    values = jaw.measured()
    assert "canal_distance_36" in values
    assert not {"canal_distance_37", "gap_36"} & values.keys()


def test_a_third_molar_that_leans_on_its_neighbour_is_impacted_and_has_an_angle():
    jaw = Jaw()
    jaw.tooth(37)
    crown = np.r_[PLACES[37][:2], -4] + (0, 4.5, 0)
    jaw.segments["tooth_38"] = tube_map(jaw.frame.from_head(crown + np.outer((0, 16), (0, 0.866, -0.5))), ROOT_MM)
    jaw.findings.teeth.append(Tooth(id="tooth_38", fdi=38, jaw="lower", erupted=True))
    assert jaw.measured()["angle_38_37"].value == pytest.approx(60, abs=2)
    assert [tooth.impacted for tooth in jaw.findings.teeth] == [False, True]


def test_a_tilt_that_cannot_be_measured_is_none():
    jaw = Jaw()
    jaw.segments["tooth_38"] = tube_map(jaw.frame.from_head(PLACES[38] + np.zeros((2, 3))), 5)
    jaw.findings.teeth.append(Tooth(id="tooth_38", fdi=38, jaw="lower", erupted=False))
    jaw.measured()
    assert jaw.findings.tooth(38).tilt_deg is None


@settings(max_examples=8)
@given(st.integers(0, 999))
def test_a_centre_line_follows_a_bent_tube_across_a_gap(seed):
    rng, t = np.random.default_rng(seed), np.linspace(0, 1, 40)
    path = np.column_stack([rng.uniform(-8, 8) * t**2, 50 * t, rng.uniform(0, 25) * t**3]) @ rotation(
        *rng.uniform(-90, 90, 3)
    )
    pieces = [tube_map(part, 1.4) for part in (path[:16], path[22:])]
    grid = Grid.covering(Box.bounding(path, margin_mm=3), 0.6)
    found = centre_line(Volume(sum(piece.resample(grid).array for piece in pieces), grid))
    assert np.linalg.norm(found[:, None] - evenly(path, 0.1), axis=2).min(1).mean() < 0.35
    assert lengths_along(found)[-1] == pytest.approx(lengths_along(path)[-1], abs=3)
