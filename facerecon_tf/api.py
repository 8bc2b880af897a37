"""The two Python functions."""

import math
from pathlib import Path

import numpy as np

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.experiments import all_experiments
from facerecon_tf.images import FACE_SHAPE, FACE_SIZE, MAX_PIXELS, resize
from facerecon_tf.networks.inputs import as_in_training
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
    inputs = np.empty((len(faces), *FACE_SHAPE), np.uint8)
    for i, face in enumerate(faces):
        inputs[i] = as_in_training(face, applied, chosen.trained_for)
    estimates = np.empty(faces.shape, np.uint8)
    for i, face in enumerate(chosen.reconstruct(inputs, chosen.trained_for)):
        estimates[i] = resize(face, width, height)
    return estimates.reshape(hidden.shape)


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
