"""The shipped compact model, through the Python function."""

import cv2
import keras
import numpy as np
import pytest

from facerecon_tf import locations, obfuscate, reconstruct
from facerecon_tf.images import resize
from facerecon_tf.metrics import psnr

OBFUSCATIONS = [
    "pixelate:4", "pixelate:8", "pixelate:24", "pixelate:10.5x9,offset=3x7",
    "pixelate:12,sample=corner", "pixelate:9,ellipse", "blur:4", "blur:7,edge=clamp", "box:15",
    "box2:13", "box3:10", "exponential:6", "box:56,ellipse",
]  # fmt: skip


def mean_psnr(truths, faces):
    return np.mean(list(map(psnr, truths, faces, strict=True)))


def lead_over_linear(truths, hidden, obfuscation):
    compact, linear = (reconstruct(hidden, obfuscation, model) for model in (None, "linear"))
    return mean_psnr(truths, compact) - mean_psnr(truths, linear)


@pytest.fixture(scope="module")
def faces(lfw_faces):
    return np.array(lfw_faces.splits["validation"].crops[:6])


@pytest.mark.parametrize("obfuscation", OBFUSCATIONS)
def test_beats_the_linear_estimate_and_stays_true_to_its_input(faces, obfuscation):
    hidden = obfuscate(faces, obfuscation)
    compact, linear = (reconstruct(hidden, obfuscation, model) for model in (None, "linear"))
    assert mean_psnr(faces, compact) > mean_psnr(faces, linear) + 0.5
    assert min(map(psnr, hidden, obfuscate(compact, obfuscation), strict=True)) >= 45


@pytest.mark.parametrize("obfuscation", ["pixelate:8", "pixelate:16", "blur:4"])
def test_stays_true_to_an_overexposed_input(portraits, obfuscation):
    hidden = obfuscate(np.uint8(np.clip(portraits * 2.0 - 90, 0, 255)), obfuscation)
    again = obfuscate(reconstruct(hidden, obfuscation), obfuscation)
    assert min(map(psnr, hidden, again, strict=True)) >= 45


@pytest.mark.parametrize("obfuscation", ["pixelate:7", "blur:5"])
@pytest.mark.parametrize("quality", [90, 70])
def test_needs_no_word_of_a_jpeg(faces, obfuscation, quality):
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    files = [cv2.imencode(".jpg", x[..., ::-1], options)[1] for x in obfuscate(faces, obfuscation)]
    hidden = np.stack([cv2.imdecode(file, cv2.IMREAD_COLOR_RGB) for file in files])
    assert lead_over_linear(faces, hidden, obfuscation) > 0.7


@pytest.mark.parametrize("size", [(40, 40), (90, 130), (300, 300)])
def test_gains_at_any_size(faces, size):
    truths = np.stack([resize(face, *size) for face in faces])
    for obfuscation in f"pixelate:{size[0] / 11}", f"blur:{size[0] / 20}":
        assert lead_over_linear(truths, obfuscate(truths, obfuscation), obfuscation) > 0.5


@pytest.mark.parametrize("model", ["compact", "linear"])
@pytest.mark.parametrize("obfuscation", ["pixelate:16", "blur:8", "box:56,ellipse"])
def test_a_solid_fill_gives_back_no_face(model, obfuscation):
    fills = np.uint8([[0, 0, 0], [255, 255, 255], [150, 115, 95]])[:, None, None]
    fills = np.broadcast_to(fills, (3, 112, 112, 3))
    assert np.array_equal(reconstruct(fills, obfuscation, model), fills)


def test_no_size_is_traced_again(photos, monkeypatch):
    reconstruct(photos["astronaut"][:112, :112], "blur:3")
    monkeypatch.setattr(keras.layers.Conv2D, "call", None)
    for count, height, width in (1, 31, 47), (3, 200, 150), (17, 112, 112):
        hidden = obfuscate(np.stack([photos["astronaut"][:height, :width]] * count), "pixelate:5")
        assert not np.array_equal(reconstruct(hidden, "pixelate:5"), hidden)


def test_a_nearly_solid_fill_gives_back_no_face():
    grainy = np.random.default_rng(0).normal(120, 1, (112, 112, 3)).round().astype(np.uint8)
    assert reconstruct(grainy, "pixelate:12").std() < 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (3, 200), (24, 24)])
@pytest.mark.parametrize("obfuscation", ["pixelate:8", "blur:0.1", "box:9,ellipse", "blur:900"])
def test_takes_any_shape(shape, obfuscation):
    hidden = obfuscate(np.random.default_rng(0).integers(0, 256, (*shape, 3), "u1"), obfuscation)
    assert reconstruct(hidden, obfuscation).shape == hidden.shape


def test_a_face_does_not_depend_on_its_neighbours(faces):
    hidden = obfuscate(np.tile(faces, (4, 1, 1, 1)), "blur:4")
    assert psnr(reconstruct(hidden, "blur:4")[19], reconstruct(hidden[19], "blur:4")) > 55


def test_the_weights_are_within_their_limits():
    weights = locations.shipped_weights("compact")
    assert weights.stat().st_size <= 10**7
    assert sum(path.stat().st_size for path in weights.parent.iterdir()) < 4 * 10**7
