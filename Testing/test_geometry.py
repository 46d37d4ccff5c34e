from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from dentalai.geometry import Box, Grid, axes_from, rectangle_iou, rotation
from dentalai.imaging.segments import cut_out, label_map, lattice_around
from dentalai.volume import Volume


def triples(low, high):
    return st.tuples(*[st.floats(low, high)] * 3).map(np.array)


axes = triples(-180, 180).map(lambda angles: rotation(*angles))
grids = st.builds(Grid.around, triples(-100, 100), st.just((9, 12, 15)), triples(0.1, 1), axes)


@given(grids)
def test_a_grid_keeps_its_place_through_itk(grid):
    back = Volume.from_itk(Volume(np.zeros(grid.shape, np.uint8), grid).to_itk()).grid
    np.testing.assert_allclose(back.corners, grid.corners, atol=1e-9)


@given(grids, axes)
def test_shrinking_and_resampling_keep_a_ramp_in_place(grid, turn):
    direction = np.array([[1.0, -2, 0.5]])
    small = Volume(grid.coordinates(grid.center, direction)[0], grid).shrunk(0.4)
    probe = Grid.around(small.grid.center, (2, 2, 2), 0.05, turn)
    np.testing.assert_allclose(small.resample(probe).array, probe.coordinates(grid.center, direction)[0], atol=1e-3)


@given(grids, axes, triples(-6, 6))
def test_a_volume_too_large_to_copy_resamples_like_a_small_one(grid, turn, shift):
    array = np.random.default_rng(0).integers(0, 1000, grid.shape, np.int16)
    probe = Grid.around(grid.center + shift + 1e-4 * np.pi, (3, 4, 5), 0.37, turn)
    with mock.patch("dentalai.volume._LARGE", 0):
        large = Volume(array, grid).resample(probe, outside=-1)
    np.testing.assert_allclose(large.array, Volume(array, grid).resample(probe, outside=-1).array, atol=1e-2)


@given(st.lists(triples(-50, 50), min_size=1, max_size=8), axes, axes, st.sampled_from([1, -1]))
def test_a_bounding_box_holds_its_points_when_both_are_moved_or_mirrored(points, box_axes, turn, handedness):
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = handedness * turn, (3, 4, 5)
    box = Box.bounding(points, box_axes, 1e-6).transformed(motion)
    assert box.contains(points @ motion[:3, :3].T + motion[:3, 3]).all()
    assert np.linalg.det(box.axes) > 0.999


@given(axes)
def test_axes_are_orthonormal_even_when_the_hint_is_parallel(turn):
    made = axes_from(turn[2], turn[2])
    np.testing.assert_allclose(made @ made.T, np.eye(3), atol=1e-9)


def test_iou_of_equal_half_shifted_and_distant_rectangles():
    others = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [5, 5, 6, 6]])
    np.testing.assert_allclose(rectangle_iou(others[:1], others), [[1, 1 / 3, 0]])


@given(st.floats(0.08, 1.0), axes)
def test_a_segment_keeps_its_place_and_volume_on_any_scans_lattice(voxel_mm, turn):
    grid = Grid.around((4, -3, 2), (24, 24, 24), 0.4)
    ball = Volume(4.5 - np.linalg.norm(grid.coordinates(grid.center), axis=0), grid)
    labels = label_map([ball], lattice_around([ball], Grid.around((0, 0, 0), [int(40 / voxel_mm)] * 3, voxel_mm, turn)))
    inside = np.argwhere(labels.array)
    np.testing.assert_allclose(labels.grid.points(inside.mean(0)), grid.center, atol=0.1)
    np.testing.assert_allclose(len(inside) * labels.grid.voxel_mm3, 4 / 3 * np.pi * 4**3, rtol=0.04)


@given(st.integers(0, 999))
def test_each_value_is_cut_out_with_its_tightest_box(seed):
    rng = np.random.default_rng(seed)
    array = rng.choice(5, rng.integers(1, 6, 3), p=[0.6, 0.3, 0.05, 0.05, 0]).astype(np.uint8)
    found = cut_out(Volume(array, Grid(array.shape, np.zeros(3), np.eye(3))))
    expected = {value: region for value, region in enumerate(ndimage.find_objects(array), 1) if region}
    assert found.keys() == expected.keys()
    for value, (inside, grid) in found.items():
        np.testing.assert_array_equal(inside, array[expected[value]] == value)
        assert grid.origin.tolist() == [part.start for part in expected[value]]
