"""The two Python functions."""

import math
from pathlib import Path

import numpy as np

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.experiments import COMPACT
from facerecon_tf.filters import Filter
from facerecon_tf.images import FACE_SIZE, MAX_PIXELS
from facerecon_tf.networks.inputs import as_in_training, resize_all
from facerecon_tf.networks.models import load_model
from facerecon_tf.obfuscation import Obfuscation

# How far an obfuscation's size may be from a network's own. A grid's error adds up across a face.
_GRID_TOLERANCE, _BLUR_TOLERANCE = 0.01, 0.03


def obfuscate(faces: np.ndarray, obfuscation: str) -> np.ndarray:
    """Pixelates or blurs uint8 RGB images of shape (H, W, 3) or (N, H, W, 3).

    `obfuscation` is `KIND:SIZE` in pixels: `pixelate:8`, `blur:4` (a Gaussian's σ) or `box:41`.
    """
    return Obfuscation.parse(obfuscation).apply(_checked(faces))


def reconstruct(
    hidden: np.ndarray, obfuscation: str, model: str | Path | None = None
) -> np.ndarray:
    """Estimates the faces behind obfuscated uint8 RGB crops, and returns the same shape.

    `model` is `compact` (the default), `linear`, `bicubic`, an experiment's name or a run's path.
    The paper's networks see a crop at 112 px, so they take `pixelate:16` on a 224 px crop as
    `pixelate:8`, and refuse what they were not trained for.
    """
    hidden, applied = _checked(hidden), Obfuscation.parse(obfuscation)
    height, width = hidden.shape[-3:-1]
    faces = hidden.reshape(-1, height, width, 3)
    chosen = load_model(model or COMPACT)
    if chosen.trained_for is None:
        return chosen.reconstruct(faces, applied).reshape(hidden.shape)
    if not _fits(chosen.trained_for, applied, height, width):
        raise FaceReconError(
            f"{model} undoes {chosen.trained_for} on a {FACE_SIZE} px face, not {applied} on a "
            f"{width}x{height} crop: use the model {COMPACT}, which takes any"
        )
    inputs = as_in_training(faces, applied, chosen.trained_for)
    estimates = chosen.reconstruct(inputs, chosen.trained_for)
    return resize_all(estimates, width, height).reshape(hidden.shape)


def _checked(images: np.ndarray) -> np.ndarray:
    images = np.asarray(images)
    has_pixels = images.ndim in (3, 4) and images.shape[-1] == 3 and all(images.shape[-3:])
    if images.dtype != np.uint8 or not has_pixels:
        raise UsageError(
            "expected uint8 RGB of shape (H, W, 3) or (N, H, W, 3), "
            f"got {images.dtype} of shape {images.shape}"
        )
    if math.prod(images.shape[-3:-1]) > MAX_PIXELS:
        raise UsageError(f"an image may have at most {MAX_PIXELS // 10**6} megapixels")
    return images


def _fits(trained_for: Obfuscation, applied: Obfuscation, height: int, width: int) -> bool:
    def same(own: Filter, other: Filter, side: int) -> bool:
        tolerance = _GRID_TOLERANCE if own.kind == "pixelate" else _BLUR_TOLERANCE
        size, offset = other.size * FACE_SIZE / side, other.offset * FACE_SIZE / side
        return (
            (own.kind, own.sample, own.edge) == (other.kind, other.sample, other.edge)
            and math.isclose(size, own.size, rel_tol=tolerance)
            and abs(offset - own.offset) <= 0.5
        )

    return (
        applied.ellipse == trained_for.ellipse
        and same(trained_for.across, applied.across, width)
        and same(trained_for.down, applied.down, height)
    )
