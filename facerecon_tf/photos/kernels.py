"""Working out which blur was applied: the one under which the region is most likely a photo."""

import functools
import math
from collections.abc import Callable

import numpy as np

from facerecon_tf.filters import BLURS, Filter
from facerecon_tf.networks.masked import inner_rectangle
from facerecon_tf.networks.span import Span, binned
from facerecon_tf.networks.wiener import Axis, along_both
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.shapes import Shape

# Each kind with the edges that tools give it.
_FAMILIES = [
    *(("blur", edge) for edge in (None, "mirror", "clamp", "photo")),
    ("box3", None), ("box3", "photo"), ("box2", None), ("box2", "photo"), ("exponential", None),
]  # fmt: skip
_BOX_EDGES = (None, "clamp", "photo")
_WIDEST = 0.3  # a filter's standard deviation, as a share of the region
_BINS, _BINS_IF_WEAK = 40, 96
_WEAK_BELOW = 0.6  # bins of standard deviation
_SPECTRUM_EXPONENT, _SPECTRUM_KNEE = 1.45, 1.2
_JPEG_SPREAD = 1.3  # pixels over which its noise is correlated
_STREAK_SPREAD = 3  # bins; tools that round between passes leave streaks along the axes
_CAUTIONS = (0.99, 0.98, 0.96, 0.93, 0.9, 0.85)
# Differences of log-likelihood.
_SIMPLER_BY = 4
_RIVAL_MARGIN = 30
_BEYOND_TUNING = 150
_USUAL_MARGIN = 1.5
_NEARLY_AS_LIKELY = 0.3


def fit_blur(
    grey: np.ndarray, shape: Shape, least: float, rival: tuple[Box, Obfuscation] | None = None
) -> Obfuscation | None:
    """The likeliest blur of the shape's box, or the `rival`'s if that is about as likely.

    None if its standard deviation is under `least`.
    """
    longest = max(shape.box.within(grey)[2:])
    search = _Search(grey, shape, _BINS)
    rough = search.rough()
    if rival:
        lead = search.likelihood(*rival) + _RIVAL_MARGIN
        if lead > search.score(rough) + _BEYOND_TUNING or lead > search.score(search.best(rough)):
            return rival[1]
    if rough.across.spread * _BINS / longest < _WEAK_BELOW and longest > 2.5 * _BINS:
        search = _Search(grey, shape, min(_BINS_IF_WEAK, longest // 2))
        rough = search.rough()
    if rough.across.spread < 0.8 * least or rough.across.spread <= 1.01 * search.least:
        return None
    found = search.cautious(search.best(rough))
    return found if found.across.spread >= least else None


class _Search:
    def __init__(self, grey: np.ndarray, shape: Shape, bins: int) -> None:
        self._box, self._ellipse = shape.box.within(grey), shape.ellipse
        self.likelihood = functools.cache(_Likelihood(grey, shape, bins))
        self.least = max(0.5, 0.3 * max(self._box[2:]) / bins)
        self._most = max(_WIDEST * max(self._box[2:]), 2 * self.least)

    def rough(self) -> Obfuscation:
        spreads = np.geomspace(self.least, self._most, 8)
        tried = [self._blur("blur", edge, x) for x in spreads for edge in ("clamp", "photo")]
        return max(tried, key=self.score)

    def best(self, rough: Obfuscation) -> Obfuscation:
        spread = rough.across.spread
        # An ellipse is a mask over the whole photo's blur, but for deface's.
        families = [x for x in _FAMILIES if x[1] == "photo" or not self._ellipse]
        tried = [self._tuned(functools.partial(self._blur, *x), spread, 1.3, 3) for x in families]
        box = self._scanned_box(spread)
        for kind, edge in families:
            if kind.startswith("box"):  # repeating a box erases the same frequencies
                tried.append(self._blur(kind, edge, box.across.size * BLURS[kind].spread_per_size))
        finalists = sorted([*tried, box], key=self.score)[-2:]
        return max(map(self._polished, finalists), key=self.score)

    def cautious(self, found: Obfuscation) -> Obfuscation:
        """A usual size, or else the least that is nearly as likely: overshooting costs more."""
        for usual in self._usual_near(found):
            if self.score(usual) > self.score(found) - _USUAL_MARGIN:
                return usual
        aspect, chosen = found.down.spread / found.across.spread, found
        for share in _CAUTIONS:
            less = self._blur(found.kind, found.across.edge, share * found.across.spread, aspect)
            if self.score(less) < self.score(found) - _NEARLY_AS_LIKELY:
                break
            chosen = less
        return chosen

    def _usual_near(self, found: Obfuscation) -> list[Obfuscation]:
        """The Gaussian of OpenCV's tutorials, and a whole σ, which is what people type."""
        sigmas = (round(0.15 * (side // 3 | 1) + 0.35, 2) for side in self._box[2:])
        across, down = (Filter("blur", sigma, edge="mirror") for sigma in sigmas)
        usual = [] if self._ellipse else [Obfuscation(across, down)]
        if found.kind in ("blur", "box3") and found.across == found.down:
            usual.append(self._blur(found.kind, found.across.edge, round(found.across.spread)))
        return usual

    def score(self, obfuscation: Obfuscation) -> float:
        return self.likelihood(self._box, obfuscation)

    def _blur(self, kind: str, edge: str | None, spread: float, aspect: float = 1) -> Obfuscation:
        def along(spread: float) -> Filter:
            size = spread / BLURS[kind].spread_per_size
            digits = 0 if kind == "box" else 2
            return Filter(kind, max(round(size, digits), BLURS[kind].smallest), edge=edge)

        spread = float(np.clip(spread, self.least / 2, 2 * self._most))
        return Obfuscation(along(spread), along(spread * aspect), self._ellipse)

    def _tuned(
        self, make: Callable[[float], Obfuscation], value: float, step: float, rounds: int
    ) -> Obfuscation:
        """Climbs by parabolas through three values, a factor of `step` apart."""
        tried = []
        for _ in range(rounds):
            tried += [make(value / step), make(value), make(value * step)]
            low, middle, high = map(self.score, tried[-3:])
            bend = max(2 * middle - low - high, 1e-9)
            move = float(np.clip((high - low) / (2 * bend), -2, 2))
            value *= step**move
            step **= 0.3 if abs(move) < 1.5 else 1
        return max([*tried, make(value)], key=self.score)

    def _polished(self, found: Obfuscation) -> Obfuscation:
        """Tools take one size, or one in proportion to each side of the region."""
        family = functools.partial(self._blur, found.kind, found.across.edge)
        spread, aspect = found.across.spread, self._box.height / self._box.width
        even = self._tuned(family, spread, 1.05, 2)
        if abs(math.log(aspect)) < 0.02:
            return even
        uneven = self._tuned(lambda x: family(x, aspect), spread / aspect**0.5, 1.05, 2)
        return uneven if self.score(uneven) > self.score(even) + _SIMPLER_BY else even

    def _scanned_box(self, spread: float) -> Obfuscation:
        """A box's likelihood has one narrow peak, so its sizes are scanned."""
        spreads = spread * np.geomspace(0.5, 2, 20)
        best = max((self._blur("box", None, x) for x in spreads), key=self.score)
        edges = (self._blur("box", edge, best.across.spread) for edge in _BOX_EDGES)
        return max(edges, key=self.score)


class _Likelihood:
    """The log-likelihood of the rectangle that lies wholly inside a shape, given a blur.

    The photo is taken as Gaussian with a power-law spectrum. Its contrast is fitted, and so are
    the levels of a white noise (rounding), of a smooth one (JPEG) and of streaks.
    """

    def __init__(self, grey: np.ndarray, shape: Shape, bins: int) -> None:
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
        self._span = functools.cache(self._make_span)
        self._axis = functools.lru_cache(64)(self._make_axis)
        self._surround = functools.lru_cache(2)(self._make_surround)
        self._sizes = [min(2 * bins, side) for side in box[2:][::-1]]
        down, across = np.ogrid[: self._sizes[0], : self._sizes[1]]
        radius = down**2 * box.width / box.height + across**2 * box.height / box.width
        self._power = ((radius + _SPECTRUM_KNEE**2) ** -_SPECTRUM_EXPONENT).astype(np.float32)

    def __call__(self, box: Box, obfuscation: Obfuscation) -> float:
        (down, whole_down, smooth_down), (across, whole_across, smooth_across) = (
            self._axis(axis, part.start, part.stop, along)
            for axis, part, along in zip(
                (0, 1), box.pixels, (obfuscation.down, obfuscation.across), strict=True
            )
        )
        level = self._values.mean()
        values = self._values - level
        if obfuscation.across.edge == "photo":
            values = values - along_both(whole_down, self._surround(box, level), whole_across)
        energy = along_both(down.left.T, values, across.left.T) ** 2
        strengths = np.outer(down.strengths, across.strengths) ** 2
        known = np.s_[: len(strengths), : strengths.shape[1]]
        parts = np.zeros((4, *energy.shape), np.float32)
        variance = along_both(down.power_shares, self._power, across.power_shares)
        parts[0][known] = strengths * variance[known]
        parts[1], parts[2] = 1, np.outer(smooth_down[0], smooth_across[0])
        parts[3] = smooth_down[1][:, None] + smooth_across[1]
        return _fitted(energy.ravel(), parts.reshape(len(parts), -1))

    def _make_span(self, axis: int, start: int, stop: int, is_surrounded: bool) -> Span:
        reach = is_surrounded * (stop - start) // 2
        span = Span.within(slice(start, stop), self._grey.shape[axis], self._bins, reach)
        return Span(span.length, self._sizes[axis], span.before, span.after)

    def _make_axis(
        self, axis: int, start: int, stop: int, along: Filter
    ) -> tuple[Axis, np.ndarray, np.ndarray]:
        span, seen = self._span(axis, start, stop, along.edge == "photo"), self._seen[axis]
        first = self._inner[axis].start - start + span.before
        whole = span.operator(along, slice(first, first + seen.length), seen.size)
        solved = Axis(whole[:, span.bins], self._power.mean(axis=1 - axis))
        frequency = np.square(np.diff(solved.left, axis=0)).sum(axis=0)
        spreads = np.array([[_JPEG_SPREAD * seen.size / seen.length], [_STREAK_SPREAD]])
        smooth = np.exp(-frequency * spreads**2)
        return solved, whole.astype(np.float32), smooth

    def _make_surround(self, box: Box, level: float) -> np.ndarray:
        down, across = (self._span(i, x.start, x.stop, True) for i, x in enumerate(box.pixels))
        frame = self._grey[down.around(box.pixels[0]), across.around(box.pixels[1])]
        surround = binned(frame, down, across) - level
        surround[down.bins, across.bins] = 0
        return surround


def _seen_bins(part: slice, whole: slice, bins: int) -> int:
    length = part.stop - part.start
    return max(1, min(length, bins * length // (whole.stop - whole.start)))


def _fitted(energy: np.ndarray, parts: np.ndarray) -> float:
    """The log-likelihood of coefficients whose variance is the best mix of `parts`."""
    weights = np.array([energy.sum() / parts[0].sum(), *[np.median(energy)] * 3], np.float32)
    for _ in range(12):
        precision = 1 / (weights @ parts + 1e-4)
        weights *= parts @ (energy * precision**2) / (parts @ precision)
    variance = weights @ parts + 1e-4
    return -0.5 * float(np.sum(np.log(variance) + energy / variance, dtype=float))
