"""Random crops of a photo, as regions are really drawn: loose, off centre, tilted, in any light."""

import cv2
import numpy as np
from numpy.random import Generator

from facerecon_tf.images import FACE_SIZE

_PLAIN_SHARE = 0.3  # of tight crops: whole-pixel shifts, which keep the photo's finest detail
_RECOLOURED_SHARE = 0.7
_GREY_SHARE = 0.03


def tight_crop(photo: np.ndarray, random: Generator) -> np.ndarray:
    """Close to the paper's crop."""
    if random.random() < _PLAIN_SHARE:
        top, left = (len(photo) - FACE_SIZE) // 2 + random.integers(-4, 5, 2)
        return _vary(photo[top : top + FACE_SIZE, left : left + FACE_SIZE], random)
    sides = FACE_SIZE * np.exp(random.normal(0, 0.05) + random.normal(0, 0.025, 2))
    return _vary(_cut(photo, sides, random.normal(0, 3, 2), random.normal(0, 4)), random)


def loose_crop(photo: np.ndarray, random: Generator) -> np.ndarray:
    """Up to twice the face, and usually taller than wide, like a detector's box."""
    height = FACE_SIZE * random.uniform(0.9, 2)
    sides = np.array([height * random.uniform(0.68, 1.1), height])
    return _vary(_cut(photo, sides, random.normal(0, 0.06 * sides), random.normal(0, 11)), random)


def stray_crop(photo: np.ndarray, random: Generator) -> np.ndarray:
    """Background or part of a head, so that the network does not draw a face everywhere."""
    sides = FACE_SIZE * random.uniform(0.6, 1, 2)
    shift = random.choice([-1, 1], 2) * random.uniform(30, 80, 2)
    return _vary(_cut(photo, sides, shift, random.uniform(-180, 180)), random)


def _cut(photo: np.ndarray, sides: np.ndarray, shift: np.ndarray, degrees: float) -> np.ndarray:
    """A tilted rectangle of `sides` (across, down), stretched to 112 px."""
    # Warping does not filter, so a crop that shrinks much is cut at full size first.
    size = np.where(sides > 1.15 * FACE_SIZE, sides.round(), FACE_SIZE).astype(int)
    axes = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * (sides / size)
    origin = (len(photo) - 1) / 2 + shift - axes @ ((size - 1) / 2)
    crop = cv2.warpAffine(
        photo, np.column_stack([axes, origin]), size.tolist(),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REFLECT,
    )  # fmt: skip
    return cv2.resize(crop, (FACE_SIZE, FACE_SIZE), interpolation=cv2.INTER_AREA)


def _vary(crop: np.ndarray, random: Generator) -> np.ndarray:
    if random.random() < 0.5:
        crop = cv2.flip(crop, 1)
    if random.random() >= _RECOLOURED_SHARE:
        return crop
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.2))
    gains = np.exp(random.normal(-0.03, 0.08) + random.normal(0, 0.03, 3))
    saturation = np.exp(random.normal(0, 0.2))
    if random.random() < _GREY_SHARE:
        gains, saturation = np.ones(3), 0
    mixing = gains[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
    return cv2.transform(cv2.LUT(crop, curve.round().astype(np.uint8)), mixing)
