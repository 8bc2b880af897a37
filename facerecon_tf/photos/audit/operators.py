"""What was done to a face, worked out with the original's help.

The original tells only what a determined person could guess by trying: a rectangle or an ellipse,
and a filter of a named family with its few parameters. That is all that a `Region` can hold.
"""

import functools
from collections.abc import Iterator

import cv2
import numpy as np

from facerecon_tf.filters import SAMPLES
from facerecon_tf.networks.span import Span, binned
from facerecon_tf.networks.wiener import along_both
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.audit.changes import Changes
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.deface import deface_operator, nearest_deface_ellipse
from facerecon_tf.photos.editing import obfuscate_region
from facerecon_tf.photos.kernels import BlurSearch
from facerecon_tf.photos.mosaics import mosaic_at
from facerecon_tf.photos.outlines import MIN_SIDE
from facerecon_tf.photos.regions import Region, find_outlines
from facerecon_tf.photos.seams import Seams
from facerecon_tf.photos.shapes import Shape
from facerecon_tf.workers import single_threaded_blas

_BINS = 48
_INDEPENDENT_BINS = 200  # how much a better match counts for, as a log-likelihood
# What the operator may leave unexplained on the face: levels, and a share of the whole change.
_UNEXPLAINED, _UNEXPLAINED_SHARE = 1.5, 0.2
_EXACT = 0.6  # levels


def fit_region(
    original: np.ndarray, redacted: np.ndarray, face: Box, changes: Changes
) -> Region | None:
    """None if no operator turns the original face into the redacted one."""
    touching = [face, *(area for area in changes.areas if area.overlap(face))]
    corners = np.array([Shape.of(box).sides for box in touching])
    extent = Shape((*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0))).box
    window = extent.grown(face.width * 2 // 3).within(original)
    if min(window[2:]) < MIN_SIDE:
        return None
    before, after = (
        cv2.cvtColor(x[window.pixels], cv2.COLOR_RGB2GRAY) for x in (original, redacted)
    )
    local = face.shifted(-window.x, -window.y).within(after)
    guess = (changes.exact_bounds(window) or extent).shifted(-window.x, -window.y).within(after)

    @functools.cache
    def unexplained(region: Region | None) -> tuple[float, float]:
        """The RMS difference that is left, over the window and over the face."""
        again = before[..., None].copy()
        if region:
            obfuscate_region(again, region)
        difference = again[..., 0].astype(np.float32) - after
        cells = cv2.resize(difference[local.pixels], (32, 32), interpolation=cv2.INTER_AREA)
        return float(np.sqrt(np.mean(difference**2))), float(np.sqrt(np.mean(cells**2)))

    tolerance = _UNEXPLAINED + _UNEXPLAINED_SHARE * unexplained(None)[1]
    best = None
    with single_threaded_blas():
        for candidates in _candidates(before, after, local, guess):
            best = min([best, *candidates], key=unexplained)
            if best and unexplained(best)[1] < max(_EXACT, tolerance / 3):
                break
    if best is None or unexplained(best)[1] > tolerance:
        return None
    shift = window.x, window.y
    return Region(best.box.shifted(*shift), best.obfuscation, best.shape.shifted(*shift))


def _candidates(
    before: np.ndarray, after: np.ndarray, face: Box, guess: Box
) -> Iterator[list[Region]]:
    """In groups, the likeliest first: outlines that show in the copy, then that of the change."""
    seams = Seams(after)
    mosaics, blurs = find_outlines(after, seams)
    on_the_face = [x for x in mosaics if x.shape.box.overlap(face)]
    for mosaic in on_the_face or filter(None, [mosaic_at(after, guess)]):
        regions = []
        for shape in mosaic.shape, Shape.of(guess, mosaic.shape.ellipse):
            box = shape.box.within(after)
            grid = mosaic.obfuscation(box, shape.ellipse)
            regions += [Region(box, grid.sampled(x), shape) for x in SAMPLES]
        yield regions
    guessed = [Shape.of(guess), seams.sharpened(Shape.of(guess, ellipse=True))]
    for shape in [*(x for x in blurs if x.box.overlap(face)), *guessed]:
        box = shape.box.within(after)
        if shape.ellipse:
            ellipse = nearest_deface_ellipse(shape, seams)
            even, obfuscation = deface_operator(ellipse)
            boxes = [
                Box(*even[:2], even.width + x, even.height + y) for x in (0, 1) for y in (0, 1)
            ]
            yield [
                Region(x, obfuscation, ellipse)
                for x in boxes
                if x.area == x.overlap(Box.around(after)) > 0
            ]
        if min(box[2:]) >= MIN_SIDE // 2:
            search = BlurSearch(_Match(before, after, shape), box, shape.ellipse, 3 * _BINS)
            yield [Region(box, search.best(search.rough()), shape)]


class _Match:
    """How well a blur of the original gives the redacted region, as a log-likelihood."""

    def __init__(self, before: np.ndarray, after: np.ndarray, shape: Shape) -> None:
        box = shape.box.within(after)
        self._seen = [Span(side, min(side, _BINS)) for side in (box.height, box.width)]
        self._target = binned(after[box.pixels], *self._seen)
        self._inside = binned(shape.mask(box), *self._seen) > 0.99
        self._frames = {}
        for is_surrounded in False, True:
            spans = [
                Span.within(part, side, 2 * _BINS, is_surrounded * (part.stop - part.start) // 2)
                for part, side in zip(box.pixels, before.shape, strict=True)
            ]
            frame = before[spans[0].around(box.pixels[0]), spans[1].around(box.pixels[1])]
            self._frames[is_surrounded] = spans, binned(frame, *spans)

    def __call__(self, _: Box, blur: Obfuscation) -> float:
        spans, frame = self._frames[blur.across.edge == "photo"]
        down, across = (
            span.operator(along, size=seen.size)
            for span, along, seen in zip(spans, (blur.down, blur.across), self._seen, strict=True)
        )
        errors = (along_both(down, frame, across) - self._target)[self._inside]
        return -_INDEPENDENT_BINS / 2 * float(np.log(np.var(errors) + 0.01))
