import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import draw

from facerecon_tf import UsageError, obfuscate
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.tensors import obfuscate_tensor


def noise(seed):
    random = np.random.default_rng(seed)
    return random.integers(0, 256, (*random.integers(2, 90, 2), 3), np.uint8)


@pytest.mark.parametrize("size", [1, 3, 8, 12, 16, 200])
def test_pixelate_is_the_mean_of_each_block(size):
    for image in map(noise, range(5)):
        expected = np.empty_like(image)
        for top in range(0, image.shape[0], size):
            for left in range(0, image.shape[1], size):
                block = np.s_[top : top + size, left : left + size]
                expected[block] = image[block].mean(axis=(0, 1)).round()
        assert np.array_equal(obfuscate(image, f"pixelate:{size}"), expected)


@pytest.mark.parametrize("text", ["pixelate:2", "pixelate:7.3,ellipse", "blur:4x2", "box:6"])
def test_a_batch_gives_what_each_image_does(text):
    images = np.random.default_rng(0).integers(0, 256, (20, 112, 90, 3), np.uint8)
    assert np.array_equal(obfuscate(images, text), [obfuscate(x, text) for x in images])


def test_blocks_that_are_not_whole_have_uneven_widths():
    ramp = np.tile(np.arange(0, 200, 20, dtype=np.uint8)[None, :, None], (1, 1, 3))
    expected = [10, 10, 60, 60, 60, 110, 110, 160, 160, 160]
    assert obfuscate(ramp, "pixelate:2.5")[0, :, 0].tolist() == expected


@pytest.mark.parametrize("sigma", [0.1, 0.7, 4, 6, 8, 60])
def test_blur_is_scipys_gaussian_filter(sigma):
    for image in map(noise, range(5)):
        expected = ndimage.gaussian_filter(image.astype(float), (sigma, sigma, 0)).round()
        assert np.array_equal(obfuscate(image, f"blur:{sigma}"), expected)


@pytest.mark.parametrize("side", [1, 4, 9, 41])
def test_box_is_opencvs_blur(side):
    for image in map(noise, range(5)):
        expected = cv2.blur(image.astype(float), (side, side))
        assert np.abs(obfuscate(image, f"box:{side}") - expected).max() <= 0.5 + 1e-6


@pytest.mark.parametrize(
    "text",
    [
        "pixelate:8",
        "pixelate:12",
        "pixelate:7.3",
        "blur:4",
        "box:6",
        "pixelate:8x5,offset=2,ellipse",
    ],
)
def test_the_tensor_form_gives_the_same_levels(text):
    images = np.random.default_rng(0).integers(0, 256, (16, 112, 100, 3), np.uint8)
    hidden = obfuscate_tensor(images.astype(np.float32), Obfuscation.parse(text)).numpy()
    difference = np.abs(hidden - obfuscate(images, text))
    assert difference.max() <= 1
    # Only a Gaussian comes so close to a half, without being one, that float32 cannot tell.
    assert difference.mean() <= (3e-4 if text.startswith("blur") else 0)


@pytest.mark.parametrize(
    "text",
    ["", "blur", "blur:", "smear:3", "blur:0", "blur:-1", "blur:nan", "blur:inf", "blur:4:4",
     "pixelate:0.5", "pixelate:1e9", "box:2.5", None, "blur:4x", "blur:4x0", "blur:4,offset=1",
     "pixelate:8,edge=clamp", "pixelate:8,sample=best", "pixelate:8,offset=nan", "box:3,"],
)  # fmt: skip
def test_bad_descriptions_are_refused(text):
    with pytest.raises(UsageError):
        Obfuscation.parse(text)


def test_prints_as_it_is_written():
    assert [str(Obfuscation.parse(x)) for x in ("blur:4.0", "blur:2.25")] == ["blur:4", "blur:2.25"]
    for text in "pixelate:8x6.5,offset=0x3,sample=corner,ellipse", "box:9x11,edge=clamp":
        assert str(Obfuscation.parse(text)) == text
    assert Obfuscation.parse("box:9x9, edge=mirror") == Obfuscation.parse("box:9")


def test_an_ellipse_is_the_one_inscribed():
    image = noise(0)
    height, width = image.shape[:2]
    inside = np.zeros((height, width, 1), bool)
    inside[draw.ellipse((height - 1) / 2, (width - 1) / 2, height / 2, width / 2)] = True
    expected = np.where(inside, obfuscate(image, "box:7"), image)
    assert np.array_equal(obfuscate(image, "box:7,ellipse"), expected)
