import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from facerecon_tf import obfuscate
from facerecon_tf.metrics import MAX_PSNR, checkerboard_strength, image_scores


def test_scores_are_scikit_images(portraits):
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, (2, 40, 57, 3), np.uint8)
    nearly_white = random.integers(254, 256, (2, 30, 30, 3), np.uint8)
    extremes = random.integers(0, 2, (2, 30, 30, 3), np.uint8) * 255
    mosaics = [(face, obfuscate(face, "pixelate:16")) for face in portraits]
    for truth, output in [*mosaics, noise, nearly_white, extremes]:
        floats = truth.astype(float), output.astype(float)
        expected = {
            "psnr": peak_signal_noise_ratio(truth, output),
            "ssim": structural_similarity(*floats, channel_axis=2, data_range=255),
            "ssim_paper": structural_similarity(*floats, channel_axis=2, data_range=2),
        }
        assert image_scores(truth, output) == pytest.approx(expected, abs=1e-6)


def test_identical_pictures_score_finite_best_values(portraits):
    best = {"psnr": MAX_PSNR, "ssim": 1, "ssim_paper": 1}
    assert image_scores(portraits[0], portraits[0]) == pytest.approx(best)


def test_checkerboard_strength_sees_a_checkerboard_and_not_stripes():
    rows, columns = np.indices((16, 16, 3))[:2]
    assert checkerboard_strength(np.uint8(100 + 5 * (-1) ** (rows + columns))) == 10
    assert checkerboard_strength(np.uint8(100 + 5 * (-1) ** rows + 3 * columns)) == 0
