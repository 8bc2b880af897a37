"""Turning a user's crop into what the paper's network saw: 112 px, and never compressed."""

import functools
import math
from pathlib import Path

import numpy as np

from facerecon_tf.errors import FaceReconError
from facerecon_tf.experiments import COMPACT
from facerecon_tf.filters import Filter
from facerecon_tf.images import FACE_SIZE, resize
from facerecon_tf.networks.models import linear_estimator, load_model
from facerecon_tf.networks.wiener import ROUNDING_VARIANCE
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.workers import map_chunks

# Blurred again, the linear estimate repeats nearly every value of a clean blur, but not of a JPEG.
_REPEATED_IF_LOSSLESS = 0.75
# How far an obfuscation's size may be from a network's own. A grid's error adds up across a face.
_GRID_TOLERANCE, _BLUR_TOLERANCE = 0.01, 0.03


def reconstruct_crops(faces: np.ndarray, applied: Obfuscation, name: str | Path) -> np.ndarray:
    """Runs any model on uint8 (N, H, W, 3) crops of any size."""
    model, (height, width) = load_model(name), faces.shape[1:3]
    if model.trained_for is None:
        return model.reconstruct(faces, applied)
    require_fit(name, model.trained_for, applied, height, width)
    inputs = as_in_training(faces, applied, model.trained_for)
    return _resize_all(model.reconstruct(inputs, model.trained_for), width, height)


def require_fit(
    name: str | Path, trained_for: Obfuscation, applied: Obfuscation, height: int, width: int
) -> None:
    if not _fits(trained_for, applied, height, width):
        raise FaceReconError(
            f"{name} undoes {trained_for} on a {FACE_SIZE} px face, not {applied} on a "
            f"{width}x{height} crop: use the model {COMPACT}, which takes any"
        )


def as_in_training(faces: np.ndarray, applied: Obfuscation, trained_for: Obfuscation) -> np.ndarray:
    """Clean 112 px faces come back unchanged. `applied` is `trained_for` at the faces' size."""
    height, width = faces.shape[1:3]
    if applied.kind == "pixelate" and not applied.ellipse:
        # Averaging again removes JPEG's ringing; sampling the centres keeps the edges sharp.
        def block_centres(mosaic: Filter, side: int) -> np.ndarray:
            centres = mosaic.matrix(FACE_SIZE) @ (np.arange(FACE_SIZE) + 0.5)
            return (centres * side / FACE_SIZE + 1e-6).astype(int)

        clean, grid = applied.sampled("mean").apply(faces), trained_for.sampled("mean")
        rows, columns = block_centres(grid.down, height), block_centres(grid.across, width)
        return clean.take(rows, axis=1).take(columns, axis=2)
    # A network that undoes a blur amplifies JPEG's blocks, which no blur could have produced.
    small = _resize_all(faces, FACE_SIZE, FACE_SIZE)
    return map_chunks(functools.partial(_without_compression, trained_for), small)


def _without_compression(blur: Obfuscation, hidden: np.ndarray) -> np.ndarray:
    problem = linear_estimator().crop_problem(blur, FACE_SIZE, FACE_SIZE)

    def blurred_again(noise: np.ndarray | None) -> np.ndarray:
        planes = problem.wiener.solve(problem.hidden_planes(hidden), noise)[0]
        return blur.apply(problem.prior.to_colours(planes)).clip(0, 255)

    if_lossless = blurred_again(np.full((len(hidden), 3), ROUNDING_VARIANCE, np.float32))
    repeated = np.mean(hidden == if_lossless, axis=(1, 2, 3), keepdims=True)
    is_lossless = repeated > _REPEATED_IF_LOSSLESS
    return hidden if is_lossless.all() else np.where(is_lossless, hidden, blurred_again(None))


def _resize_all(faces: np.ndarray, width: int, height: int) -> np.ndarray:
    resized = np.empty((len(faces), height, width, 3), np.uint8)
    for face, target in zip(faces, resized, strict=True):
        target[:] = resize(face, width, height)
    return resized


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
