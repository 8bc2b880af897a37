"""Muon (Jordan et al., 2024): momentum, with each convolution's update made orthogonal."""

from typing import Any

import tensorflow as tf
from keras import ops

from facerecon_tf.tensors import Tensor
from facerecon_tf.training.adam import FusedAdam

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_RATE_OVER_ADAMS = 7  # so that a middling kernel moves about as far as Adam would move it


class Muon(FusedAdam):
    """Orthogonal updates and weight decay for convolution kernels; Adam for all else.

    Keras's own Muon orthogonalises in float32, which would take a third of each step.
    """

    def __init__(self, *args: Any, kernel_decay: float, product_dtype: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._kernel_decay, self._product_dtype = kernel_decay, product_dtype

    def update_step(self, gradient: Tensor, variable: tf.Variable, learning_rate: Tensor) -> None:
        if len(variable.shape) != 4:
            super().update_step(gradient, variable, learning_rate)
            return
        slot = self.slots(variable)["momentum"]
        momentum = slot * _MOMENTUM + gradient
        self.assign(slot, momentum)
        matrix = ops.reshape(momentum * _MOMENTUM + gradient, (-1, variable.shape[-1]))
        update = ops.cast(orthogonalise(matrix, self._product_dtype), "float32")
        rate = learning_rate * _RATE_OVER_ADAMS
        decayed = variable * (1 - learning_rate * self._kernel_decay)
        self.assign(variable, decayed - rate * ops.reshape(update, variable.shape))


def orthogonalise(matrix: Tensor, dtype: str) -> Tensor:
    """Keeps a tall matrix's singular vectors, and takes its singular values to about 1."""
    a, b, c = _NEWTON_SCHULZ
    x = ops.cast(matrix * ops.rsqrt(ops.sum(ops.square(matrix)) + 1e-30), dtype)
    identity = ops.eye(matrix.shape[1], dtype=dtype)
    for _ in range(_ITERATIONS):
        gram = tf.matmul(x, x, transpose_a=True)
        x = x @ (a * identity + (b * identity + c * gram) @ gram)
    return x
