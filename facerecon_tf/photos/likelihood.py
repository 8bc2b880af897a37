"""How likely a region is to be a photo that was blurred in a given way."""

import functools
import weakref
from typing import Any

import numpy as np

from facerecon_tf.filters import Filter
from facerecon_tf.networks.masked import inner_rectangle
from facerecon_tf.networks.span import Span, binned
from facerecon_tf.networks.wiener import Axis, along_both
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.borders import Borders
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.shapes import Shape

_SPECTRUM_EXPONENT, _SPECTRUM_KNEE = 1.45, 1.2
_JPEG_SPREAD = 1.3  # pixels over which its noise is correlated
_STREAK_SPREAD = 3  # bins; tools that round between passes leave streaks along the axes


class Likelihood:
    """The log-likelihood of the rectangle that lies wholly inside a shape, given a blur.

    The photo is taken as Gaussian with a power-law spectrum. Its contrast is fitted, and so are
    the levels of a white noise (rounding), of a smooth one (JPEG) and of streaks.
    """

    def __init__(
        self, grey: np.ndarray, shape: Shape, bins: int, with_borders: bool = False
    ) -> None:
        self._grey, self._bins = grey, bins
        box = shape.box.within(grey)
        inner = box.pixels
        if shape.ellipse:
            rows, columns = inner_rectangle(Shape.of(box.grown(-2), True).mask(box))
            inner = (
                slice(box.y + rows.start, box.y + rows.stop),
                slice(box.x + columns.start, box.x + columns.stop),
            )
        self._inner = inner
        self._seen = [
            Span(part.stop - part.start, _seen_bins(part, whole, bins))
            for part, whole in zip(inner, box.pixels, strict=True)
        ]
        self._values = binned(grey[inner], *self._seen)
        # A cycle would hold the photo until the next full collection.
        this: Any = weakref.proxy(self)
        self._span = functools.cache(functools.partial(Likelihood._make_span, this))
        self._axis = functools.lru_cache(64)(functools.partial(Likelihood._make_axis, this))
        self._surround = functools.lru_cache(2)(functools.partial(Likelihood._make_surround, this))
        self._sizes = [min(2 * bins, side) for side in box[2:][::-1]]
        self._power = power_law(np.arange(self._sizes[0]), np.arange(self._sizes[1]), box)
        self._level = self._values.mean()
        self._borders = Borders(grey, box, self._sizes, self._level) if with_borders else None

    def __call__(self, box: Box, obfuscation: Obfuscation) -> float:
        (down, whole_down, smooth_down), (across, whole_across, smooth_across) = (
            self._axis(axis, part.start, part.stop, along)
            for axis, part, along in zip(
                (0, 1), box.pixels, (obfuscation.down, obfuscation.across), strict=True
            )
        )
        values = self._values - self._level
        if obfuscation.across.edge == "photo":
            values = values - along_both(whole_down, self._surround(box), whole_across)
        observed = along_both(down.left.T, values, across.left.T)
        strengths = np.outer(down.strengths, across.strengths)
        known = np.s_[: len(strengths), : strengths.shape[1]]
        parts = np.zeros((4, *observed.shape), np.float32)
        variance = along_both(down.power_shares, self._power, across.power_shares)
        parts[0][known] = strengths**2 * variance[known]
        parts[1], parts[2] = 1, np.outer(smooth_down[0], smooth_across[0])
        parts[3] = smooth_down[1][:, None] + smooth_across[1]
        weights, expected = _fitted(observed.ravel() ** 2, parts.reshape(len(parts), -1))
        expected = expected.reshape(observed.shape)
        likelihood = -0.5 * float(np.sum(np.log(expected) + observed**2 / expected, dtype=float))
        if not self._borders:
            return likelihood
        variance *= weights[0]
        gains = strengths * variance[known] / expected[known]
        estimate, doubt = np.zeros_like(variance), variance.copy()
        estimate[known] = gains * observed[known]
        doubt[known] *= np.maximum(1 - gains * strengths, 0)
        return likelihood + self._borders.likelihood((down, across), estimate, doubt, variance)

    def _make_span(self, axis: int, start: int, stop: int, is_surrounded: bool) -> Span:
        reach = is_surrounded * (stop - start) // 2
        span = Span.within(slice(start, stop), self._grey.shape[axis], self._bins, reach)
        return Span(span.length, self._sizes[axis], span.before, span.after, np.float32)

    def _make_axis(
        self, axis: int, start: int, stop: int, along: Filter
    ) -> tuple[Axis, np.ndarray, np.ndarray]:
        span, seen = self._span(axis, start, stop, along.edge == "photo"), self._seen[axis]
        first = self._inner[axis].start - start + span.before
        whole = span.operator(along, slice(first, first + seen.length), seen.size)
        solved = Axis(whole[:, span.bins].astype(float), self._power.mean(axis=1 - axis))
        frequency = np.square(np.diff(solved.left, axis=0)).sum(axis=0)
        spreads = np.array([[_JPEG_SPREAD * seen.size / seen.length], [_STREAK_SPREAD]])
        smooth = np.exp(-frequency * spreads**2)
        return solved, whole, smooth

    def _make_surround(self, box: Box) -> np.ndarray:
        down, across = (self._span(i, x.start, x.stop, True) for i, x in enumerate(box.pixels))
        frame = self._grey[down.around(box.pixels[0]), across.around(box.pixels[1])]
        surround = binned(frame, down, across) - self._level
        surround[down.bins, across.bins] = 0
        return surround


def power_law(down: np.ndarray, across: np.ndarray, box: Box) -> np.ndarray:
    """A photo's spectrum, at these DCT frequencies of `box`."""
    radius = down[:, None] ** 2 * box.width / box.height + across**2 * box.height / box.width
    return ((radius + _SPECTRUM_KNEE**2) ** -_SPECTRUM_EXPONENT).astype(np.float32)


def _seen_bins(part: slice, whole: slice, bins: int) -> int:
    length = part.stop - part.start
    return max(1, min(length, bins * length // (whole.stop - whole.start)))


def _fitted(energy: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest mix of `parts` for the coefficients' variance: its weights, and the mix."""
    weights = np.array([energy.sum() / parts[0].sum(), *[np.median(energy)] * 3], np.float32)
    for _ in range(12):
        precision = 1 / (weights @ parts + 1e-4)
        weights *= parts @ (energy * precision**2) / (parts @ precision)
    return weights, weights @ parts + 1e-4
