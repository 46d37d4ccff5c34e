"""The parts of Du et al.'s method that need no network."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dentalai.cbct.slices.division import divide, fit_proportions
from dentalai.cbct.zones import switched, zones_of
from dentalai.findings import ZONES

EQUATION_3 = np.array([0.17, 0.28, 0.83, 0.72])
FIVE_ZONES = np.repeat([0, 1, 2, 1, 0], 12)


def test_division_follows_equation_3():
    left, top, right, bottom = block = np.array([10.0, 40, 70, 140])
    expected = [
        0.17 * right + 0.83 * left,
        0.28 * bottom + 0.72 * top,
        0.83 * right + 0.17 * left,
        0.72 * bottom + 0.28 * top,
    ]
    np.testing.assert_allclose(divide(block, EQUATION_3), expected)


def test_proportions_are_recovered_from_noisy_labels_with_outliers():
    rng = np.random.default_rng(0)
    blocks = rng.uniform((0, 0, 50, 50), (20, 20, 90, 90), (80, 4))
    labels = divide(blocks, EQUATION_3 + rng.normal(0, 0.02, (80, 4)))
    labels[:8] += 40
    np.testing.assert_allclose(fit_proportions(blocks, labels), EQUATION_3, atol=0.015)


@given(st.integers(0, 4), st.integers(3, 7), st.lists(st.integers(0, 2), min_size=1, max_size=2))
def test_one_or_two_wrong_labels_in_a_row_move_no_boundary(zone, offset, wrong):
    noisy = FIVE_ZONES.copy()
    noisy[12 * zone + offset :][: len(wrong)] = wrong
    assert switched(noisy.tolist()) == FIVE_ZONES.tolist()


def test_a_new_zone_starts_at_the_first_of_three_equal_labels():
    assert switched([1, 0, 0, 0, 1, 1, 0, 1, 1, 1, 2]) == [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1]


def test_the_five_zones_follow_each_other_upward():
    assert zones_of(FIVE_ZONES, np.arange(60.0), bite_height=20) == np.repeat(ZONES, 12).tolist()


def test_zones_are_skipped_on_a_bite_block_and_for_one_jaw():
    heights = np.array([-30, -10, -1, 1, 10, 30])
    assert zones_of(np.array([0, 1, 0, 0, 1, 0]), heights, 0) == [ZONES[i] for i in (0, 1, 0, 4, 3, 4)]
    assert zones_of(np.array([0, 0, 0, 1, 1, 0]), heights, 0) == [ZONES[i] for i in (0, 0, 0, 3, 3, 4)]
