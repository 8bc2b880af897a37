import numpy as np
import pytest
import tensorflow as tf

from experiments.benchmarks.plain_keras import plain_network
from facerecon_tf.networks.paper import paper_network
from facerecon_tf.portraits import portrait_crops

FACES = np.stack(list(portrait_crops().values())).astype(np.float32)
MEAN_FACE = FACES.mean(axis=0) * 0.9


def relative_error(actual, expected):
    return np.linalg.norm(np.float32(actual) - expected) / np.linalg.norm(expected)


def in_stock_order(network):
    """Our weights without the mean face, each bias straight after its kernel."""
    rank = {"kernel": 0, "bias": 1}
    by_layer = [sorted(x.weights, key=lambda w: rank.get(w.name, 2)) for x in network.layers]
    return [weight for weights in by_layer for weight in weights if weight.name != "mean_face"]


def twins(policy):
    """Our network and the stock one, holding the same weights, none of them at its default."""
    ours, plain = paper_network(MEAN_FACE, policy=policy), plain_network(MEAN_FACE)
    random = np.random.default_rng(0)
    for mine, theirs in zip(in_stock_order(ours), plain.weights, strict=True):
        assert (mine.name, mine.shape) == (theirs.name, theirs.shape)
        if mine.name != "kernel":
            mine.assign(mine.numpy() + random.uniform(-0.1, 0.1, mine.shape))
        theirs.assign(mine.numpy())
    return ours, plain


def output_and_gradients(network):
    @tf.function(autograph=False)
    def run():
        with tf.GradientTape() as tape:
            output = network(FACES, training=True)
            loss = tf.reduce_mean(tf.square(output - FACES))
        weights = [weight.value for weight in in_stock_order(network)]
        return output, tape.gradient(loss, weights)

    return run()


def test_has_the_protocols_parameter_count():
    assert paper_network(MEAN_FACE).count_params() - MEAN_FACE.size == 6_007_363


def test_residual_blocks_can_be_changed():
    block = 2 * (3 * 3 * 256 * 256 + 5 * 256)
    assert paper_network(MEAN_FACE, 1).count_params() - MEAN_FACE.size == 6_007_363 - 2 * block


def test_the_seed_alone_decides_the_initial_weights():
    first, again, other = (paper_network(MEAN_FACE, 1, seed=x) for x in (0, 0, 1))
    kernel = lambda network, name: network.get_layer(name).kernel.numpy()  # noqa: E731
    assert np.array_equal(kernel(first, "up1"), kernel(again, "up1"))
    assert not np.array_equal(kernel(first, "up1"), kernel(other, "up1"))
    assert not np.array_equal(kernel(first, "residual1a"), kernel(first, "residual1b"))


def test_computes_the_outputs_gradients_and_statistics_of_stock_keras():
    ours, plain = twins("float32")
    assert relative_error(ours(FACES), plain(FACES)) < 1e-5

    output, gradients = output_and_gradients(ours)
    expected_output, expected_gradients = output_and_gradients(plain)
    assert relative_error(output, expected_output) < 1e-4
    for mine, theirs, gradient, expected in zip(
        in_stock_order(ours), plain.weights, gradients, expected_gradients, strict=True
    ):
        if mine.trainable:
            assert relative_error(gradient, expected) < 2e-2, mine.path  # a few ReLUs flip
        elif mine.name == "bias":
            assert np.abs(expected).max() < 0.05, mine.path  # zero, but for rounding
        else:
            assert relative_error(mine.numpy(), theirs.numpy()) < 1e-4, mine.path


@pytest.mark.usefixtures("native_bfloat16")
def test_bfloat16_follows_float32():
    ours, plain = twins("mixed_bfloat16")
    assert relative_error(ours(FACES), plain(FACES)) < 5e-3
    output, gradients = output_and_gradients(ours)
    expected_output, expected_gradients = output_and_gradients(plain)
    assert relative_error(output, expected_output) < 2e-2
    for weight, gradient, expected in zip(
        in_stock_order(ours), gradients, expected_gradients, strict=True
    ):
        if weight.name == "kernel":
            assert relative_error(gradient, expected) < 0.35, weight.path
