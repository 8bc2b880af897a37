"""Keeping a float32 batch of one face away from oneDNN.

For such a batch TensorFlow hands oneDNN a variable's kernel in a plain layout. Without AVX-512,
only its reference convolution takes that, and is hundreds of times slower. A second copy of the
face avoids it, and changes no output, mean loss or batch statistic.
"""

from typing import Any

import keras
import numpy as np

from facerecon_tf.hardware import gpu_details


def needs_company(network: keras.Model) -> bool:
    return network.get_layer("last").compute_dtype == "float32" and not gpu_details()


def with_company(batch: Any) -> Any:
    """An array, or a structure of arrays, with its face twice if it has only one."""
    return keras.tree.map_structure(lambda x: np.repeat(x, 2, axis=0) if len(x) == 1 else x, batch)
