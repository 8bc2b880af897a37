import numpy as np
import pytest
from PIL import Image

from facerecon_tf import obfuscate, reconstruct
from facerecon_tf.metrics import psnr


def test_enlarges_the_block_means(portraits):
    hidden = obfuscate(portraits[0], "pixelate:8")
    expected = Image.fromarray(hidden[::8, ::8]).resize((112, 112), Image.Resampling.BICUBIC)
    assert psnr(np.asarray(expected), reconstruct(hidden, "pixelate:8", model="bicubic")) > 50


@pytest.mark.parametrize("size", [4, 7.3, 11.19, 12, 16])
def test_gains_on_any_grid(portraits, size):
    truth = np.ascontiguousarray(portraits[0][:, :97])
    hidden = obfuscate(truth, f"pixelate:{size}")
    output = reconstruct(hidden, f"pixelate:{size}", model="bicubic")
    assert psnr(truth, output) > psnr(truth, hidden) + 0.3


def test_leaves_a_blur_as_it_is(portraits):
    assert np.array_equal(reconstruct(portraits, "blur:4", model="bicubic"), portraits)
