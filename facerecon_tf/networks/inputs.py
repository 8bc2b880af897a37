"""Turning a user's crop into what a network saw in training: 112 px, and never compressed."""

import numpy as np

from facerecon_tf.images import FACE_SIZE, resize
from facerecon_tf.networks.models import load_model
from facerecon_tf.obfuscation import Obfuscation

# Blurred again, the linear estimate repeats nearly every value of a clean blur, but not of a JPEG.
_REPEATED_IF_LOSSLESS = 0.75


def as_in_training(face: np.ndarray, applied: Obfuscation, trained_for: Obfuscation) -> np.ndarray:
    """A clean 112 px face comes back unchanged. `applied` is `trained_for` at the face's size."""
    if applied.kind == "pixelate":
        # Averaging again removes JPEG's ringing; sampling the centres keeps the edges sharp.
        centres = trained_for.matrix(FACE_SIZE) @ (np.arange(FACE_SIZE) + 0.5) / FACE_SIZE
        rows, columns = ((centres * side + 1e-6).astype(int) for side in face.shape[:2])
        return applied.apply(face)[np.ix_(rows, columns)]
    # A network that undoes a blur amplifies JPEG's blocks, which no blur could have produced.
    small = resize(face, FACE_SIZE, FACE_SIZE)
    [smooth] = trained_for.apply(load_model("linear").reconstruct(small[None], trained_for))
    return small if np.mean(small == smooth) > _REPEATED_IF_LOSSLESS else smooth
