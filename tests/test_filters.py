"""Each filter against the tool that it describes."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter
from scipy import ndimage

from facerecon_tf import obfuscate
from facerecon_tf.filters import KINDS, Filter

SCIPY_MODES = {"reflect": "reflect", "mirror": "mirror", "clamp": "nearest", "black": "constant"}


@pytest.fixture
def face(portraits):
    return portraits[0, :100]


def difference(a, b):
    return np.abs(np.asarray(a, float) - b)


@pytest.mark.parametrize("edge", SCIPY_MODES)
@pytest.mark.parametrize(("length", "sigma"), [(40, 3), (7, 30), (1, 2), (2, 0.4)])
def test_edges_are_scipys(edge, length, sigma):
    signal = np.random.default_rng(length).random((3, length))
    expected = ndimage.gaussian_filter1d(signal, sigma, mode=SCIPY_MODES[edge])
    np.testing.assert_allclose(Filter("blur", sigma, edge=edge)(signal), expected, atol=1e-12)


def test_box2_is_a_box_twice(face):
    expected = ndimage.uniform_filter(ndimage.uniform_filter(face * 1.0, (9, 9, 1)), (9, 9, 1))
    assert difference(obfuscate(face, "box2:9"), expected).max() <= 0.5 + 1e-6


@pytest.mark.parametrize("sigma", [4, 7.5, 12])
def test_box3_is_pillows_gaussian_blur(face, sigma):
    expected = Image.fromarray(face).filter(ImageFilter.GaussianBlur(sigma))
    # Pillow rounds after each of its six passes.
    assert difference(obfuscate(face, f"box3:{2 * sigma}"), expected).mean() < 0.4


def test_exponential_has_the_stated_spread():
    kernel = Filter("exponential", 6).matrix(201)[100]
    assert kernel @ np.arange(-100, 101) ** 2 == pytest.approx(36, rel=0.01)
    np.testing.assert_allclose(np.diff(np.log(kernel[100:140]), 2), 0, atol=1e-9)


@pytest.mark.parametrize(
    ("sample", "shrink"),
    [
        ("centre", lambda x: Image.fromarray(x).resize((15, 9), Image.Resampling.NEAREST)),
        ("triangle", lambda x: Image.fromarray(x).resize((15, 9), Image.Resampling.BILINEAR)),
        ("linear", lambda x: Image.fromarray(cv2.resize(x, (15, 9)))),
    ],
)
def test_samples_are_those_of_resizing_down_and_up(face, sample, shrink):
    expected = shrink(face).resize((112, 100), Image.Resampling.NEAREST)
    actual = obfuscate(face, f"pixelate:{112 / 15}x{100 / 9},sample={sample}")
    assert difference(actual, expected).max() <= 1


def test_corner_samples_and_an_offset_grid(face):
    hidden = obfuscate(face, "pixelate:20,offset=5x0,sample=corner")
    columns = np.maximum((np.arange(112) - 5) // 20 * 20 + 5, 0)
    assert np.array_equal(hidden, face[np.ix_(np.arange(100) // 20 * 20, columns)])


@pytest.mark.parametrize("seed", range(40))
def test_any_filter_keeps_a_flat_signal_and_is_its_matrix(seed):
    random = np.random.default_rng(seed)
    length, size = random.integers(1, 60), random.uniform(1, 90)
    sample = random.choice(["mean", "corner", "centre", "linear", "triangle", "area", "opencv"])
    along = Filter(KINDS[seed % len(KINDS)], size, size * random.random(), sample)
    signal = random.random(length)
    np.testing.assert_allclose(along(np.ones(length)), 1)
    np.testing.assert_allclose(along.matrix(length) @ signal, along(signal))


def test_a_mosaic_of_uneven_blocks_is_opencvs(portraits):
    small = cv2.resize(portraits[0], (15, 9))
    theirs = cv2.resize(small, (112, 112), interpolation=cv2.INTER_NEAREST)
    ours = obfuscate(portraits[0], f"pixelate:{112 / 15}x{112 / 9},offset=0.499,sample=opencv")
    assert np.abs(ours.astype(int) - theirs).max() <= 1
