"""Finding blurred regions.

Sky, shallow focus and a plain backdrop are smooth too. What marks a redaction is its seam: the
smoothness ends abruptly along a rectangle or an ellipse, and there is something inside it.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from facerecon_tf.photos.box import Box
from facerecon_tf.photos.outlines import MIN_SIDE, cast_rays, fit_ellipse, fit_rectangle
from facerecon_tf.photos.seams import Seams
from facerecon_tf.photos.shapes import Shape
from facerecon_tf.photos.sides import with_sides_placed

# Second differences that count as rough: above rounding, above JPEG, and above a weak blur.
_ROUGHNESS = (4, 7, 12)
_MAX_SEEDS = 40  # for each roughness
_MIN_CONTRAST = 1.5  # levels of standard deviation
_MIN_RAY_SCORE = 0.2
_MAX_ROUGH_SHARE = 0.02
# Levels of standard deviation. deface may leave next to nothing, so an ellipse needs less content,
# but then more evidence.
_MIN_CONTENT, _MIN_ELLIPSE_CONTENT = 1.5, 0.3
_MIN_FAINT_EVIDENCE = 17
_MAX_ASPECT = 2
_MIN_EVIDENCE = 12
_FULL_SEAM = 0.82  # a small outline cannot reach that evidence, and must show all the way round
_ELLIPSE_BONUS = 2


def find_blurs(grey: np.ndarray, seams: Seams) -> list[tuple[float, Shape]]:
    """Candidates, which may overlap, each with the evidence of its seam."""
    found: list[tuple[float, Shape]] = []
    cell = 2 if grey.size < 10**6 else 4
    small = _pooled(grey, cell)
    moments = cv2.integral2(small, sdepth=cv2.CV_64F)
    for roughness in _ROUGHNESS:
        rough = seams.rough(roughness)
        for x, y, radius in _seeds(_pooled(rough, cell) == 0, moments, MIN_SIDE / 3 / cell):
            hits = cast_rays(rough, (x + 0.5) * cell, (y + 0.5) * cell, radius * cell)
            for score, shape in fit_rectangle(hits), fit_ellipse(hits):
                if score < _MIN_RAY_SCORE or not _is_calm(shape, rough):
                    continue
                if not any(shape.is_close_to(other) for _, other in found):
                    found += _confirmed(shape, grey, seams)
    return found


def has_content(grey: np.ndarray, shape: Shape) -> bool:
    return _content(grey, shape.box) > (_MIN_ELLIPSE_CONTENT if shape.ellipse else _MIN_CONTENT)


def _content(grey: np.ndarray, box: Box) -> float:
    """How much more there is in the middle of `box` than a flat colour, a gradient or stripes."""
    middle = grey[box.within(grey).middle().pixels].astype(np.float32)
    cells = cv2.resize(middle, (8, 8), interpolation=cv2.INTER_AREA)
    cells = cells - cells.mean(axis=0)
    return float(np.std(cells - cells.mean(axis=1, keepdims=True)))


def _pooled(image: np.ndarray, cell: int) -> np.ndarray:
    height, width = (side // cell for side in image.shape)
    whole_cells = image[: height * cell, : width * cell]
    return cv2.resize(whole_cells, (width, height), interpolation=cv2.INTER_AREA)


def _seeds(
    calm: np.ndarray, moments: tuple[np.ndarray, np.ndarray], min_radius: float
) -> Iterator[tuple[int, int, float]]:
    """The middle and radius of the calm discs with most in them."""
    room = cv2.distanceTransform(np.pad(calm, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    y, x = np.nonzero((room >= min_radius) & (room == cv2.dilate(room, np.ones((5, 5)))))
    radius = room[y, x]
    reach = (0.7 * radius).astype(int)
    top, bottom, left, right = y - reach, y + reach + 1, x - reach, x + reach + 1
    mean, mean_square = (
        (sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
        / (2 * reach + 1) ** 2
        for sums in moments
    )
    contrast = np.sqrt(np.maximum(mean_square - mean**2, 0))
    promise = np.where(contrast > _MIN_CONTRAST, radius * np.minimum(contrast, 20), 0)
    for _ in range(min(_MAX_SEEDS, 8 + calm.size // 10_000)):
        if not promise.any():
            return
        best = promise.argmax()
        yield x[best], y[best], radius[best]
        promise[np.hypot(x - x[best], y - y[best]) < 0.8 * radius[best]] = 0


def _is_calm(shape: Shape, rough: np.ndarray) -> bool:
    """JPEG's ringing along the seam aside."""
    box = shape.box
    inner = Shape.of(box.grown(-min(box.width // 4, box.height // 4, 5)), shape.ellipse)
    if not inner.box.overlap(Box.around(rough)):
        return False
    box = inner.box.within(rough)
    inside = rough[box.pixels][inner.mask(box)]
    return np.count_nonzero(inside) < _MAX_ROUGH_SHARE * inside.size


def _confirmed(shape: Shape, grey: np.ndarray, seams: Seams) -> Iterator[tuple[float, Shape]]:
    def is_likely(shape: Shape) -> bool:
        box = shape.box
        shortest, longest = sorted(box[2:])
        is_cut = box.grown(3).overlap(Box.around(grey)) < box.grown(3).area
        max_aspect = _MAX_ASPECT * (1.3 if is_cut else 1)
        return max(MIN_SIDE, longest / max_aspect) <= shortest and has_content(grey, shape)

    if not is_likely(shape):
        return
    shape = seams.sharpened(shape)
    # Straight edges are common in photos, and elliptical ones are not.
    bonus, perimeter = _ELLIPSE_BONUS * shape.ellipse, 2 * (shape.box.width + shape.box.height)
    evidence = seams.evidence(shape)
    if (
        shape.ellipse
        and evidence < _MIN_FAINT_EVIDENCE
        and _content(grey, shape.box) < _MIN_CONTENT
    ):
        return
    if evidence > min(_MIN_EVIDENCE - bonus, _FULL_SEAM * perimeter**0.5):
        shape = shape if shape.ellipse else with_sides_placed(shape, grey, seams)
        if is_likely(shape):
            yield evidence, shape
