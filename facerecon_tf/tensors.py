"""What is otherwise done in NumPy, as tensor operations."""

from typing import Any

from keras import ops

from facerecon_tf.obfuscation import Obfuscation

type Tensor = Any  # each Keras back end has its own class

_TIE_GRID = 4096.0  # coarser than float32's error at 255, finer than any block's mean


class TensorFunctions:
    """`keras.ops`, with two NumPy functions that it lacks."""

    def __getattr__(self, name: str) -> Any:
        return getattr(ops, {"astype": "cast"}.get(name, name))

    def vecdot(self, a: Tensor, b: Tensor) -> Tensor:
        return ops.sum(a * b, axis=-1)


def obfuscate_tensor(images: Tensor, obfuscation: Obfuscation) -> Tensor:
    """`Obfuscation.apply` for float32 images of shape (N, H, W, C) in [0, 255].

    It runs inside the compiled step, on that step's device.
    """
    rows, columns = (ops.cast(x, "float32") for x in obfuscation.matrices(*images.shape[1:3]))
    planes = ops.transpose(images, (0, 3, 1, 2))
    planes = ops.matmul(rows, ops.matmul(planes, ops.transpose(columns)))
    hidden = ops.round(ops.round(planes * _TIE_GRID) / _TIE_GRID)
    if obfuscation.ellipse:
        whole = ops.transpose(images, (0, 3, 1, 2))
        hidden = ops.where(obfuscation.mask(*images.shape[1:3]), hidden, whole)
    return ops.transpose(hidden, (0, 2, 3, 1))
