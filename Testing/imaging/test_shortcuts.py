"""Each quick way gives what the library's own plain one does."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from dentalai.geometry import Grid, rotation
from dentalai.imaging import segments
from dentalai.imaging.morphology import dilated, eroded
from dentalai.imaging.resampling import resampled
from dentalai.volume import Volume

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(20, 30), (9, 10, 11)])
@pytest.mark.parametrize("diagonally", [False, True])
def test_dilation_and_erosion_are_scipys(shape, diagonally):
    mask, element = RNG.random(shape) > 0.95, ndimage.generate_binary_structure(len(shape), 3 if diagonally else 1)
    assert np.array_equal(dilated(mask, diagonally=diagonally), ndimage.binary_dilation(mask, element))
    assert np.array_equal(eroded(~mask, diagonally=diagonally), ndimage.binary_erosion(~mask, element, border_value=1))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("box", [(0, 0, 701, 503), (100.3, 50.7, 650.1, 480.2)])
@pytest.mark.parametrize("size", [(40, 20), (50, 200), (300, 200), (900, 600)])
def test_a_view_is_pillows(dtype, box, size):
    pixels = RNG.integers(0, 256, (503, 701)).astype(dtype)
    expected = Image.fromarray(pixels.astype(np.float32)).resize(size, Image.Resampling.BICUBIC, box, reducing_gap=3)
    assert np.allclose(resampled(pixels, np.array(box, float), size), expected, atol=0.05)


@pytest.mark.parametrize("degrees", [0, 25])
def test_a_label_map_in_slabs_is_the_whole_map_resampled(degrees, monkeypatch):
    monkeypatch.setattr(segments, "_SLAB_VOXELS", 20_000)
    field = (RNG.random((20, 22, 24)) > 0.998).astype(np.float32)
    field[0, 0, 0] = field[-1, -1, -1] = 1
    segment = Volume(field, Grid.around((1, 2, 3), field.shape, 0.7, rotation(degrees, degrees)))
    grid = Grid.around((0, 0, 0), (110, 110, 110), 0.23)
    assert np.array_equal(segments.label_map([segment], grid).array, segment.resample(grid).array > 0.5)
