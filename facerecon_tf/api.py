"""The two Python functions."""

import math
from pathlib import Path

import numpy as np

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.experiments import all_experiments
from facerecon_tf.images import FACE_SIZE, MAX_PIXELS, resize
from facerecon_tf.networks.models import load_model, trained_experiments
from facerecon_tf.obfuscation import Obfuscation

# How far an obfuscation's size may be from a network's own. A grid's error adds up across a face.
_SIZE_TOLERANCE = {"pixelate": 0.01, "blur": 0.03, "box": 0.03}


def obfuscate(faces: np.ndarray, obfuscation: str) -> np.ndarray:
    """Pixelates or blurs uint8 RGB images of shape (H, W, 3) or (N, H, W, 3).

    `obfuscation` is `KIND:SIZE` in pixels: `pixelate:8`, `blur:4` (a Gaussian's σ) or `box:41`.
    """
    return Obfuscation.parse(obfuscation).apply(_checked(faces))


def reconstruct(
    hidden: np.ndarray, obfuscation: str, model: str | Path | None = None
) -> np.ndarray:
    """Estimates the faces behind obfuscated uint8 RGB crops, and returns the same shape.

    `model` is `linear`, `bicubic`, an experiment's name or a run's path; by default, the
    experiment that was trained for this obfuscation. Networks see a crop at 112 px, so they take
    `pixelate:16` on a 224 px crop as `pixelate:8`.
    """
    hidden, applied = _checked(hidden), Obfuscation.parse(obfuscation)
    height, width = hidden.shape[-3:-1]
    faces = hidden.reshape(-1, height, width, 3)
    chosen = load_model(model or _default_model(applied, height, width))
    if chosen.trained_for is None:
        return chosen.reconstruct(faces, applied).reshape(hidden.shape)
    if not _fits(chosen.trained_for, applied, height, width):
        raise FaceReconError(
            f"{model} undoes {chosen.trained_for} on a {FACE_SIZE} px face, not "
            + _advice(applied, height, width)
        )
    if (height, width) == (FACE_SIZE, FACE_SIZE):
        return chosen.reconstruct(faces, applied).reshape(hidden.shape)
    if applied.kind == "pixelate":
        small = _redrawn_blocks(faces, chosen.trained_for)
    else:
        small = _resized(faces, FACE_SIZE, FACE_SIZE)
    estimates = chosen.reconstruct(small, chosen.trained_for)
    return _resized(estimates, height, width).reshape(hidden.shape)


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


def _default_model(applied: Obfuscation, height: int, width: int) -> str:
    for name, trained_for in trained_experiments().items():
        if _fits(trained_for, applied, height, width):
            return name
    raise FaceReconError(f"no trained model undoes {_advice(applied, height, width)}")


def _fits(trained_for: Obfuscation, applied: Obfuscation, height: int, width: int) -> bool:
    sizes = (applied.size * FACE_SIZE / side for side in (height, width))
    return applied.kind == trained_for.kind and all(
        math.isclose(size, trained_for.size, rel_tol=_SIZE_TOLERANCE[applied.kind])
        for size in sizes
    )


def _advice(applied: Obfuscation, height: int, width: int) -> str:
    start = f"{applied} on a {width}x{height} crop: use the model linear, which takes any, or"
    if not math.isclose(height, width, rel_tol=_SIZE_TOLERANCE[applied.kind]):
        return f"{start} cut out a square around the face (--box)"
    for experiment in sorted(all_experiments(), key=lambda x: x.loss != "combined"):
        if _fits(Obfuscation.parse(experiment.obfuscation), applied, height, width):
            return f"{start} {experiment.name}, which `make {experiment.name}` trains"
    at_face_size = f"{applied.kind}:{applied.size * FACE_SIZE / width:.3g}"
    return f"{start} cut out just the face (--box), or train with --obfuscation {at_face_size}"


def _resized(faces: np.ndarray, height: int, width: int) -> np.ndarray:
    resized = np.empty((len(faces), height, width, 3), np.uint8)
    for face, target in zip(faces, resized, strict=True):
        target[:] = resize(face, width, height)
    return resized


def _redrawn_blocks(faces: np.ndarray, mosaic: Obfuscation) -> np.ndarray:
    """The mosaic at 112 px from its block centres, since resizing would soften the edges."""
    centres = mosaic.matrix(FACE_SIZE) @ (np.arange(FACE_SIZE) + 0.5) / FACE_SIZE
    rows, columns = ((centres * side + 1e-6).astype(int) for side in faces.shape[1:3])
    return faces[:, rows[:, None], columns]
