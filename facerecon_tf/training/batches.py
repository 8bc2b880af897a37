"""The tf.data pipeline. Its order depends on the seed and the step alone, so a run can resume."""

import functools

import numpy as np
import tensorflow as tf


def training_batches(
    crops: np.ndarray, batch_size: int, seed: int, start: int, stop: int
) -> tf.data.Dataset:
    """Clean uint8 batches for steps `start` to `stop`. Epochs follow one another without a gap."""

    @functools.lru_cache(maxsize=2)
    def epoch_order(epoch: int) -> np.ndarray:
        return np.random.default_rng([seed, epoch]).permutation(len(crops))

    def read_batch(step: int) -> np.ndarray:
        positions = range(step * batch_size, (step + 1) * batch_size)
        return crops[[epoch_order(i // len(crops))[i % len(crops)] for i in positions]]

    def batch(step: tf.Tensor) -> tf.Tensor:
        faces = tf.numpy_function(read_batch, [step], tf.uint8, stateful=False)
        return tf.ensure_shape(faces, (batch_size, *crops.shape[1:]))

    return tf.data.Dataset.range(start, stop).map(batch).prefetch(2)
