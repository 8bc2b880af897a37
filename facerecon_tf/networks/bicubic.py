"""The baseline that learns nothing."""

import numpy as np
from PIL import Image

from facerecon_tf.obfuscation import Obfuscation, block_starts


def bicubic(hidden: np.ndarray, obfuscation: Obfuscation) -> np.ndarray:
    """Interpolates between block centres. A blur has no grid to enlarge, so it stays as it is."""
    faces = hidden.copy()
    if obfuscation.kind != "pixelate":
        return faces
    height, width = hidden.shape[1:3]
    rows, columns = (block_starts(length, obfuscation.size) for length in (height, width))
    extent = (0, 0, width / obfuscation.size, height / obfuscation.size)
    for face in faces:
        # The extra row and column stand in for a last block that is under half a pixel wide.
        blocks = np.pad(face[np.ix_(rows, columns)], ((0, 1), (0, 1), (0, 0)), mode="edge")
        face[:] = Image.fromarray(blocks).resize((width, height), Image.Resampling.BICUBIC, extent)
    return faces
