"""Reference values of the protocol, measured independently with NumPy, SciPy and scikit-image."""

import numpy as np
import pytest

from facerecon_tf import lfw, obfuscate, vgg
from facerecon_tf.evaluation.scores import evaluate
from facerecon_tf.faces import read_crop
from facerecon_tf.losses import perceptual_loss, pixel_loss
from facerecon_tf.networks.lone_faces import with_company
from facerecon_tf.networks.models import Model
from facerecon_tf.obfuscation import Obfuscation


def test_splits(lfw_faces):
    sizes = {name: (len(x.crops), x.unseen.sum()) for name, x in lfw_faces.splits.items()}
    assert sizes == {"train": (8000, 0), "validation": (2646, 963), "test": (2587, 952)}
    firsts = [lfw_faces.paths[i].stem for i in (0, 8000, 10646)]
    assert firsts == ["Marilyn_Monroe_0002", "Alan_Greenspan_0004", "Donald_Rumsfeld_0039"]
    assert lfw_faces.digest() == lfw.DIGEST


def test_mean_training_colour(lfw_faces):
    colour = lfw_faces.mean_training_face().mean(axis=(0, 1), dtype=float)
    assert colour == pytest.approx([148.833, 114.012, 93.298], abs=5e-4)


@pytest.mark.parametrize(
    ("obfuscation", "psnr", "ssim", "ssim_paper"),
    [
        ("blur:4", 23.76, 0.655, 0.477),
        ("blur:6", 21.66, 0.548, 0.327),
        ("blur:8", 20.36, 0.487, 0.240),
        ("pixelate:8", 22.30, 0.526, 0.320),
        ("pixelate:12", 20.60, 0.424, 0.175),
        ("pixelate:16", 19.42, 0.381, 0.105),
    ],
)
def test_scores_of_the_obfuscated_inputs(lfw_faces, obfuscation, psnr, ssim, ssim_paper):
    unchanged = Model(lambda hidden, _: hidden)
    scores = evaluate(unchanged, Obfuscation.parse(obfuscation), lfw_faces.splits["validation"])
    actual = scores["input"]
    assert actual["psnr"] == pytest.approx(psnr, abs=0.005)
    assert (actual["ssim"], actual["ssim_paper"]) == pytest.approx((ssim, ssim_paper), abs=0.0005)


def test_losses_of_one_face(lfw_dir, vgg_weights):
    crop = with_company(read_crop(lfw_dir / "Aaron_Eckhart" / "Aaron_Eckhart_0001.jpg")[None])
    truth, hidden = np.float32(crop), np.float32(obfuscate(crop, "pixelate:8"))
    features = vgg.vgg_features(vgg_weights)
    assert features.output_shape == (None, 56, 56, 128)
    assert np.sqrt(np.mean(np.square(features(truth)))) == pytest.approx(326.01, abs=0.01)
    assert float(pixel_loss(truth, hidden)[0]) == pytest.approx(280.87, abs=0.01)
    assert float(perceptual_loss(features, truth, hidden)[0]) == pytest.approx(84_334.5, abs=0.5)
