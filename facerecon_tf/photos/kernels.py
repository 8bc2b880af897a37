"""Working out which blur was applied: the one under which the region is most likely a photo."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from facerecon_tf.filters import BLURS, Filter
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.ellipses import refitted
from facerecon_tf.photos.likelihood import Likelihood
from facerecon_tf.photos.shapes import Shape
from facerecon_tf.photos.sides import WEAK_BELOW, outlines_a_blur

# Each kind with the edges that tools give it.
_FAMILIES = [
    *(("blur", edge) for edge in (None, "mirror", "clamp", "photo")),
    ("box3", None), ("box3", "photo"), ("box2", None), ("box2", "photo"), ("exponential", None),
]  # fmt: skip
_BOX_EDGES = (None, "clamp", "photo")
_BOX_SCAN_STEP = 0.06
_WIDEST = 0.3  # a filter's standard deviation, as a share of the region
_BINS, _BINS_IF_WEAK = 40, 96
# Differences of log-likelihood.
_SIMPLER_BY = 8
_RIVAL_MARGIN = 30
_BEYOND_TUNING = 150
_TUTORIAL_MARGIN, _WHOLE_MARGIN = 12, 1.5


def fit_blur(
    grey: np.ndarray,
    shape: Shape,
    least: float,
    rival: tuple[Box, Obfuscation] | None = None,
    may_be_scenery: bool = False,
) -> Obfuscation | None:
    """The likeliest blur of the shape's box, or the `rival`'s if that is about as likely.

    None if its standard deviation is under `least`, or if it turns out to be scenery.
    """
    longest, bins = max(shape.box.within(grey)[2:]), _BINS
    search = _blind_search(grey, shape, bins)
    rough = search.rough()
    if rival:
        lead = search.likelihood(*rival) + _RIVAL_MARGIN
        if lead > search.score(rough) + _BEYOND_TUNING or lead > search.score(search.best(rough)):
            return rival[1]
    if may_be_scenery and not outlines_a_blur(shape, grey, rough.across.spread):
        return None
    if rough.across.spread / longest < WEAK_BELOW and longest > 2.5 * _BINS:
        bins = min(_BINS_IF_WEAK, longest // 2)
        search = _blind_search(grey, shape, bins)
        rough = search.rough()
    if rough.across.spread < 0.8 * least or rough.across.spread <= 1.01 * search.least:
        return None
    found = search.best(rough)
    if shape.ellipse:
        found = refitted(grey, shape, found)
    elif found.kind != "box":  # whose size shows to the pixel
        found = _blind_search(grey, shape, bins, with_borders=True).settled(found)
    return found if found.across.spread >= least else None


def rough_spread(grey: np.ndarray, shape: Shape) -> float:
    return _blind_search(grey, shape, _BINS).rough().across.spread


def _blind_search(
    grey: np.ndarray, shape: Shape, bins: int, with_borders: bool = False
) -> BlurSearch:
    likelihood = Likelihood(grey, shape, bins, with_borders)
    return BlurSearch(likelihood, shape.box.within(grey), shape.ellipse, bins)


class BlurSearch:
    """Searches the named families for the blur of `box` with the highest log-likelihood."""

    def __init__(
        self, likelihood: Callable[[Box, Obfuscation], float], box: Box, ellipse: bool, bins: int
    ) -> None:
        self._box, self._ellipse = box, ellipse
        self.likelihood = functools.cache(likelihood)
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
        # A box lets so much through that only the exponential resembles it, at some smaller size.
        is_like_a_box = self._ellipse or max(tried, key=self.score).kind == "exponential"
        box = self._scanned_box(spread, is_like_a_box)
        for kind, edge in families:
            if kind.startswith("box"):  # repeating a box erases the same frequencies
                tried.append(self._blur(kind, edge, box.across.size * BLURS[kind].spread_per_size))
        finalists = sorted([*tried, box], key=self.score)[-2:]
        best = max(box, *map(self._polished, finalists), key=self.score)
        return self._to_the_pixel(best) if best.kind == "box" else best

    def settled(self, found: Obfuscation) -> Obfuscation:
        """The likeliest size of this family, or a usual blur that is nearly as likely."""
        found = self._polished(self._polished(found))  # each pass moves it by a tenth at most
        for usual, margin in self._usual_near(found):
            if self.score(usual) > self.score(found) - margin:
                return usual
        return found

    def _usual_near(self, found: Obfuscation) -> Iterator[tuple[Obfuscation, float]]:
        """The Gaussian of OpenCV's tutorials, and a whole σ, which is what people type."""
        sigmas = (round(0.15 * (side // 3 | 1) + 0.35, 2) for side in self._box[2:])
        across, down = (Filter("blur", sigma, edge="mirror") for sigma in sigmas)
        yield Obfuscation(across, down), _TUTORIAL_MARGIN
        if found.kind in ("blur", "box3") and found.across == found.down:
            whole = round(found.across.spread)
            yield self._blur(found.kind, found.across.edge, whole), _WHOLE_MARGIN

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
        spread = math.sqrt(found.across.spread * found.down.spread)
        aspect = self._box.height / self._box.width
        even = self._tuned(family, spread, 1.05, 2)
        if abs(math.log(aspect)) < 0.02 or found.kind == "exponential":  # ffmpeg's takes one
            return even
        uneven = self._tuned(lambda x: family(x, aspect), spread / aspect**0.5, 1.05, 2)
        return uneven if self.score(uneven) > self.score(even) + _SIMPLER_BY else even

    def _scanned_box(self, spread: float, is_likely: bool) -> Obfuscation:
        """A box's likelihood has one narrow peak, so its sizes are scanned."""
        aspect = self._box.height / self._box.width
        variants: list[tuple[str | None, float]] = [("photo" if self._ellipse else None, 1)]
        if is_likely and not self._ellipse:
            variants += [("photo", 1), (None, aspect)]
        widest = self._most if is_likely else 2 * spread
        spreads = np.exp(np.arange(math.log(spread / 2), math.log(widest), _BOX_SCAN_STEP))
        scanned = (self._blur("box", edge, x, shape) for x in spreads for edge, shape in variants)
        best = max(scanned, key=self.score)
        spread, aspect = best.across.spread, best.down.size / best.across.size
        return max((self._blur("box", x, spread, aspect) for x in _BOX_EDGES), key=self.score)

    def _to_the_pixel(self, box: Obfuscation) -> Obfuscation:
        def moved(across: int, down: int) -> Obfuscation:
            pairs = zip((box.across, box.down), (across, down), strict=True)
            a, b = (replace(along, size=max(along.size + x, 1)) for along, x in pairs)
            return Obfuscation(a, b, self._ellipse)

        moves = [(1, 1)] if box.across == box.down else [(1, 0), (0, 1)]
        for x, y in moves * 4:
            box = max(box, moved(x, y), moved(-x, -y), key=self.score)
        return box
