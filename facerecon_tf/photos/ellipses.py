"""Fitting a blur in an ellipse closely, from how it took in the sharp pixels around it.

`Likelihood` is quick because it reads only a rectangle inside the ellipse. This one is exact: the
hidden bins are Gaussian given the known ones, so it costs a Cholesky factorisation for each try.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, linalg

from facerecon_tf.filters import BLURS, Filter
from facerecon_tf.networks.span import Span, binned
from facerecon_tf.networks.wiener import along_both
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.likelihood import power_law
from facerecon_tf.photos.shapes import Shape

_BINS_PER_SPREAD, _BIN_COUNTS = 1.6, (20, 40)
_PRIOR_MARGIN = 3  # bins around the box
# Natural logarithms: of the noise over the photo's contrast, and of a factor on the blur's size.
_NOISE_SCAN = np.array([-21.5, -20, -18.5, -17, -15.5])
_NOISE_STEP, _SIZE_STEPS = 0.5, (0.07, 0.04)
_FURTHEST = 2  # steps
_ALIKE = {"blur": 1, "box3": 0.89, "box2": 0.82}  # spreads that look the same
_WHOLE_WITHIN = 1.2  # standard errors


class _Fit(NamedTuple):
    likelihood: float
    kind: str
    spread: float
    noise: float
    error: float = 0  # as a share of the spread


def refitted(grey: np.ndarray, shape: Shape, found: Obfuscation) -> Obfuscation:
    """The likeliest smooth blur near `found`. A weak one needs too many bins, and is kept."""
    spread, longest = found.across.spread, max(shape.box.within(grey)[2:])
    is_smooth = found.kind in _ALIKE and found.across == found.down
    if not is_smooth or spread * _BIN_COUNTS[1] < longest:
        return found
    likelihood = _ExactLikelihood(grey, shape, spread)
    noise = _NOISE_SCAN[np.argmax(likelihood(found, _NOISE_SCAN))]
    fits = [
        _Fit(0, kind, spread * _ALIKE[kind] / _ALIKE[found.kind], noise)
        for kind in {found.kind, "blur", "box3"}
    ]
    for step in _SIZE_STEPS:
        fits = [_climbed(likelihood, fit, step) for fit in fits]
    best = max(fits)
    whole = round(best.spread)  # which is what people type
    is_whole = abs(whole / best.spread - 1) < _WHOLE_WITHIN * best.error
    return _blur(best.kind, whole if is_whole else best.spread)


def _blur(kind: str, spread: float) -> Obfuscation:
    along = Filter(kind, round(spread / BLURS[kind].spread_per_size, 2), edge="photo")
    return Obfuscation(along, along, ellipse=True)


def _climbed(likelihood: _ExactLikelihood, start: _Fit, step: float) -> _Fit:
    """To the top of a paraboloid through six tries. `step` is a logarithm of the size."""
    terms, scores = [], []
    for x, ys in (-1, [1]), (0, [-1, 0, 1]), (1, [-1, 0]):
        tried = _blur(start.kind, start.spread * np.exp(step * x))
        scores += likelihood(tried, start.noise + _NOISE_STEP * np.array(ys))
        terms += [[1, x, y, x * x / 2, x * y, y * y / 2] for y in ys]
    level, *slope, xx, xy, yy = np.linalg.solve(terms, scores)
    bend = -np.array([[xx, xy], [xy, yy]])
    if np.linalg.eigvalsh(bend).min() > 0:
        move = np.linalg.solve(bend, slope)
        move /= max(1, np.abs(move).max() / _FURTHEST)
        error = step * np.linalg.inv(bend)[0, 0] ** 0.5
    else:
        move, error = np.array(terms[np.argmax(scores)][1:3]), 0
    top = level + move @ slope - move @ bend @ move / 2
    spread = float(start.spread * np.exp(step * move[0]))
    return _Fit(top, start.kind, spread, start.noise + _NOISE_STEP * move[1], error)


class _ExactLikelihood:
    def __init__(self, grey: np.ndarray, shape: Shape, spread: float) -> None:
        box = shape.box.within(grey)
        self._down, self._across = down, across = [
            Span.within(part, side, _bin_count(length, spread), length // 2)
            for part, side, length in zip(box.pixels, grey.shape, box[:1:-1], strict=True)
        ]
        alone = Span(down.length, down.size), Span(across.length, across.size)
        inner = Shape(tuple(np.add(shape.sides, (1, 1, -1, -1))), ellipse=True)
        self._observed = binned(inner.mask(box), *alone) > 0.999
        self._unknown = binned(shape.mask(box), *alone) > 0

        frame = grey[down.around(box.pixels[0]), across.around(box.pixels[1])]
        self._expected = values = binned(frame, down, across).astype(float)
        values -= values[down.bins, across.bins].mean()
        self._hidden = values[down.bins, across.bins].copy()
        unknown = np.zeros(values.shape, bool)
        unknown[down.bins, across.bins] = self._unknown
        values[unknown] = 0

        near = tuple(
            slice(max(x.bins.start - _PRIOR_MARGIN, 0), x.bins.stop + _PRIOR_MARGIN)
            for x in (down, across)
        )
        rows, columns = (fft.dct(np.eye(n), axis=0, norm="ortho") for n in values[near].shape)
        precision = 1 / power_law(
            np.arange(len(rows)) * down.size / len(rows),
            np.arange(len(columns)) * across.size / len(columns),
            box,
        ).astype(float)
        self._precision = _gram(rows, precision, columns, unknown[near])
        pull = along_both(rows.T, precision * along_both(rows, values[near], columns), columns.T)
        values[unknown] = -linalg.solve(self._precision, pull[unknown[near]], assume_a="pos")

    def __call__(self, blur: Obfuscation, log_noises: np.ndarray) -> list[float]:
        """The log-likelihood at each noise level, with the photo's contrast fitted."""
        down, across = self._down.operator(blur.down), self._across.operator(blur.across)
        surprise = self._observed * (self._hidden - along_both(down, self._expected, across))
        down, across = down[:, self._down.bins], across[:, self._across.bins]
        seen = _gram(down, self._observed, across, self._unknown)
        pull = along_both(down.T, surprise, across.T)[self._unknown]
        scores = []
        for log_noise in log_noises:
            posterior = seen + np.exp(log_noise) * self._precision
            root = linalg.cholesky(posterior.T, overwrite_a=True, check_finite=False)
            explained = linalg.solve_triangular(root, pull, "T", check_finite=False)
            misfit = max(np.sum(surprise**2) - explained @ explained, 1e-9)
            volume = 2 * np.log(root.diagonal()).sum() - len(pull) * log_noise
            scores.append(-float(self._observed.sum() * np.log(misfit) + volume) / 2)
        return scores


def _bin_count(length: int, spread: float) -> int:
    return int(np.clip(_BINS_PER_SPREAD * length / spread, *_BIN_COUNTS))


def _gram(
    down: np.ndarray, weights: np.ndarray, across: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """`Aᵀ W A` for the separable A, between the `chosen` bins."""
    rows, columns = ((x[:, :, None] * x[:, None]).reshape(len(x), -1) for x in (down, across))
    height, width = chosen.shape
    pairs = (rows.T @ weights @ columns).reshape(height, height, width, width)
    y, x = np.nonzero(chosen)
    return pairs[y[:, None], y, x[:, None], x]
