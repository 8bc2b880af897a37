"""How clearly an outline is a seam: its outermost pixels bend, and the next ones in do not."""

import cv2
import numpy as np

from facerecon_tf.photos.box import Box
from facerecon_tf.photos.shapes import Shape

_NOISE = 2  # a second difference that rounding alone gives
_LOG_BEND = np.log(np.maximum(np.arange(256), _NOISE) / _NOISE).clip(0, 2.5).astype(np.float32)
# Pairs of pixels from the outline inwards. JPEG's own block edges recur eight pixels further in.
_PROBES = np.array([-1, 0, 1, 2, 7, 8])[:, None, None]
_SHOWS_FROM = 3  # evidence
_ONE_SIDED = 0.9
_RECTANGLE_MOVES = (-1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6, -7, 7)
_ELLIPSE_MOVES = (-0.25, 0.25, -0.5, 0.5, -1, 1, -2, 2)


class Seams:
    def __init__(self, grey: np.ndarray) -> None:
        across, down = (
            cv2.convertScaleAbs(cv2.Sobel(grey, cv2.CV_16S, *order, ksize=1))
            for order in ((2, 0), (0, 2))
        )
        across[:, [0, -1]] = down[[0, -1]] = 0
        self._grey = grey
        self._bends = across, down.T
        self.curvature = cv2.max(across, down)

    def rough(self, threshold: int) -> np.ndarray:
        """255 where the picture bends this much. A lone pixel is JPEG's noise, not a seam."""
        bent = (self.curvature >= threshold).view(np.uint8)
        company = cv2.boxFilter(bent, -1, (3, 3), normalize=False)
        return cv2.compare(company * bent, np.array(3.0), cv2.CMP_GE)

    def evidence(self, shape: Shape) -> float:
        """In standard errors, roughly."""
        sides = self._crossings([shape])
        if not shape.ellipse and not all(self.shown(shape)):
            sides = [x for i, x in enumerate(sides) if not self._is_natural_edge(shape.box, i)]
            if sum(_significance(side) > _SHOWS_FROM for side in sides) < 2:
                return 0
        return _significance(np.hstack(sides))

    def shown(self, shape: Shape) -> list[bool]:
        return [_significance(side) > _SHOWS_FROM for side in self._crossings([shape])]

    def _is_natural_edge(self, box: Box, side: int) -> bool:
        """A blur is the mean of what it borders, so is darker in places and lighter in others."""
        rows, columns = box.pixels
        grey, along, across = (
            (self._grey.T, columns, rows) if side % 2 else (self._grey, rows, columns)
        )
        line = across.start if side < 2 else across.stop
        pair = grey[max(along.start, 0) : along.stop, np.clip([line - 1, line], 0, len(grey.T) - 1)]
        steps = np.diff(pair.astype(np.int16)).clip(-20, 20)
        return bool(abs(steps.sum()) > _ONE_SIDED * np.abs(steps).sum())

    def clearest(self, shapes: list[Shape]) -> Shape:
        """Of outlines that lie close together. The first, if several are as clear."""
        return shapes[int(np.argmax(sum(side.sum(axis=1) for side in self._crossings(shapes))))]

    def sharpened(self, shape: Shape) -> Shape:
        """Moves the sides by a few pixels at most, to where the seam is clearest."""
        moves = _ELLIPSE_MOVES if shape.ellipse else _RECTANGLE_MOVES
        for side in [0, 1, 2, 3] * (2 if shape.ellipse else 1):
            shape = self.clearest([shape, *(shape.moved(side, move) for move in moves)])
        return shape

    def _crossings(self, shapes: list[Shape]) -> list[np.ndarray]:
        """For each side and shape, how much more each line bends at the outline than inside it."""
        outlines, sides = np.array([shape.sides for shape in shapes]).T[..., None], []
        for bends, outline in zip(self._bends, (outlines, outlines[[1, 0, 3, 2]]), strict=True):
            height, width = bends.shape
            tops, bottoms = outline[1].astype(int), outline[3].astype(int)
            rows = np.arange(max(tops.min(), 0), min(bottoms.max(), height))
            starts, stops = Shape(tuple(outline), shapes[0].ellipse).runs(rows)
            counts = (stops - starts > 10) & (rows >= tops) & (rows < bottoms)
            for first, inward in (starts, 1), (stops - 1, -1):
                columns = np.minimum(np.maximum(first + inward * _PROBES, 0), width - 1)
                bend = _LOG_BEND.take(bends[rows, columns])
                on_outline, inside, a_block_in = (bend[0::2] + bend[1::2]) / 2
                sides.append(counts * (on_outline - np.maximum(inside, a_block_in)))
        return [sides[i] for i in (0, 2, 1, 3)]


def _significance(crossings: np.ndarray) -> float:
    return float(crossings.sum() / np.sqrt(np.square(crossings).sum() + 4))
