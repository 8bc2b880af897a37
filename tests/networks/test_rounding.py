"""Undoing a lossless blur's rounding, against the linear estimate that takes it for noise."""

import numpy as np
import pytest

from experiments.benchmarks.tools import as_jpeg
from facerecon_tf import obfuscate
from facerecon_tf.metrics import psnr
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.problem import Problem
from facerecon_tf.networks.rounding import solve_past_rounding
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box


def both_estimates(hidden, text, box=None):
    obfuscation, box = Obfuscation.parse(text), box or Box.around(hidden[0])
    mask = obfuscation.mask(box.height, box.width)
    problem = Problem(
        FacePrior.shipped().faceless(), obfuscation, hidden.shape[1:], box.pixels, mask
    )
    frames = hidden[:, *problem.frame]
    return [
        np.where(mask[..., None], problem.to_pixels(x.planes), hidden[:, *box.pixels])
        for x in (problem.solve(frames), solve_past_rounding(problem, frames))
    ]


def gains(truths, hidden, text, box=None):
    plain, unrounded = both_estimates(hidden, text, box)
    truths = truths[:, *box.pixels].copy() if box else truths
    return np.subtract(
        list(map(psnr, truths, unrounded, strict=True)),
        list(map(psnr, truths, plain, strict=True)),
    )


@pytest.mark.parametrize("text", ["blur:4", "blur:8", "box:41", "box3:12", "box:56,ellipse"])
def test_a_lossless_blur_comes_back_closer(portraits, text):
    assert gains(portraits, obfuscate(portraits, text), text).min() > 0.1


def test_a_region_that_is_solved_in_bins_and_took_in_its_surround(photos):
    truth, box = photos["astronaut"][None, :400, 50:450], Box(40, 30, 300, 320)
    hidden = truth.copy()
    hidden[:, *box.pixels] = obfuscate(truth, "blur:9")[:, *box.pixels]
    assert gains(truth, hidden, "blur:9,edge=photo", box) > 0.1


@pytest.mark.parametrize("text", ["blur:4", "blur:16", "box:41"])
def test_does_no_harm_where_neighbours_round_alike(portraits, text):
    with_a_wall = portraits.copy()
    with_a_wall[:, :, :50] = 200
    for truths in portraits // 4, portraits // 10, with_a_wall:
        assert gains(truths, obfuscate(truths, text), text).min() > -0.2


@pytest.mark.parametrize("text", ["blur:4", "box:56,ellipse"])
def test_a_jpeg_is_left_to_the_linear_estimate_even_beside_a_lossless_face(portraits, text):
    hidden = obfuscate(portraits, text)
    hidden[0] = as_jpeg(hidden[0], 95)
    plain, unrounded = both_estimates(hidden, text)
    assert np.array_equal(plain[0], unrounded[0]) and not np.array_equal(plain[1], unrounded[1])
