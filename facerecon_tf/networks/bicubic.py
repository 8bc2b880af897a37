"""The baseline that learns nothing."""

import math

import numpy as np
from PIL import Image

from facerecon_tf.filters import Filter
from facerecon_tf.obfuscation import Obfuscation


def bicubic(hidden: np.ndarray, obfuscation: Obfuscation) -> np.ndarray:
    """Interpolates between block centres. A blur has no grid to enlarge, so it stays as it is."""
    faces = hidden.copy()
    if obfuscation.kind != "pixelate":
        return faces
    height, width = hidden.shape[1:3]
    rows, top, bottom = _grid(obfuscation.down, height)
    columns, left, right = _grid(obfuscation.across, width)
    mask = obfuscation.mask(height, width)[..., None]
    for face in faces:
        blocks = Image.fromarray(face[np.ix_(rows, columns)])
        smooth = blocks.resize(
            (width, height), Image.Resampling.BICUBIC, (left, top, right, bottom)
        )
        np.copyto(face, np.asarray(smooth), where=mask)
    return faces


def _grid(mosaic: Filter, length: int) -> tuple[np.ndarray, float, float]:
    """A pixel in each block, and where the picture starts and ends, counted in blocks."""
    first = math.floor(-mosaic.offset / mosaic.size)
    start = -mosaic.offset / mosaic.size - first
    end = start + length / mosaic.size
    centres = mosaic.offset + (first + np.arange(int(end) + 2) + 0.5) * mosaic.size
    return centres.clip(0, length - 1).astype(int), start, end
