"""Keeping a batch of one face away from oneDNN's slowest convolution.

For such a batch TensorFlow hands oneDNN a variable's kernel in a plain layout. Without AVX-512,
only its reference convolution takes that, and is hundreds of times slower. A second copy of the
face avoids it, and changes no output, mean loss or batch statistic.
"""

from typing import Any

import keras
import numpy as np

from facerecon_tf.hardware import may_use_onednn_without_avx512


def with_company(batch: Any) -> Any:
    """An array, or a structure of arrays, with its face twice if it is alone and would be slow."""
    if len(keras.tree.flatten(batch)[0]) > 1 or not may_use_onednn_without_avx512():
        return batch
    return keras.tree.map_structure(lambda x: np.repeat(x, 2, axis=0), batch)
