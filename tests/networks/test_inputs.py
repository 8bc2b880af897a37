import cv2
import numpy as np
import pytest

from facerecon_tf.metrics import psnr
from facerecon_tf.networks.inputs import as_in_training
from facerecon_tf.obfuscation import Obfuscation


@pytest.mark.parametrize("text", ["pixelate:8", "pixelate:12", "blur:4", "blur:8"])
def test_a_clean_face_is_unchanged_and_a_jpeg_gets_closer_to_it(portraits, text):
    obfuscation = Obfuscation.parse(text)
    for clean in obfuscation.apply(portraits):
        assert np.array_equal(as_in_training(clean[None], obfuscation, obfuscation)[0], clean)
        jpeg = cv2.imdecode(cv2.imencode(".jpg", clean, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 1)
        [restored] = as_in_training(jpeg[None], obfuscation, obfuscation)
        assert psnr(clean, restored) > psnr(clean, jpeg) + 1


def test_a_clean_blur_of_glaring_colours_is_not_taken_for_a_jpeg(portraits):
    blur = Obfuscation.parse("blur:4")
    hidden = blur.apply(np.uint8(np.clip(2.5 * portraits - 190, 0, 255)))
    assert np.array_equal(as_in_training(hidden, blur, blur), hidden)
