"""The paper's model in stock float32 Keras: the benchmark's peer and the tests' reference."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from facerecon_tf.tensors import Tensor


def plain_network(mean_face: np.ndarray) -> keras.Model:
    def block(
        x: Tensor, filters: int, size: int, stride: int, kind: type = layers.Conv2D
    ) -> Tensor:
        x = kind(filters, size, stride, "same")(x)
        return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))

    hidden = keras.Input((112, 112, 3))
    x = block((hidden - mean_face[None]) / 255, 64, 9, 1)
    for filters in 64, 128, 256:
        x = block(x, filters, 4, 2)
    for _ in range(3):
        x = x + block(block(x, 256, 3, 1), 256, 3, 1)
    for filters in 256, 128, 64:
        x = block(x, filters, 4, 2, layers.Conv2DTranspose)
    x = layers.Conv2D(3, 9, padding="same", activation="tanh")(x)
    return keras.Model(hidden, (x + 1) * 127.5)


def plain_keras_jobs(
    truth: np.ndarray, hidden: np.ndarray, features: keras.Model
) -> dict[str, Callable[[], object]]:
    network = plain_network(truth.mean(axis=0, dtype=np.float32))
    optimizer = keras.optimizers.Adam(1e-3, epsilon=1e-8)
    target, source = tf.constant(truth, tf.float32), tf.constant(hidden, tf.float32)

    @tf.function(autograph=False)
    def train(target: Tensor, source: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            output = network(source, training=True)
            loss = tf.reduce_mean(tf.square(output - target))
            loss += tf.reduce_mean(tf.square(features(output) - features(target)))
        optimizer.apply(tape.gradient(loss, network.trainable_weights), network.trainable_weights)
        return loss

    return {
        "train": lambda: float(train(target, source)),
        "infer": lambda: network.predict_on_batch(source),
    }
