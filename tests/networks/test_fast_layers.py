import keras
import numpy as np
import pytest
import tensorflow as tf

from facerecon_tf.networks.fast_layers import BiasAndBatchNormalization, FewFiltersConv2D


def outputs_and_gradients(function, inputs, weights):
    inputs = tf.constant(inputs)
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = function(inputs)
    upstream = np.random.default_rng(1).normal(size=outputs.shape).astype(np.float32)
    return [outputs, *tape.gradient(outputs, [inputs, *weights], tf.constant(upstream))]


def assert_all_close(actual, expected):
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("filters", "size"), [(3, 9), (1, 3), (2, (4, 5))])
def test_few_filters_convolution_is_conv2d(filters, size):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2, 13, 10, 6)).astype(np.float32)
    weights, results = None, []
    for kind in keras.layers.Conv2D, FewFiltersConv2D:
        layer = kind(filters, size, padding="same")
        layer.build(inputs.shape)
        weights = weights or [random.normal(size=weight.shape) for weight in layer.weights]
        layer.set_weights(weights)
        results.append(outputs_and_gradients(layer, inputs, layer.weights))
    assert_all_close(*results)


@pytest.mark.parametrize("training", [True, False])
def test_bias_and_batch_normalization_is_the_two_in_turn(training):
    random = np.random.default_rng(0)
    inputs = random.normal(2, 3, size=(2, 3, 4, 5)).astype(np.float32)
    fast, stock = BiasAndBatchNormalization(), keras.layers.BatchNormalization()
    for layer in fast, stock:
        layer.build(inputs.shape)
    for weight in fast.weights:
        weight.assign(random.uniform(0.5, 2, 5))
    stock.set_weights([getattr(fast, weight.name).numpy() for weight in stock.weights])
    bias = tf.Variable(fast.bias.numpy())

    *expected, bias_gradient = outputs_and_gradients(
        lambda x: stock(x + bias, training=training), inputs, [stock.gamma, stock.beta, bias]
    )
    actual = outputs_and_gradients(
        lambda x: fast(x, training=training), inputs, [fast.gamma, fast.beta]
    )
    assert_all_close(actual, expected)
    assert_all_close(
        [fast.moving_mean, fast.moving_variance], [stock.moving_mean, stock.moving_variance]
    )
    assert (np.abs(bias_gradient).max() < 1e-5) == training
