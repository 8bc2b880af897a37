"""The compact model around its network: what the network is told, and what it may change."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from facerecon_tf.arrays import Array, State, functions_for, repeat_while
from facerecon_tf.images import FACE_SIZE, rescaled
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.linear import LinearEstimator
from facerecon_tf.networks.problem import Estimates, Problem
from facerecon_tf.networks.rounding import solve_past_rounding
from facerecon_tf.networks.wiener import Axis

_BAND_STARTS = (0, 3, 5, 7, 10, 14, 19, 26, 36, 50)  # DCT frequencies
KEPT_SIZE = 2 * len(_BAND_STARTS) ** 2

# The spectrum of the refiner's errors, as a share of the faces' own.
_ERROR_SHARE = 0.05
_HALF_SEEN_GAIN = 0.02

_CLIPPING_UNSEEN = 0.5  # a mean squared error
_RANGE_ROUNDS = 40
_RANGE_STEP = 1.8  # alternating projections converge for any step under 2, and faster near it

Inputs = dict[str, Array]


class Consistency(NamedTuple):
    """Takes from a change whatever would show if the face were obfuscated again.

    That is the linear estimate again, with the refined face as its prior mean. The fields are
    arrays or tensors, so that training and inference share this step.
    """

    observe_down: Any
    observe_across: Any
    gains: Any
    synthesise_down: Any
    synthesise_across: Any

    @classmethod
    def of(cls, estimates: Estimates) -> Consistency:
        wiener = estimates.wiener
        return cls(
            wiener.down.observation, wiener.across.observation.T,
            wiener.gains(estimates.noise / _ERROR_SHARE),
            wiener.down.synthesis, wiener.across.synthesis.T,
        )  # fmt: skip

    def allowed(self, change: Any) -> Any:
        shown = self.gains * (self.observe_down @ change @ self.observe_across)
        return change - self.synthesise_down @ shown @ self.synthesise_across


def refiner_inputs(estimates: Estimates) -> Inputs:
    """The estimates at 112 px, where they are most in doubt, and which frequencies survived."""
    xp, wiener, count = functions_for(estimates.planes), estimates.wiener, estimates.planes.shape[0]
    doubt = estimates.mask * (_doubt(wiener.down)[:, None] + _doubt(wiener.across)) / 2
    kept = _bands(wiener.down) @ wiener.kept(estimates.noise) @ _bands(wiener.across).T
    brightness_and_colour = xp.stack([kept[:, 0], xp.mean(kept[:, 1:], axis=1)], axis=1)
    return {
        "estimate": _resized(estimates.planes, FACE_SIZE, FACE_SIZE),
        "doubt": np.repeat(_resized(doubt[None], FACE_SIZE, FACE_SIZE), count, axis=0),
        "kept": xp.reshape(brightness_and_colour, (count, -1)),
    }


class CompactEstimator(LinearEstimator):
    """The linear estimate at the crop's own resolution, refined at 112 px."""

    def __init__(self, prior: FacePrior, refine: Callable[[Inputs], Array]) -> None:
        super().__init__(prior.faceless())
        self._refine = refine

    def estimate(self, problem: Problem, frames: Array) -> Array:
        xp, estimates = functions_for(frames), solve_past_rounding(problem, frames)
        change = _resized(self._refine(refiner_inputs(estimates)), *estimates.mask.shape)
        consistency = Consistency.of(estimates)
        faces = estimates.planes + consistency.allowed(change)
        if not estimates.mask.all():
            faces = xp.where(estimates.mask, faces, estimates.planes)
        each = (consistency._replace(gains=consistency.gains[i]) for i in range(faces.shape[0]))
        return xp.stack([self._in_range(faces[i], own) for i, own in enumerate(each)])

    def _in_range(self, face: Array, consistency: Consistency) -> Array:
        """Clipping to [0, 255] would show in the obfuscation, so nearby pixels make up for it."""
        xp, axes = functions_for(face), self._prior.colour_axes.astype(np.float32)
        unseen = _CLIPPING_UNSEEN * math.prod(face.shape)

        def with_excess(face: Array) -> State:
            colours = axes @ xp.reshape(face, (3, -1))
            return face, colours - xp.clip(colours, 0, 255)

        def step(face: Array, excess: Array) -> State:
            planes = xp.reshape(axes.T @ excess, face.shape)
            return with_excess(face - _RANGE_STEP * consistency.allowed(planes))

        def shows(_: Array, excess: Array) -> Array:
            return xp.vdot(excess, excess) >= unseen

        return repeat_while(shows, step, with_excess(face), _RANGE_ROUNDS)[0]


def _doubt(axis: Axis) -> np.ndarray:
    """Each pixel's unobserved variance, with a mean of 1. It shows where a mosaic's grid lies."""
    unseen = np.ones(len(axis.basis), np.float32)
    unseen[: len(axis.gains)] = 1 / (1 + (axis.gains / _HALF_SEEN_GAIN) ** 2)
    variance = axis.basis**2 @ unseen
    return variance / variance.mean()


def _bands(axis: Axis) -> np.ndarray:
    """Averages a value per coefficient over each band of frequencies."""
    frequencies = axis.frequencies[: len(axis.gains), :FACE_SIZE].T
    ends = (*_BAND_STARTS[1:], FACE_SIZE)
    return np.stack(
        [frequencies[a:b].sum(axis=0) / (b - a) for a, b in zip(_BAND_STARTS, ends, strict=True)]
    )


def _resized(planes: Array, height: int, width: int) -> Array:
    if planes.shape[-2:] == (height, width):
        return planes
    flat = planes.reshape(-1, *planes.shape[-2:])
    resized = np.stack([rescaled(plane, width, height) for plane in flat])
    return resized.reshape(*planes.shape[:-2], height, width)
