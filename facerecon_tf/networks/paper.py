"""The paper's network (section 3.1)."""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from facerecon_tf.images import FACE_SHAPE
from facerecon_tf.networks.fast_layers import BiasAndBatchNormalization, FewFiltersConv2D
from facerecon_tf.tensors import Tensor

BATCH_NORM_MOMENTUM = 0.9


class SubtractMeanFace(layers.Layer):
    """Pixels in [0, 255] to the network's input range."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mean_face = self.add_weight(
            name="mean_face", shape=FACE_SHAPE, initializer="zeros", trainable=False
        )

    def call(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean_face) / 255


def paper_network(
    mean_face: np.ndarray, residual_blocks: int = 3, policy: str = "float32", seed: int = 0
) -> keras.Model:
    """A functional model from obfuscated faces to reconstructions, float32 in [0, 255].

    The layers' names are the keys of every stored weights file.
    """
    initialisers = _glorot_initialisers(seed)
    is_replicated = tf.distribute.get_strategy().num_replicas_in_sync > 1

    def block(
        x: Tensor, name: str, filters: int, size: int, stride: int, up: bool = False
    ) -> Tensor:
        convolution = layers.Conv2DTranspose if up else layers.Conv2D
        x = convolution(
            filters, size, stride, "same", use_bias=False,
            kernel_initializer=next(initialisers), dtype=policy, name=name,
        )(x)  # fmt: skip
        x = BiasAndBatchNormalization(
            momentum=BATCH_NORM_MOMENTUM,
            synchronized=is_replicated,
            dtype=policy,
            name=f"{name}_norm",
        )(x)
        return layers.ReLU(dtype=policy)(x)

    hidden = keras.Input(FACE_SHAPE, name="obfuscated")
    centre = SubtractMeanFace(dtype="float32", name="centre")
    centre.mean_face.assign(mean_face)

    x = block(centre(hidden), "first", 64, 9, 1)
    for i, filters in enumerate((64, 128, 256), 1):
        x = block(x, f"down{i}", filters, 4, 2)
    for i in range(1, residual_blocks + 1):
        change = block(block(x, f"residual{i}a", 256, 3, 1), f"residual{i}b", 256, 3, 1)
        x = layers.Add(dtype=policy)([x, change])
    for i, filters in enumerate((256, 128, 64), 1):
        x = block(x, f"up{i}", filters, 4, 2, up=True)
    x = FewFiltersConv2D(
        3, 9, padding="same", kernel_initializer=next(initialisers), dtype=policy, name="last"
    )(x)
    x = layers.Activation("tanh", dtype="float32")(x)
    pixels = layers.Rescaling(127.5, 127.5, dtype="float32")(x)
    return keras.Model(hidden, pixels, name="paper")


def _glorot_initialisers(seed: int) -> Iterator[keras.Initializer]:
    """Keras's default initialiser, seeded per layer without touching global random state."""
    random = np.random.default_rng(seed)
    while True:
        yield keras.initializers.GlorotUniform(int(random.integers(2**31 - 1)))
