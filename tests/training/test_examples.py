import numpy as np
import pytest

from facerecon_tf.faces import load_faces
from facerecon_tf.metrics import psnr
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.training.examples import Examples
from facerecon_tf.training.redactions import random_redaction


@pytest.fixture(scope="module")
def photos(crops_dir):
    return np.array(load_faces(crops_dir).training_photos()[:4])


def test_a_batch_depends_on_the_seed_and_the_step_alone(photos):
    used, fresh, other = (Examples(FacePrior.shipped(), seed, 0) for seed in (0, 0, 1))
    used(photos, 3)
    batch = used(photos, 9)
    assert all(np.array_equal(batch[name], array) for name, array in fresh(photos, 9).items())
    assert not np.array_equal(batch["truth"], other(photos, 9)["truth"])


def test_every_estimate_is_of_its_own_truth(photos):
    prior = FacePrior.shipped()
    examples = Examples(prior, 0, 0)
    for step in range(40):
        batch = examples(photos, step)
        assert all(np.isfinite(array).all() for array in batch.values())
        assert batch["kept"].min() >= 0 and batch["kept"].max() <= 1.001
        assert min(map(psnr, batch["truth"], prior.to_pixels(batch["estimate"]), strict=True)) > 10


def test_redactions_cover_every_kind_and_can_be_written_down():
    drawn = [random_redaction(np.random.default_rng(seed), 0.4) for seed in range(600)]
    text = " ".join(str(redaction.obfuscation) for redaction in drawn)
    for part in [
        "blur:",
        "box:",
        "box2:",
        "box3:",
        "exponential:",
        "offset",
        "corner",
        "triangle",
        "black",
        "ellipse",
    ]:
        assert part in text
    assert all(Obfuscation.parse(x) for x in text.split())
    assert len({(x.crop, x.saving) for x in drawn}) == 9
