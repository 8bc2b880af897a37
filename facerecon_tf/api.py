"""The Python functions."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facerecon_tf.errors import UsageError
from facerecon_tf.experiments import COMPACT
from facerecon_tf.images import MAX_PIXELS
from facerecon_tf.networks.inputs import reconstruct_crops
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.audit.checks import check_photo
from facerecon_tf.photos.audit.files import audit_files
from facerecon_tf.photos.audit.verdicts import PhotoAudit
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import with_regions_reconstructed
from facerecon_tf.photos.regions import Region, find_regions
from facerecon_tf.workers import map_chunks


def obfuscate(faces: np.ndarray, obfuscation: str) -> np.ndarray:
    """Pixelates or blurs uint8 RGB images of shape (H, W, 3) or (N, H, W, 3).

    `obfuscation` is `KIND:SIZE` in pixels: `pixelate:8`, `blur:4` (a Gaussian's σ) or `box:41`.
    """
    apply, faces = Obfuscation.parse(obfuscation).apply, _checked(faces)
    return map_chunks(apply, faces) if faces.ndim == 4 else apply(faces)


def reconstruct(
    hidden: np.ndarray, obfuscation: str, model: str | Path | None = None
) -> np.ndarray:
    """Estimates the faces behind obfuscated uint8 RGB crops, and returns the same shape.

    `model` is `compact` (the default), `linear`, `bicubic`, an experiment's name or a run's path.
    The paper's networks see a crop at 112 px, so they take `pixelate:16` on a 224 px crop as
    `pixelate:8`, and refuse what they were not trained for.
    """
    hidden, applied = _checked(hidden), Obfuscation.parse(obfuscation)
    crops = hidden.reshape(-1, *hidden.shape[-3:])
    return reconstruct_crops(crops, applied, model or COMPACT).reshape(hidden.shape)


def reconstruct_photo(
    photo: np.ndarray,
    obfuscation: str | None = None,
    box: Sequence[int] | None = None,
    model: str | Path | None = None,
) -> tuple[np.ndarray, list[Region]]:
    """Finds the pixelated or blurred regions of a uint8 RGB photo, and estimates what they hide.

    Returns a copy with those pasted in, and the regions, each with a `box` as (x, y, w, h) and an
    `obfuscation`. Giving `box` replaces the search, and giving `obfuscation` the fit.
    """
    photo = _one_photo(photo)
    regions = find_regions(
        photo,
        None if box is None else Box.parse(",".join(map(str, box))),
        None if obfuscation is None else Obfuscation.parse(obfuscation),
    )
    return with_regions_reconstructed(photo, regions, model), regions


def audit(
    original: str | Path, redacted: str | Path, output: str | Path | None = None
) -> list[PhotoAudit]:
    """Checks whether the faces of a redacted file, or a folder of them, can be brought back.

    With `output`, also writes a page that shows each face. That page holds the originals.
    """
    return audit_files(Path(original), Path(redacted), Path(output) if output else None)


def audit_photo(original: np.ndarray, redacted: np.ndarray) -> PhotoAudit:
    """`audit` for two uint8 RGB photos."""
    return check_photo(_one_photo(original), _one_photo(redacted))[0]


def _one_photo(photo: np.ndarray) -> np.ndarray:
    if (photo := _checked(photo)).ndim != 3:
        raise UsageError(f"expected one photo, of shape (H, W, 3), got shape {photo.shape}")
    return np.ascontiguousarray(photo)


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
