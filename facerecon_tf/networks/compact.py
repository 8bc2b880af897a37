"""The compact model's refiner: a small U-Net that adds what faces look like to an estimate."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from facerecon_tf.images import FACE_SIZE
from facerecon_tf.networks.refinement import KEPT_SIZE
from facerecon_tf.tensors import Tensor

_FOLD = 4  # pixels a side that become channels
_CELLS = FACE_SIZE // _FOLD
_LEVELS = 3
_CONTEXT_SIZE = 128
_POSITION_GAIN = 4  # or the embeddings would learn far more slowly than the kernels
# Each colour axis's spread, and that of its error, relative to the whole estimate's.
_INPUT_SPREAD = np.array([1.7, 0.4, 0.2], np.float32)
_CHANGE_SPREAD = np.array([0.4, 0.08, 0.04], np.float32)


class Normalise(layers.Layer):
    """Splits estimates into a picture of unit contrast, that contrast, and a summary of both."""

    def call(self, estimate: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean = ops.mean(estimate, axis=(2, 3), keepdims=True)
        centred = estimate - mean
        contrast = ops.sqrt(ops.mean(ops.square(centred), axis=(1, 2, 3), keepdims=True))
        summary = [mean[:, :, 0, 0] / 200, ops.log((contrast[:, :, 0, 0] + 1) / 40)]
        scale = 1 / ((contrast + 1) * _INPUT_SPREAD[:, None, None])
        return centred * scale, contrast, ops.concatenate(summary, axis=1)


class AddPosition(layers.Layer):
    def build(self, input_shape: tuple[int, ...]) -> None:
        self.embedding = self.add_weight(
            name="embedding", shape=input_shape[1:], initializer="zeros"
        )

    def call(self, features: Tensor) -> Tensor:
        return features + _POSITION_GAIN * self.embedding


def compact_network(
    width: int, residual_blocks: int, policy: str = "float32", seed: int = 0
) -> keras.Model:
    """A functional model from `refiner_inputs` to the change in each estimate's planes.

    The change is in proportion to the estimate's contrast, so a flat input stays flat. The layers'
    names are the keys of every stored weights file.
    """
    random = np.random.default_rng(seed)

    def options(name: str, gain: float = 1) -> dict[str, Any]:
        start = keras.initializers.VarianceScaling(gain, seed=int(random.integers(2**31 - 1)))
        return {"name": name, "dtype": policy, "kernel_initializer": start}

    def add(*terms: Tensor) -> Tensor:
        return layers.Add(dtype=policy)(list(terms))

    def blocks(x: Tensor, name: str) -> Tensor:
        channels = x.shape[-1]
        for i in range(1, residual_blocks + 1):
            first, second = options(f"{name}_{i}a", 2), options(f"{name}_{i}b", 0.02)
            inner = layers.Conv2D(channels, 3, padding="same", activation="relu", **first)(x)
            x = add(x, layers.Conv2D(channels, 3, padding="same", **second)(inner))
        return x

    inputs = {
        "estimate": keras.Input((3, FACE_SIZE, FACE_SIZE), name="estimate"),
        "doubt": keras.Input((FACE_SIZE, FACE_SIZE), name="doubt"),
        "kept": keras.Input((KEPT_SIZE,), name="kept"),
    }
    picture, contrast, summary = Normalise(dtype="float32")(inputs["estimate"])
    context = ops.concatenate([2 * inputs["kept"] - 1, summary], axis=1)
    context = layers.Dense(_CONTEXT_SIZE, "silu", **options("context", 2))(context)

    x = ops.concatenate([picture, ops.expand_dims(inputs["doubt"] - 1, 1)], axis=1)
    x = ops.reshape(x, (-1, 4, _CELLS, _FOLD, _CELLS, _FOLD))
    x = ops.reshape(ops.transpose(x, (0, 2, 4, 1, 3, 5)), (-1, _CELLS, _CELLS, 4 * _FOLD**2))

    skips = []
    for level in range(_LEVELS):
        stride, channels = (2 if level else 1), width * 2**level
        x = layers.Conv2D(channels, stride, stride, **options(f"enter{level}"))(x)
        x = AddPosition(dtype=policy, name=f"position{level}")(x)
        shift = layers.Dense(channels, **options(f"shift{level}", 0.1))(context)
        x = blocks(add(x, ops.reshape(shift, (-1, 1, 1, channels))), f"down{level}")
        skips.append(x)
    for level in reversed(range(_LEVELS - 1)):
        x = layers.Conv2DTranspose(width * 2**level, 2, 2, **options(f"leave{level + 1}", 0.25))(x)
        x = blocks(add(x, skips[level]), f"up{level}")

    x = layers.Conv2D(3 * _FOLD**2, 1, kernel_initializer="zeros", dtype=policy, name="last")(x)
    x = ops.transpose(ops.reshape(x, (-1, _CELLS, _CELLS, 3, _FOLD, _FOLD)), (0, 3, 1, 4, 2, 5))
    x = ops.cast(ops.reshape(x, (-1, 3, FACE_SIZE, FACE_SIZE)), "float32")
    return keras.Model(inputs, x * (contrast * _CHANGE_SPREAD[:, None, None]), name="compact")
