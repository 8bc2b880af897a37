"""Recognising `deface`'s blur, whose ellipse gives away nearly all of its operator.

It blurs a rectangle with a box of half its sides, and draws an ellipse around the whole pixel at
that half. So the ellipse shows the rectangle, but for whether each side is odd.
"""

import functools

import numpy as np

from facerecon_tf.filters import Filter
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.masked import MaskedWiener
from facerecon_tf.networks.problem import Problem
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.seams import Seams
from facerecon_tf.photos.shapes import Shape

_ITERATIONS = (100, 250)  # the first is mostly enough to rank two operators
_CLEAR_LEAD = 50
_CLOSE_LOOK_UP_TO = 400**2  # pixels; in more, one line too many costs little


def nearest_deface_ellipse(shape: Shape, seams: Seams) -> Shape:
    """Its middle is that of a pixel, and its radii are whole."""
    for low in 0, 1, 0, 1:
        start, stop = round(shape.sides[low] - 0.5), round(shape.sides[low + 2] - 0.5)
        candidates = [
            shape.between(low, first + 0.5, last + 0.5)
            for first in range(start - 2, start + 3)
            for last in range(stop - 2, stop + 3)
            if (last - first) % 2 == 0
        ]
        shape = seams.clearest(candidates)
    return shape


def deface_operator(ellipse: Shape) -> tuple[Box, Obfuscation]:
    """With even sides."""
    left, top, right, bottom = (int(np.floor(side)) for side in ellipse.sides)
    box = Box(left, top, right - left, bottom - top)
    return box, Obfuscation(Filter("box", box.width // 2), Filter("box", box.height // 2), True)


def with_true_sides(grey: np.ndarray, ellipse: Shape) -> Box:
    """A side that is a pixel out mirrors the wrong pixels, and then no picture fits as well."""
    even, blur = deface_operator(ellipse)
    odd = even._replace(width=even.width + 1, height=even.height + 1)
    if odd != odd.within(grey):
        return even
    prior, mask = FacePrior.shipped().grey(), ellipse.mask(odd)
    frame = grey[odd.pixels][None, ..., None].repeat(3, axis=-1)
    noise = None

    @functools.cache
    def misfit(is_wider: bool, is_taller: bool, iterations: int) -> float:
        nonlocal noise  # the first one's, so that all are judged alike
        across, down = (
            along if is_odd else _ButTheLastPixel("box", along.size)
            for along, is_odd in ((blur.across, is_wider), (blur.down, is_taller))
        )
        problem = Problem(prior, Obfuscation(across, down, True), grey.shape, odd.pixels, mask)
        hidden = problem.hidden_planes(frame)
        assert isinstance(problem.wiener, MaskedWiener)
        planes, noise = problem.wiener.solve(hidden, noise, iterations=iterations)
        return problem.wiener.misfit(hidden, planes, noise)

    def better(one: tuple[bool, bool], other: tuple[bool, bool]) -> tuple[bool, bool]:
        for iterations in _ITERATIONS[: 1 if odd.area > _CLOSE_LOOK_UP_TO else None]:
            lead = misfit(*one, iterations) - misfit(*other, iterations)
            if abs(lead) > _CLEAR_LEAD:
                break
        return other if lead > 0 else one

    is_wider, _ = better((False, False), (True, False))
    _, is_taller = better((is_wider, False), (is_wider, True))
    return even._replace(width=even.width + is_wider, height=even.height + is_taller)


class _ButTheLastPixel(Filter):
    """An even side's filter in an odd side's frame."""

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        return np.concatenate([super().__call__(signal[..., :-1]), signal[..., -1:]], axis=-1)
