import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from dentalai import teeth
from dentalai.charting.numbering import number_row, number_strays

jaws = st.sampled_from(teeth.JAWS)
rows = st.sets(st.integers(0, 15), min_size=1).map(sorted)


def crowns_at(jaw, places):
    widths = np.array([teeth.width_mm(fdi) for fdi in teeth.ARCH[jaw]])
    return (np.cumsum(widths) - widths / 2)[places, None]


def evidence_for(places, strength=4.0):
    return log_softmax(-strength * np.abs(np.arange(16) - np.array(places)[:, None]), axis=1)


@given(jaws, rows)
def test_gaps_skip_the_right_numbers(jaw, places):
    numbers = number_row(jaw, evidence_for(places), crowns_at(jaw, places))
    assert [number.fdi for number in numbers] == [teeth.ARCH[jaw][place] for place in places]


@given(jaws, st.integers(1, 20), st.integers(0, 999))
def test_whatever_the_evidence_numbers_are_unique_and_in_order(jaw, count, seed):
    rng = np.random.default_rng(seed)
    numbers = number_row(
        jaw, log_softmax(rng.normal(0, 3, (count, 16)), 1), np.cumsum(rng.uniform(1, 15, (count, 1)), 0)
    )
    places = [teeth.ARCH[jaw].index(number.fdi) for number in numbers if number.fdi]
    assert places == sorted(set(places))


@given(jaws, st.integers(2, 13))
def test_neighbours_overrule_one_misjudged_tooth(jaw, wrong):
    places = list(range(1, 15))
    numbers = number_row(jaw, evidence_for([p + (p == wrong) for p in places]), crowns_at(jaw, places))
    assert [number.fdi for number in numbers] == list(teeth.ARCH[jaw][1:15])


def test_a_supernumerary_tooth_gets_no_number_and_shifts_none():
    places = [*range(1, 8), 7.5, *range(8, 15)]
    crowns = np.insert(crowns_at("upper", list(range(1, 15))), 7, 65.6, axis=0)
    numbers = [number.fdi for number in number_row("upper", evidence_for(places, 6), crowns)]
    assert numbers == [*teeth.ARCH["upper"][1:8], None, *teeth.ARCH["upper"][8:15]]


def test_a_lone_molar_that_could_be_either_of_two_is_not_confident():
    (number,) = number_row("lower", evidence_for([1.5]), np.zeros((1, 1)))
    assert number.confidence < 0.6
    assert set(number.candidates) == {46, 47}


def test_a_stray_tooth_takes_a_free_number():
    assert [number.fdi for number in number_strays("upper", evidence_for([5.6]), {11, 12, 14})] == [13]
