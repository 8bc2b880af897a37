"""Running a network on any number of uint8 faces."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from facerecon_tf.images import FACE_SHAPE
from facerecon_tf.networks.lone_faces import with_company
from facerecon_tf.tensors import Tensor

BATCH_SIZE = 8  # larger batches fall out of the processor's cache and gain nothing


def as_pixels(estimate: Callable[[Tensor], Tensor], hidden: Tensor) -> Tensor:
    """Runs a function of float32 pixels on uint8 ones."""
    return ops.cast(ops.round(ops.clip(estimate(ops.cast(hidden, "float32")), 0, 255)), "uint8")


def compile_inference(network: keras.Model) -> Callable[[np.ndarray], np.ndarray]:
    """A function from and to uint8 (N, 112, 112, 3), traced once for every N."""

    @tf.function(input_signature=[tf.TensorSpec((None, *FACE_SHAPE), tf.uint8)], autograph=False)
    def infer(hidden: Tensor) -> Tensor:
        return as_pixels(network, hidden)

    def reconstruct(hidden: np.ndarray) -> np.ndarray:
        faces = np.empty(hidden.shape, np.uint8)
        for start in range(0, len(hidden), BATCH_SIZE):
            faces[start : start + BATCH_SIZE] = _run(infer, hidden[start : start + BATCH_SIZE])
        return faces

    return reconstruct


def compile_refiner(network: keras.Model) -> Callable[[dict[str, np.ndarray]], np.ndarray]:
    """The compact model's network as a function of arrays, traced once for any number of faces."""
    signature = {name: tf.TensorSpec(x.shape, x.dtype) for name, x in network.input.items()}
    refine = tf.function(network, autograph=False).get_concrete_function(signature)
    return lambda inputs: _run(refine, inputs)


def _run(graph: Callable[[Any], Tensor], batch: Any) -> np.ndarray:
    return np.asarray(graph(with_company(batch)))[: len(keras.tree.flatten(batch)[0])]
