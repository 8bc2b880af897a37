"""What is left of one face: all of it, a part beside a cover, or a trace through one."""

import cv2
import numpy as np

from facerecon_tf.photos.audit.changes import difference
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import obfuscate_region
from facerecon_tf.photos.regions import Region
from facerecon_tf.photos.shapes import Shape

_CELLS = 40
_RIM = 0.08  # of the face's box, which holds no features
# In levels.
_UNTOUCHED_WITHIN = 3
_SAME_WITHIN = 10
_FILL_SPREAD = 1.5
_SHARP_FROM = 30
_OTHER_COLOURS_FROM = 25
_FAINT_UP_TO = 40

_FILL_SHARE = 0.85
_RELATED_FROM = 0.3  # a correlation


class FaceChange:
    """One face before and after, in cells large enough to average out JPEG's noise."""

    def __init__(self, original: np.ndarray, redacted: np.ndarray, face: Box) -> None:
        self._original, self._box = original, face.within(original)
        self._size = (min(_CELLS, face.width // 2 + 1),) * 2
        self._before, self._after = (self._cells(x[self._box.pixels]) for x in (original, redacted))
        self._oval = self._cells_in(Shape.of(face.grown(-int(_RIM * face.width)), ellipse=True))

    def is_untouched(self) -> bool:
        squares = difference(self._before, self._after)[self._oval] ** 2
        return bool(squares.sum() <= _UNTOUCHED_WITHIN**2 * squares.size)

    def visible_beside(self, region: Region | None) -> float | None:
        """The share that a region leaves, or else a fill or a pasted picture, if there is one."""
        if region:
            return self._share(~self._cells_in(region.shape))
        changed = np.abs(self._before - self._after).max(axis=-1) >= _SAME_WITHIN
        core = cv2.erode((changed & self._oval).view(np.uint8), np.ones((3, 3))).view(bool)
        if not core.any():
            return None
        colour = np.median(self._after[core], axis=0)
        is_fill = np.abs(self._after - colour).max(axis=-1) < _SAME_WITHIN
        is_solid = is_fill[core].mean() > _FILL_SHARE
        if is_solid and self._after[core & is_fill].std(axis=0).max() < _FILL_SPREAD:
            return self._share(~(changed | is_fill))
        return self._share(~changed) if self._is_a_picture(core) else None

    def shows_through(self, region: Region | None) -> bool:
        """Whether fine detail of the face is left over, as under a cover that is not opaque."""
        left_over = self._after
        if region:
            again = self._original.copy()
            obfuscate_region(again, region)
            left_over = left_over - self._cells(again[self._box.pixels])
        a, b = (x.mean(axis=-1) for x in (self._before, left_over))
        return _are_related(*((x - cv2.GaussianBlur(x, (0, 0), 2))[self._oval] for x in (a, b)))

    def _is_a_picture(self, core: np.ndarray) -> bool:
        """One that has sharp detail of its own, and owes neither shapes nor colours to the face."""
        before, after = (x.mean(axis=-1) for x in (self._before, self._after))
        if np.quantile(np.abs(cv2.Laplacian(after, -1))[core], 0.97) < _SHARP_FROM:
            return False
        palettes = (np.sort(x[core], axis=0) for x in (self._before, self._after))
        return np.abs(np.subtract(*palettes)).mean() > _OTHER_COLOURS_FROM and not any(
            _are_related(*(cv2.GaussianBlur(x, (0, 0), sigma)[core] for x in (before, after)))
            for sigma in (0.5, 2)
        )

    def _share(self, cells: np.ndarray) -> float:
        """Lone cells aside, where a cover has the face's colour by chance."""
        patches = cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 3)))
        return float(patches[self._oval].mean())

    def _cells(self, crop: np.ndarray) -> np.ndarray:
        return cv2.resize(crop.astype(np.float32), self._size, interpolation=cv2.INTER_AREA)

    def _cells_in(self, shape: Shape) -> np.ndarray:
        return self._cells(shape.mask(self._box)) > 0.5


def stretched(aligned: np.ndarray) -> np.ndarray | None:
    """A faint face at full contrast, as anyone can make it. None if it is not faint, or is flat."""
    darkest, lightest = np.quantile(
        aligned[Box.around(aligned).middle().pixels], [0.01, 0.99], (0, 1)
    )
    if not 2 <= (span := np.max(lightest - darkest)) <= _FAINT_UP_TO:
        return None
    return (30 + 200 * (aligned - darkest) / span).clip(0, 255).astype(np.uint8)


def _are_related(a: np.ndarray, b: np.ndarray) -> bool:
    covariance = np.mean((a - a.mean()) * (b - b.mean()))
    return bool(abs(covariance) > _RELATED_FROM * a.std() * max(b.std(), 0.01))
