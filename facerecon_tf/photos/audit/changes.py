"""Where a redacted photo differs from its original by more than saving it would explain."""

import functools

import cv2
import numpy as np

from facerecon_tf.images import rescaled
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.shapes import Shape

_WORKING_PIXELS = 4e6
# Levels, once JPEG's ripples are averaged out.
_CHANGED_FROM, _CHANGED_FROM_IF_LOSSLESS = 10, 3
_LOSSLESS_FROM = 0.95  # the share of the unchanged pixels that are identical
_MIN_AREA_SIDE = 12
_SLACK = 6  # working pixels around an outline that still belong to it
_FILL_WITHIN = 10


class Changes:
    """Both photos are uint8 RGB, of one size."""

    def __init__(self, original: np.ndarray, redacted: np.ndarray) -> None:
        self._original, self._redacted = original, redacted
        self._zoom = min(1, (_WORKING_PIXELS * 3 / original.size) ** 0.5)
        size = Box.around(original).scaled(self._zoom, self._zoom)[2:]
        before, self._after = (rescaled(photo, *size) for photo in (original, redacted))
        smooth = (cv2.blur(photo, (3, 3)) for photo in (before, self._after))
        apart = cv2.blur(difference(*smooth), (3, 3))
        unchanged = apart < _CHANGED_FROM
        identical = unchanged & (difference(before, self._after) == 0)
        is_lossless = identical.sum() > _LOSSLESS_FROM * unchanged.sum()
        changed = apart >= (_CHANGED_FROM_IF_LOSSLESS if is_lossless else _CHANGED_FROM)
        # Resampling leaves thin lines along sharp edges, and a blur leaves gaps between features.
        solid = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4)))
        self._changed = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((9, 9)))
        self.share = float(self._changed.mean())
        self.areas = self._areas_in(self._changed)

    def areas_beside(self, outlines: list[Shape], faces: list[Box]) -> list[Box]:
        """What changed outside these outlines, and outside any solid fill over these faces."""
        whole = Box.around(self._changed)
        explained = np.zeros(self._changed.shape, bool)
        for outline in outlines:
            explained |= Shape(tuple(self._zoom * x for x in outline.sides), outline.ellipse).mask(
                whole
            )
        for face in faces:
            if (fill := self.fill_over(face)) is not None:
                explained |= fill
        slack = np.ones((2 * _SLACK + 1,) * 2)
        return self._areas_in(self._changed * (cv2.dilate(explained.view(np.uint8), slack) == 0))

    def cover_over(self, face: Box) -> list[Shape]:
        """The changes that touch a face, as far as a picture pasted over its head may reach."""
        reach = Shape.of(face.grown(face.width)).sides
        return [
            Shape(tuple(np.clip(Shape.of(area).sides, reach[:2] * 2, reach[2:] * 2)))
            for area in self.areas
            if area.overlap(face)
        ]

    def fill_over(self, face: Box) -> np.ndarray | None:
        """The pixels of the solid colour that covers a face's middle, if one does."""
        middle = face.scaled(self._zoom, self._zoom).within(self._after).middle()
        colour = np.median(self._after[middle.pixels], axis=(0, 1))
        bounds = colour - _FILL_WITHIN, colour + _FILL_WITHIN
        if not cv2.inRange(self._after[middle.pixels], *bounds).all():
            return None
        same = cv2.inRange(self._after, *bounds)
        cv2.floodFill(same, None, middle[:2], (1,))
        return same == 1

    def exact_bounds(self, window: Box) -> Box | None:
        """Around all that differs in `window`, if the copy is lossless there."""
        differs = np.any(self._original[window.pixels] != self._redacted[window.pixels], axis=-1)
        bounds = Box(*cv2.boundingRect(differs.view(np.uint8)))
        return bounds.shifted(window.x, window.y) if 0 < bounds.area < window.area else None

    def _areas_in(self, changed: np.ndarray) -> list[Box]:
        return [
            Box(*area[:4].tolist()).scaled(1 / self._zoom, 1 / self._zoom).within(self._original)
            for area in cv2.connectedComponentsWithStats(changed)[2][1:]
            if area[4] >= _MIN_AREA_SIDE**2
        ]


def difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Colour counts for less than brightness, since JPEG is far rougher with it."""
    brightness = cv2.absdiff(*(cv2.cvtColor(x, cv2.COLOR_RGB2GRAY) for x in (a, b)))
    colour = functools.reduce(cv2.max, cv2.split(cv2.absdiff(a, b)))
    return np.maximum(brightness, colour // 3)
