"""Where a redacted photo differs from its original by more than saving it would explain."""

import functools

import cv2
import numpy as np

from facerecon_tf.photos.box import Box
from facerecon_tf.photos.shapes import Shape

_WORKING_PIXELS = 4e6
_CHANGED_FROM = 10  # levels, once JPEG's ripples are averaged out
_MIN_AREA_SIDE = 14
_FACE_CELLS = 40
_UNTOUCHED_WITHIN = 3.0  # levels of RMS difference over a face's cells
_SOLID_WITHIN, _SOLID_SHARE = 10, 0.85
_RELATED_FROM = 0.3  # a correlation


class Changes:
    """Both photos are uint8 RGB, of one size."""

    def __init__(self, original: np.ndarray, redacted: np.ndarray) -> None:
        self._original, self._redacted = original, redacted
        zoom = min(1, (_WORKING_PIXELS * 3 / original.size) ** 0.5)
        size = Box.around(original).scaled(zoom, zoom)[2:]
        smooth = (cv2.blur(_shrunk(photo, size), (3, 3)) for photo in (original, redacted))
        difference = cv2.blur(_difference(*smooth), (3, 3))
        changed: np.ndarray = (difference >= _CHANGED_FROM).view(np.uint8)
        # Resampling leaves thin lines along sharp edges, and a blur leaves gaps between features.
        changed = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((4, 4)))
        changed = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((9, 9)))
        self.share = float(changed.mean())
        bounds = cv2.connectedComponentsWithStats(changed)[2][1:]
        self.areas = [
            Box(*area[:4].tolist()).scaled(1 / zoom, 1 / zoom).within(original)
            for area in bounds
            if area[4] >= _MIN_AREA_SIDE**2
        ]

    def is_untouched(self, face: Box) -> bool:
        before, after, inside = self._cells(face)
        return bool(np.sqrt(np.mean(_difference(before, after)[inside] ** 2)) < _UNTOUCHED_WITHIN)

    def exact_bounds(self, window: Box) -> Box | None:
        """Around all that differs in `window`, if the copy is lossless there."""
        differs = np.any(self._original[window.pixels] != self._redacted[window.pixels], axis=-1)
        bounds = Box(*cv2.boundingRect(differs.view(np.uint8)))
        return bounds.shifted(window.x, window.y) if 0 < bounds.area < window.area else None

    def fill_over(self, face: Box) -> Box | None:
        """Around the solid colour that covers a face's middle, if one does."""
        middle = face.within(self._redacted).middle()
        colour = np.median(self._redacted[middle.pixels], axis=(0, 1))
        same = cv2.inRange(self._redacted, colour - _SOLID_WITHIN, colour + _SOLID_WITHIN)
        if not same[middle.pixels].all():
            return None
        return Box(*cv2.floodFill(same, None, middle[:2], (1,))[3])

    def visible_beside_a_cover(self, face: Box) -> float | None:
        """The share of a face that a fill or a pasted picture leaves. None if it is neither."""
        before, after, inside = self._cells(face)
        changed = inside & (np.abs(before - after).max(axis=-1) >= _CHANGED_FROM)
        core = cv2.erode(changed.view(np.uint8), np.ones((3, 3))).view(bool)
        if not core.any():
            return None
        is_fill = np.abs(after - np.median(after[core], axis=0)).max(axis=-1) < _SOLID_WITHIN
        if is_fill[core].mean() > _SOLID_SHARE and after[core & is_fill].std(axis=0).max() < 1.5:
            return float(np.mean(~(changed | is_fill)[inside]))
        # A pasted picture has sharp detail of its own, and owes none of it to the face.
        grey = [x.mean(axis=-1) for x in (before, after)]
        is_sharp = np.quantile(np.abs(cv2.Laplacian(grey[1], -1))[core], 0.97) > 3 * _CHANGED_FROM
        for sigma in 0.5, 2:
            a, b = (cv2.GaussianBlur(x, (0, 0), sigma)[core] for x in grey)
            if not is_sharp or abs(np.mean(a * b) - a.mean() * b.mean()) > (
                _RELATED_FROM * a.std() * b.std()
            ):
                return None
        return float(np.mean(~changed[inside]))

    def _cells(self, face: Box) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The face before and after at a small size, and which cells lie in its oval."""
        box, size = face.within(self._original), (min(_FACE_CELLS, face.width // 2 + 1),) * 2
        before, after = (
            _shrunk(photo[box.pixels], size).astype(np.float32)
            for photo in (self._original, self._redacted)
        )
        oval = Shape.of(face, ellipse=True).mask(box) * np.uint8(255)
        return before, after, _shrunk(oval, size) > 127


def _difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Colour counts for less than brightness, since JPEG is far rougher with it."""
    brightness = cv2.absdiff(*(cv2.cvtColor(x, cv2.COLOR_RGB2GRAY) for x in (a, b)))
    colour = functools.reduce(cv2.max, cv2.split(cv2.absdiff(a, b)))
    return np.maximum(brightness, colour // 3)


def _shrunk(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
