"""A mosaic's grid along one axis."""

from dataclasses import dataclass

import numpy as np

from facerecon_tf.filters import OPENCV_OFFSET, Filter

_MIN_SIZE = 2.9
_MIN_COHERENCE = 0.55
_MIN_LINES = 2
_SOFT_SHARE = 0.1  # of the steps that come in two parts, where blocks share a pixel


@dataclass(frozen=True)
class Grid:
    """Blocks of `size` pixels, one of which starts at `offset` in the photo."""

    size: float
    offset: float
    is_soft: bool = False

    def filter_from(self, start: int) -> Filter:
        size = round(self.size, 6)
        return Filter("pixelate", size, round((self.offset - start) % self.size, 3) % size)

    def snapped(self, side: float) -> float:
        """A soft grid's steps are two pixels wide, so a side found beside a line lies on it."""
        line = self.offset + self.size * round((side - self.offset) / self.size)
        return round(line) if self.is_soft and abs(line - side) < 2.5 else side

    def lines(self, start: int, length: int) -> np.ndarray:
        """Whether each of these pixels may differ from the one before it."""
        if self.is_soft:
            return (start + np.arange(length) - self.offset + 1) % self.size < 2
        is_first = np.zeros(length + 1, bool)
        is_first[self.filter_from(start - 1).block_starts(length + 1)] = True
        return is_first[1:]


def fit_grid(steps: np.ndarray, start: int) -> Grid | None:
    """From how strongly each pixel, counted from `start`, differs from the one before it."""
    positions = np.flatnonzero(steps > 0.05 * steps.max())
    if len(positions) < _MIN_LINES:
        return None
    weights, span = steps[positions], np.ptp(positions)
    count = 1 << int(np.log2(len(steps) * 32))
    spectrum = np.fft.rfft(np.bincount(positions, weights), count) / weights.sum()
    frequencies = np.arange(len(spectrum)) / count
    coherence = np.abs(spectrum) * (frequencies > 0.8 / span) * (frequencies < 1 / _MIN_SIZE)
    if coherence.max() < _MIN_COHERENCE:
        return None
    # Half the size fits as well, so the first good peak is the grid.
    is_peak = (coherence >= np.roll(coherence, 1)) & (coherence >= np.roll(coherence, -1))
    size = 1 / frequencies[np.argmax(is_peak & (coherence > 0.72 * coherence.max()))]
    return _exact(size, positions + start, weights, start, len(steps))


def _exact(size: float, lines: np.ndarray, weights: np.ndarray, start: int, length: int) -> Grid:
    """The nearby grid that falls on most steps, to the pixel.

    Tools make blocks of a whole size, or divide the region evenly, so those two come first.
    """
    even = length / max(round(length / size), 1)
    nearby = size + np.linspace(-1.5, 1.5, 121) / max(np.ptp(lines) / size, 2)
    sizes = np.array([max(round(size), 3), even, *nearby])[:, None].clip(_MIN_SIZE)
    pull = np.exp(2j * np.pi * lines / sizes) @ weights
    phases = np.angle(pull)[:, None] / (2 * np.pi) * sizes
    offsets = phases + np.linspace(-0.5, 0.5, 11)
    offsets[0] = offsets[0].round()
    offsets[1] = start + np.resize([0, -0.001, 0.001, OPENCV_OFFSET], 11)
    if np.minimum(weights[1:], weights[:-1]) @ (np.diff(lines) == 1) > _SOFT_SHARE * weights.sum():
        if (pull[1] * np.exp(-2j * np.pi * start / even)).real > 0.97 * np.abs(pull).max():
            return Grid(even, start, is_soft=True)
        row = np.abs(pull).argmax()
        return Grid(float(sizes[row, 0]), float(phases[row, 0]), is_soft=True)
    error = (lines - offsets[..., None] + sizes[..., None] / 2) % sizes[..., None]
    error -= sizes[..., None] / 2
    # A line that falls on the middle of a pixel may have gone either way.
    hits = np.clip((0.503 - np.abs(error)) / 0.005, 0, 1) ** 0.25
    fit = (hits - 0.02 * np.minimum(error**2, 1)) @ weights / weights.sum()
    fit[0] += np.where((offsets[0] - start) % sizes[0] == 0, 0.04, 0.02)
    fit[1] += 0.03
    row, column = np.unravel_index(fit.argmax(), fit.shape)
    return Grid(float(sizes[row, 0]), float(offsets[row, column]))
