"""The tf.data pipeline. Its order depends on the seed and the step alone, so a run can resume."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from facerecon_tf.picture_cache import Pictures


def training_batches(
    pictures: Pictures,
    batch_size: int,
    seed: int,
    start: int,
    stop: int,
    prepare: Callable[[np.ndarray, int], Any] = lambda clean, step: clean,
) -> tf.data.Dataset:
    """Batches for steps `start` to `stop`. Epochs follow one another without a gap.

    `prepare` turns a step's clean uint8 pictures into an array, or a dictionary of arrays.
    """

    @functools.lru_cache(maxsize=2)
    def epoch_order(epoch: int) -> np.ndarray:
        return np.random.default_rng([seed, epoch]).permutation(len(pictures))

    def read_batch(step: int) -> Any:
        positions = range(step * batch_size, (step + 1) * batch_size)
        chosen = [epoch_order(i // len(pictures))[i % len(pictures)] for i in positions]
        return prepare(pictures[chosen], int(step))

    first = read_batch(start)
    specs = [tf.TensorSpec(x.shape, x.dtype) for x in tf.nest.flatten(first)]

    @tf.autograph.experimental.do_not_convert
    def batch(step: tf.Tensor) -> Any:
        arrays = tf.numpy_function(
            lambda step: tf.nest.flatten(read_batch(step)),
            [step], [spec.dtype for spec in specs], stateful=False,
        )  # fmt: skip
        pairs = zip(tf.nest.flatten(arrays), specs, strict=True)
        return tf.nest.pack_sequence_as(first, [tf.ensure_shape(x, y.shape) for x, y in pairs])

    return tf.data.Dataset.range(start, stop).map(batch).prefetch(2)
