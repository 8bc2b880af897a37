"""Turning a user's crop into what the paper's network saw: 112 px, and never compressed."""

import dataclasses

import numpy as np

from facerecon_tf.filters import Filter
from facerecon_tf.images import FACE_SIZE, resize
from facerecon_tf.networks.models import load_model
from facerecon_tf.obfuscation import Obfuscation

# Blurred again, the linear estimate repeats nearly every value of a clean blur, but not of a JPEG.
_REPEATED_IF_LOSSLESS = 0.75


def as_in_training(faces: np.ndarray, applied: Obfuscation, trained_for: Obfuscation) -> np.ndarray:
    """Clean 112 px faces come back unchanged. `applied` is `trained_for` at the faces' size."""
    height, width = faces.shape[1:3]
    if applied.kind == "pixelate" and not applied.ellipse:
        # Averaging again removes JPEG's ringing; sampling the centres keeps the edges sharp.
        def block_centres(mosaic: Filter, side: int) -> np.ndarray:
            centres = _averaged(mosaic).matrix(FACE_SIZE) @ (np.arange(FACE_SIZE) + 0.5)
            return (centres * side / FACE_SIZE + 1e-6).astype(int)

        clean = Obfuscation(_averaged(applied.across), _averaged(applied.down)).apply(faces)
        rows = block_centres(trained_for.down, height)
        return clean.take(rows, axis=1).take(block_centres(trained_for.across, width), axis=2)
    # A network that undoes a blur amplifies JPEG's blocks, which no blur could have produced.
    small = resize_all(faces, FACE_SIZE, FACE_SIZE)
    smooth = trained_for.apply(load_model("linear").reconstruct(small, trained_for))
    repeated = np.mean(small == smooth, axis=(1, 2, 3), keepdims=True)
    return np.where(repeated > _REPEATED_IF_LOSSLESS, small, smooth)


def resize_all(faces: np.ndarray, width: int, height: int) -> np.ndarray:
    resized = np.empty((len(faces), height, width, 3), np.uint8)
    for face, target in zip(faces, resized, strict=True):
        target[:] = resize(face, width, height)
    return resized


def _averaged(mosaic: Filter) -> Filter:
    return dataclasses.replace(mosaic, sample="mean")
