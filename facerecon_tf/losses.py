"""The paper's losses, per image and in float32, for pixels in [0, 255]."""

import keras
from keras import ops

from facerecon_tf.tensors import Tensor


def pixel_loss(truth: Tensor, output: Tensor) -> Tensor:
    """Mean squared error (paper, section 3.2)."""
    return _mean_squared_difference(truth, output)


def perceptual_loss(features: keras.Model, truth: Tensor, output: Tensor) -> Tensor:
    """Mean squared difference of VGG16 features (paper, section 3.3)."""
    return _mean_squared_difference(ops.stop_gradient(features(truth)), features(output))


def _mean_squared_difference(a: Tensor, b: Tensor) -> Tensor:
    return ops.mean(ops.square(ops.cast(a, "float32") - ops.cast(b, "float32")), axis=(1, 2, 3))
