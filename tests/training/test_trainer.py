import keras
import numpy as np
import pytest
import tensorflow as tf

from facerecon_tf import obfuscate
from facerecon_tf.experiments import find_experiment
from facerecon_tf.networks.fast_layers import BiasAndBatchNormalization
from facerecon_tf.networks.lone_faces import with_company
from facerecon_tf.networks.paper import paper_network
from facerecon_tf.training.trainer import Trainer
from facerecon_tf.vgg import vgg_features


@pytest.fixture(scope="module")
def features(vgg_weights):
    return vgg_features(vgg_weights)


def identity_network():
    one_by_one = keras.layers.Conv2D(3, 1, use_bias=False)
    network = keras.Sequential([keras.Input((112, 112, 3)), one_by_one])
    network.set_weights([np.eye(3)[None, None]])
    return network


@pytest.mark.parametrize(
    ("name", "pixel_weight", "perceptual_weight"),
    [
        ("blur4_pixel", 1, 0),
        ("pixelate12_perceptual", 0, 1),
        ("pixelate8_combined", 1, 1),
        ("blur4_combined_half", 0.5, 1),
    ],
)
def test_minimises_the_papers_loss(portraits, features, name, pixel_weight, perceptual_weight):
    experiment = find_experiment(name)
    trainer = Trainer(identity_network(), features if experiment.uses_vgg else None, experiment)
    truth, hidden = np.float32(portraits), np.float32(obfuscate(portraits, experiment.obfuscation))
    pixel = np.mean((truth - hidden) ** 2)
    perceptual = np.mean((features(truth) - features(hidden)) ** 2)
    frozen = features.get_weights()

    step = trainer.compiled_step()
    losses = {name: float(value) for name, value in step(portraits).items()}
    assert losses["pixel"] == pytest.approx(pixel, rel=1e-4)
    expected = pixel_weight * pixel + perceptual_weight * perceptual
    assert losses["loss"] == pytest.approx(expected, rel=1e-4)
    assert step(portraits)["loss"] < losses["loss"]
    assert all(map(np.array_equal, frozen, features.get_weights(), strict=True))


def test_adam_has_the_papers_constants():
    adam = Trainer(identity_network(), None, find_experiment("blur4_pixel")).optimizer
    constants = float(adam.learning_rate), adam.beta_1, adam.beta_2, adam.epsilon
    assert constants == pytest.approx((1e-3, 0.9, 0.999, 1e-8), rel=1e-6, abs=0)


def test_works_with_kerass_fit_and_evaluate(portraits):
    trainer = Trainer(identity_network(), None, find_experiment("blur4_pixel"))
    faces = tf.data.Dataset.from_tensors(portraits)
    before = trainer.evaluate(faces, verbose=0, return_dict=True)["pixel"]
    trainer.fit(faces.repeat(3), verbose=0, shuffle=False)
    assert trainer.evaluate(faces, verbose=0, return_dict=True)["pixel"] < before


def test_the_step_compiles_with_xla(portraits, features):
    losses = []
    for jit_compile in False, True:
        network = paper_network(portraits[1], residual_blocks=1)
        trainer = Trainer(network, features, find_experiment("pixelate8_combined"))
        step = tf.function(trainer.train_step, autograph=False, jit_compile=jit_compile)
        losses.append([float(step(with_company(portraits[:1]))["loss"]) for _ in range(2)])
    assert losses[1] == pytest.approx(losses[0], rel=0.01)


def test_doubling_a_lone_face_changes_no_loss_gradient_or_statistic(portraits):
    experiment = find_experiment("blur4_pixel").with_overrides(batch_size=1)
    face, seen = portraits[:1], []
    for copies in 1, 2:
        layers = [
            keras.layers.Rescaling(1 / 255),
            keras.layers.Conv2D(3, 1, use_bias=False),
            BiasAndBatchNormalization(),
        ]
        network = keras.Sequential([keras.Input((112, 112, 3)), *layers])
        layers[1].set_weights([np.tri(3)[None, None]])
        trainer = Trainer(network, None, experiment)
        loss = trainer.compiled_step(copies)(face)["loss"]
        seen.append([loss, *network.weights, *trainer.optimizer.slots(layers[2].gamma).values()])
    for alone, doubled in zip(*seen, strict=True):
        np.testing.assert_allclose(alone.numpy(), doubled.numpy(), rtol=1e-3, atol=1e-6)
