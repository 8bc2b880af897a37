"""Faster forms of Keras layers, with the same weights, outputs and gradients."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from facerecon_tf.tensors import Tensor


class BiasAndBatchNormalization(keras.layers.BatchNormalization):
    """A convolution's bias, then batch normalisation, for NHWC images.

    Subtracting the batch's mean cancels a bias, so its gradient is exactly zero and it only shifts
    the moving mean: it is never added to the activations. The rest is TensorFlow's fused kernel,
    where Keras's layer casts to float32 and makes a dozen passes. That kernel sees one replica's
    faces only, so a `synchronized` layer trains with Keras's.
    """

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.bias = self.add_weight(
            name="bias",
            shape=input_shape[-1:],
            initializer="zeros",
            trainable=False,
            autocast=False,
        )
        super().build(input_shape)

    def call(self, inputs: Tensor, training: bool | None = None) -> Tensor:
        if keras.backend.backend() != "tensorflow" or (training and self.synchronized):
            return super().call(ops.cast(inputs, "float32") + self.bias, training=training)
        fused = tf.compat.v1.nn.fused_batch_norm
        gamma, beta = self.gamma.value, self.beta.value
        if not (training and self.trainable):
            statistics = self.moving_mean - self.bias, self.moving_variance.value
            return fused(inputs, gamma, beta, *statistics, self.epsilon, is_training=False)[0]
        outputs, mean, variance = fused(inputs, gamma, beta, epsilon=self.epsilon)
        # The kernel reports the sample variance; Keras tracks the population's.
        count = ops.cast(ops.size(inputs) // inputs.shape[-1], "float32")
        self._track(self.moving_mean, mean + self.bias)
        self._track(self.moving_variance, variance * (count - 1) / count)
        return outputs

    def _track(self, moving: keras.Variable, current: Tensor) -> None:
        moving.assign(moving * self.momentum + current * (1 - self.momentum))


class FewFiltersConv2D(keras.layers.Conv2D):
    """A stride-1, "same" convolution with too few filters to fill a vector register.

    Each row of the kernel becomes a filter of its own, which fills the register; a second, tiny
    convolution then shifts those partial sums into place and adds them.
    """

    def convolution_op(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        height, width, channels, filters = kernel.shape
        rows = ops.reshape(ops.transpose(kernel, (1, 2, 0, 3)), (1, width, channels, -1))
        shift_and_add = np.eye(height * filters).reshape(height, filters, -1).transpose(0, 2, 1)
        partial_sums = ops.conv(inputs, rows, padding="same")
        return ops.conv(
            partial_sums, ops.cast(shift_and_add[:, None], self.compute_dtype), padding="same"
        )
