"""The paper's model in stock float32 Keras: the benchmark's peer and the tests' reference."""

import keras
import numpy as np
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
