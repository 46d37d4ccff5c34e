import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentalai import teeth
from dentalai.cbct import arch, channels
from dentalai.datasets.samplers.cbct_slices import detector_samples
from dentalai.datasets.training_data import TrainingData
from dentalai.phantom.arches import mean_sites
from dentalai.phantom.dentition import Traits, random_dentition
from dentalai.phantom.head import random_head
from dentalai.phantom.real_parts import load_anatomy
from dentalai.phantom.scans import simulate


def test_the_same_seed_gives_the_same_scan():
    first, again, other = (simulate(seed, voxel_mm=1.5).scan.array for seed in (5, 5, 6))
    np.testing.assert_array_equal(first, again)
    assert (first != other).mean() > 0.5


@given(st.integers(0, 9999))
def test_teeth_stand_on_their_own_side_and_in_their_own_jaw(seed):
    for fdi, site in random_dentition(np.random.default_rng(seed), Traits(), lambda *_: None).sites.items():
        if fdi % 10 > 1:
            assert (site.tip[0] > 0) == teeth.is_left(fdi)
        assert (site.axes[2, 2] > 0) == (teeth.jaw_of(fdi) == "upper")


def test_the_labels_are_the_dense_teeth_that_were_asked_for(phantom):
    assert set(teeth.PERMANENT) - set(phantom.numbers) == {18, 28, 36, 46}
    assert np.percentile(phantom.scan.array[phantom.labels.array > 0], 5) > np.median(phantom.scan.array)


def test_the_analysis_expects_the_arch_that_the_phantom_has_on_average():
    for fdi, center in arch.expected_centers({}).items():
        site = mean_sites()[fdi]
        np.testing.assert_allclose(center, site.at(0.4 * site.size[2]), atol=0.1)


def test_right_blocks_are_on_the_images_left_in_mirrored_samples_too():
    samples = detector_samples(
        np.random.default_rng(0), TrainingData(), pixels=64, window_mm=112, context_mm=1.5, shuffle=1
    )
    right, left = (channels.DETECTOR_CLASSES.index(name) for name in ("right_molars", "left_molars"))
    boxes = np.concatenate([next(samples)["boxes"] for _ in range(60)])
    assert boxes[boxes[:, 0] == right, 3].max() < 0.5 < boxes[boxes[:, 0] == left, 1].min()


def test_a_head_can_take_its_teeth_from_meshes(test_data):
    anatomy = load_anatomy([test_data / "anatomy/open-full-jaw/patient_3"], share=1)
    traits = Traits(absent=frozenset(), child=False, metal=False)
    made = simulate(1, traits, anatomy=anatomy, voxel_mm=0.8)
    molar = next(tooth for tooth in made.dentition.teeth if tooth.fdi == 36)
    assert molar.shape in anatomy.shapes["lower", 6]
    assert (made.labels.array == 36).sum() * made.labels.grid.voxel_mm3 == pytest.approx(1000, rel=0.4)


@pytest.mark.parametrize("seed", range(3))
def test_each_canal_runs_in_its_own_side_of_the_mandible_and_opens_at_both_ends(seed):
    head = random_head(np.random.default_rng(seed))
    for name, canal in head.mandible.canals.items():
        depths = head.mandible.depth.at(canal.path)
        assert ((canal.path[:, 0] > 0) == name.endswith("left")).all()
        assert depths[5:-4].min() > 0.8
        assert max(depths[0], depths[-1]) < 2.2


def test_a_head_can_take_its_bones_and_pulps_from_label_maps(test_data):
    sources = ("mandibles/pddca-0522c000*", "sinuses", "head-and-neck", "open-mandible")
    anatomy = load_anatomy([test_data / "anatomy" / source for source in sources], share=1)
    assert (len(anatomy.mandibles), len(anatomy.midfaces), len(anatomy.surroundings)) == (4, 1, 1)
    made = simulate(1, Traits(absent=frozenset(), child=False), anatomy=anatomy, voxel_mm=1, field_mm=(150, 130))
    millilitres = {name: own.array.sum() / 1000 for name, own in made.structures.items()}
    assert 35 < millilitres["mandible"] < 90
    assert 3 < millilitres["sinus_left"] < 30
    assert 0.3 < millilitres["canal_right"] < 1
