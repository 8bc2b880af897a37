import io
from pathlib import Path

import numpy as np
import pytest
from matplotlib import get_data_path
from PIL import Image
from scipy import fft

from facerecon_tf import locations, obfuscate, reconstruct
from facerecon_tf.images import read_picture, resize
from facerecon_tf.metrics import psnr
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.linear import LinearEstimator
from facerecon_tf.networks.wiener import ROUNDING_VARIANCE
from facerecon_tf.obfuscation import Obfuscation


def as_jpeg(face, quality):
    file = io.BytesIO()
    Image.fromarray(face).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def gain(truth, hidden, obfuscation):
    return psnr(truth, reconstruct(hidden, obfuscation, model="linear")) - psnr(truth, hidden)


@pytest.mark.parametrize("text", ["pixelate:3", "pixelate:4.5", "blur:0.5"])
def test_is_the_posterior_mean_for_a_separable_prior(text):
    obfuscation = Obfuscation.parse(text)
    profile = 60 / (1 + np.arange(112)) ** 0.5
    prior = FacePrior(
        np.eye(3), np.zeros((3, 112, 112)), np.stack([np.outer(profile, profile)] * 3)
    )
    prior.mean[:, 0, 0] = 128 * 112
    height, width = 9, 14  # small enough for the textbook formula, with dense matrices
    hidden = obfuscation.apply(np.random.default_rng(0).integers(90, 160, (height, width, 3), "u1"))

    dct = np.kron(*(fft.dct(np.eye(n), axis=0, norm="ortho") for n in (height, width)))
    covariance = dct.T * prior.at_size(height, width).power[0].ravel() @ dct
    operator = np.kron(*obfuscation.matrices(height, width))
    observed = operator @ covariance @ operator.T + ROUNDING_VARIANCE * np.eye(height * width)
    expected = 128 + covariance @ operator.T @ np.linalg.solve(
        observed, hidden.reshape(-1, 3) - 128.0
    )
    actual = LinearEstimator(prior)(hidden[None], obfuscation)
    assert np.abs(actual.reshape(-1, 3) - expected).max() <= 0.501


@pytest.mark.parametrize("obfuscation", ["pixelate:8", "pixelate:10.5", "blur:4", "box:15"])
def test_obfuscated_again_it_gives_back_its_input(portraits, obfuscation):
    for face in portraits:
        hidden = obfuscate(face, obfuscation)
        assert gain(face, hidden, obfuscation) > 1
        again = obfuscate(reconstruct(hidden, obfuscation, model="linear"), obfuscation)
        assert psnr(hidden, again) > 45


@pytest.mark.parametrize("quality", [90, 70])
def test_finds_the_noise_of_a_jpeg(portraits, quality):
    for face in portraits:
        assert gain(face, as_jpeg(obfuscate(face, "blur:4"), quality), "blur:4") > 1.5


@pytest.mark.parametrize("obfuscation", ["blur:0.6", "blur:3", "pixelate:2", "pixelate:6"])
@pytest.mark.parametrize("size", [(24, 24), (110, 150), (200, 200)])
def test_gains_at_any_size(size, obfuscation):
    hopper = read_picture(Path(get_data_path(), "sample_data", "grace_hopper.jpg")).rgb
    truth = resize(hopper[109:313, 170:374], *size)
    assert gain(truth, obfuscate(truth, obfuscation), obfuscation) > 0.5


@pytest.mark.parametrize("obfuscation", ["pixelate:150", "blur:70"])
def test_a_large_crop_gains_and_stays_true_to_its_input(portraits, obfuscation):
    truth = resize(portraits[0], 2100, 1700)
    hidden = obfuscate(truth, obfuscation)
    face = reconstruct(hidden, obfuscation, model="linear")
    assert psnr(truth, face) > psnr(truth, hidden) + 1.5
    assert psnr(hidden, obfuscate(face, obfuscation)) > 45


def test_the_shipped_prior_is_that_of_the_training_split(lfw_faces):
    shipped = FacePrior.load(locations.shipped_weights("linear"))
    fitted = FacePrior.fit(lfw_faces.splits["train"].crops)
    np.testing.assert_allclose(shipped.power, fitted.power, rtol=1e-3)
    means = (np.moveaxis(x.mean, 0, -1) @ x.colour_axes.T for x in (shipped, fitted))
    np.testing.assert_allclose(*means, atol=0.01)
