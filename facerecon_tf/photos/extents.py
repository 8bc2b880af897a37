"""How far a mosaic reaches, given its grid."""

import functools
from collections.abc import Iterator

import cv2
import numpy as np

from facerecon_tf.photos.box import Box
from facerecon_tf.photos.grids import Grid
from facerecon_tf.photos.shapes import Shape

_ELLIPSE_MARGIN = 1.1
_ON_GRID = 128  # added to a step, so that one byte a pixel says all
_STRIP = 256  # rows that are held as floats at a time


def steps_along(image: np.ndarray, axis: int) -> np.ndarray:
    """How far each pixel is from the one before it."""
    before = cv2.copyMakeBorder(image, 1 - axis, 0, axis, 0, cv2.BORDER_REPLICATE)
    return cv2.absdiff(image, before[: image.shape[0], : image.shape[1]])


def steps_and_ripples(
    grey: np.ndarray, box: Box, across: Grid, down: Grid
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each direction, the differences in `box`, and which of them lie on the grid."""
    for axis, lines in enumerate([down.lines(box.y, box.height), across.lines(box.x, box.width)]):
        steps = steps_along(grey[box.pixels], axis)
        yield steps, np.broadcast_to(np.expand_dims(lines, 1 - axis), steps.shape)


def extent(
    grey: np.ndarray, around: Box, core: Box, across: Grid, down: Grid
) -> tuple[float, Shape]:
    """The outline that holds most steps on the grid, and least change anywhere else."""
    merits = _Merits(grey, around, core, across, down)
    sums, rows = merits.running_sums(), np.arange(around.height)

    @functools.cache
    def total(shape: Shape) -> float:
        starts, stops = (np.clip(x, 0, around.width) for x in shape.runs(rows))
        return float((sums[rows, stops] - sums[rows, starts]).sum())

    rectangle = _best_rectangle(merits, core.shifted(-around.x, -around.y).pixels[0])
    ellipse = Shape(rectangle.sides, ellipse=True)
    for step in np.repeat(2 ** np.arange(int(np.log2(max(core[2:]) / 8 + 1)), -2, -1.0), 3):
        for side in range(4):
            ellipse = max(ellipse, ellipse.moved(side, step), ellipse.moved(side, -step), key=total)
    best = ellipse if total(ellipse) > _ELLIPSE_MARGIN * total(rectangle) else rectangle
    return total(best), best.shifted(around.x, around.y)


class _Merits:
    """How much each pixel of `around` speaks for the mosaic, or against it."""

    def __init__(self, grey: np.ndarray, around: Box, core: Box, across: Grid, down: Grid) -> None:
        inner = np.concatenate(
            [x[~on_grid] for x, on_grid in steps_and_ripples(grey, core.middle(), across, down)]
        )
        ripple = float(np.quantile(inner, 0.95)) if inner.size else 0
        on_line = np.log1p(np.clip(np.arange(_ON_GRID) - ripple, 0, 30))
        # Off the grid a block has many more pixels than on it, so each of those counts for less.
        off_line = -min(1, 8 / across.size) * on_line * (1 if ripple else 2) - 0.01 / across.size
        self._merit = np.concatenate([off_line, on_line], dtype=np.float32)
        self._seam = np.concatenate([on_line, on_line], dtype=np.float32)
        self._codes = [
            np.minimum(steps, _ON_GRID - 1) + on_grid * np.uint8(_ON_GRID)
            for steps, on_grid in steps_and_ripples(grey, around, across, down)
        ]

    def running_sums(self) -> np.ndarray:
        """Along each row, starting with a zero."""
        height, width = self._codes[0].shape
        sums = np.zeros((height, width + 1), np.float32)
        for rows in _strips(height):
            down, across = (cv2.LUT(codes[rows], self._merit) for codes in self._codes)
            np.cumsum(down + across, axis=1, out=sums[rows, 1:])
        return sums

    def profiles(self, axis: int, band: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Along `axis`, summed over a band: all merit, that of steps this way, and their seam."""
        own, other = (
            self._codes[i][np.s_[band, :] if axis else np.s_[:, band]] for i in (axis, 1 - axis)
        )

        def summed(codes: np.ndarray, table: np.ndarray) -> np.ndarray:
            parts = [cv2.LUT(codes[x], table).sum(axis=1 - axis) for x in _strips(len(codes))]
            return np.sum(parts, axis=0) if axis else np.concatenate(parts)

        merit = summed(own, self._merit)
        return merit + summed(other, self._merit), merit, summed(own, self._seam)


def _strips(height: int) -> list[slice]:
    return [slice(start, start + _STRIP) for start in range(0, height, _STRIP)]


def _best_rectangle(merits: _Merits, rows: slice) -> Shape:
    """Its sides count as steps too, on the grid or not."""

    def best_run(values: np.ndarray, own: np.ndarray, seam: np.ndarray) -> slice:
        sums, seam = np.append(0, values.cumsum(dtype=float)), np.append(seam, 0)
        on_grid, rise = np.append(own > 0, False), np.diff(seam)
        from_start = np.where(on_grid[:-1], 0, -rise - own) - sums[:-1]
        to_stop = np.where(on_grid[1:], seam[1:], rise) + sums[1:]
        stop = 1 + int(np.argmax(to_stop + np.maximum.accumulate(from_start)))
        start = int(np.argmax(from_start[:stop]))
        # Tools seldom start within a block, so that part must speak for itself, or it is a plain
        # stretch between the mosaic and some edge of the scene.
        line = start + 1 + int(np.argmax(on_grid[start + 1 :]))
        is_plain = start + 2 < line < stop and sums[line] <= sums[start + 1] and not on_grid[start]
        return slice(line if is_plain else start, stop)

    for _ in range(3):
        columns = best_run(*merits.profiles(1, rows))
        rows, before = best_run(*merits.profiles(0, columns)), rows
        if rows == before:
            break
    return Shape((columns.start, rows.start, columns.stop, rows.stop))
