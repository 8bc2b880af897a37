import numpy as np
import pytest
from scipy import fft

from facerecon_tf import obfuscate, reconstruct
from facerecon_tf.metrics import psnr
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.masked import MaskedWiener
from facerecon_tf.obfuscation import Obfuscation


@pytest.mark.parametrize("text", ["box:5,ellipse", "pixelate:4,ellipse"])
def test_is_the_posterior_mean_given_both_parts(text):
    height, width, noise = 12, 15, 2.0  # small enough for the textbook formula
    obfuscation, prior = Obfuscation.parse(text), FacePrior.shipped().at_size(height, width)
    mask, matrices = obfuscation.mask(height, width), obfuscation.matrices(height, width)
    truth = np.random.default_rng(0).integers(90, 160, (1, height, width, 3), "u1")
    hidden = prior.to_planes(obfuscation.apply(truth))
    wiener = MaskedWiener(prior, *matrices, noise, mask, mask)
    [actual], _ = wiener.solve(hidden, np.full((1, 3), noise, np.float32))

    dct = np.kron(*(fft.dct(np.eye(n), axis=0, norm="ortho") for n in (height, width)))
    operator = np.where(mask.reshape(-1, 1), np.kron(*matrices), np.eye(mask.size))
    for plane, seen, mean, power in zip(actual, hidden[0], wiener.mean, prior.power, strict=True):
        covariance = dct.T * power.ravel() @ dct
        observed = operator @ covariance @ operator.T + np.diag(noise * mask.ravel())
        surprise = seen.ravel() - operator @ mean.ravel()
        expected = mean.ravel() + covariance @ operator.T @ np.linalg.solve(observed, surprise)
        np.testing.assert_allclose(plane.ravel(), expected, atol=0.5)


@pytest.mark.parametrize("text", ["box:56,ellipse", "blur:5,ellipse", "pixelate:9,ellipse"])
def test_an_ellipse_comes_back_and_its_corners_stay(portraits, text):
    hidden = obfuscate(portraits[0], text)
    face = reconstruct(hidden, text, model="linear")
    assert psnr(portraits[0], face) > psnr(portraits[0], hidden) + 1.5
    corners = ~Obfuscation.parse(text).mask(112, 112)
    assert corners[0, 0] and np.array_equal(face[corners], portraits[0][corners])
