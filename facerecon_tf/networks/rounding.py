"""Undoing most of a lossless blur's rounding to whole levels, before the linear estimate.

That estimate takes rounding for Gaussian noise. But rounding is never more than half a level, and
a blur is so smooth that its other pixels predict each one far better than that. So a pixel that
lies half a level from its prediction pins the true value down, and one that lies nearer says only
that the prediction may stand. Weighing them so leaves a fraction of the noise.
"""

import numpy as np
from scipy import ndimage

from facerecon_tf.arrays import Array, State, functions_for, plane_dots, repeat_while
from facerecon_tf.networks.problem import Estimates, Problem
from facerecon_tf.networks.wiener import along_both

_ROUNDS, _ROUNDS_IF_MASKED = 2, 4  # beside a mask's own cost they are free
_MIN_OBSERVED = 400  # values, to judge the prediction's error by
_MAX_PIXELS = 10**6  # the bins of a larger region average its rounding away
_LOSSLESS_BELOW = 0.2  # levels of error in the prediction; JPEG leaves more
_LEAST_ERROR = 0.003
_MAX_PULL = 0.9
# Where the picture is so level that neighbours round alike, their errors are not independent, and
# the prediction follows them. By the share of such pixels: less is taken as undone, then nothing.
_NOISE_PER_LEVEL_SHARE, _MAX_LEVEL_SHARE = 4, 0.42


def solve_past_rounding(problem: Problem, frames: Array) -> Estimates:
    """As `problem.solve`, but closer for a lossless blur, and so no longer linear."""
    is_blur = problem.obfuscation.kind != "pixelate"
    has_room = min(problem.mask.shape) > 2 and problem.observed.sum() >= _MIN_OBSERVED
    if not (is_blur and has_room) or problem.mask.size > _MAX_PIXELS:
        return problem.solve(frames)
    xp, wiener, unrounding = functions_for(frames), problem.wiener, _Unrounding(problem, frames)
    hidden = problem.hidden_planes(frames)
    rounded = problem.hidden_pixels(frames) if problem.is_reduced else hidden
    if problem.mask.all():
        cleaner, least, _ = unrounding(hidden, rounded, None)
        return Estimates(*wiener.solve(cleaner, least_noise=least), wiener, problem.unknown)

    first = wiener.solve(hidden)
    cleaner, least, is_lossless = unrounding(hidden, rounded, first[0])
    cleaner = xp.where(problem.observed, cleaner, hidden)

    def again(start: Array, noise: Array) -> State:
        planes, lower = wiener.solve(cleaner, least_noise=least, start=start)
        return xp.where(is_lossless, planes, start), xp.where(is_lossless[..., 0, 0], lower, noise)

    planes, noise = repeat_while(lambda *_: xp.any(is_lossless), again, first, 1)
    return Estimates(planes, noise, wiener, problem.unknown)


class _Unrounding:
    def __init__(self, problem: Problem, frames: Array) -> None:
        self._problem, self._wiener = problem, problem.wiener
        self._axes = problem.prior.colour_axes.astype(np.float32)
        self._down, self._across = problem.pixel_operators()
        self._blurred_mean = along_both(self._down, self._wiener.mean, self._across)
        self._shown_down = self._down @ self._wiener.down.synthesis
        self._shown_across = self._across @ self._wiener.across.synthesis
        self._pixels = self._count = problem.mask.size
        self._bin_share = problem.unknown.size / self._pixels
        self._trusted = None
        if not problem.mask.all():
            self._trusted = ndimage.binary_erosion(problem.mask, np.ones((3, 3))).astype(np.float32)
            self._count = int(np.count_nonzero(self._trusted))
        self._level_share = self._share_level(frames[:, *problem.region_in_frame])

    def __call__(self, hidden: Array, rounded: Array, estimate: Array | None) -> State:
        """Cleaner planes, their noise, and which faces are lossless. The others stay as they are.

        `hidden` is in bins and `rounded` in pixels. An `estimate` continues the blur past a mask.
        """
        xp, wiener, binned = functions_for(hidden), self._wiener, self._problem.binned
        surprise = wiener.surprise(hidden)
        deviation = _turned(self._axes, rounded - self._blurred_mean)

        def improved(shift: Array | None, noise: Array, worst: Array) -> State:
            """`shift` is what is thought to undo the rounding, in RGB."""
            seen = surprise
            if shift is not None:
                seen = seen + _turned(self._axes.T, wiener.analyse(binned(shift)))
            coefficients = _turned(self._axes, seen * wiener.gains(noise))
            residual = along_both(self._shown_down, -coefficients, self._shown_across)
            residual += deviation
            # Each pixel pulled the fit towards itself, and must be predicted by the others alone.
            pull = xp.minimum(_each_total(wiener.kept(noise)) / (3 * self._pixels), _MAX_PULL)
            if shift is not None:
                residual += pull * shift
            residual *= 1 / (1 - pull)
            step, error = self._step(residual)
            noise = self._bin_share * self._variance(step)
            step -= residual
            return step, noise, xp.maximum(error, worst)

        shift = None
        if self._trusted is not None:
            past_mask = along_both(self._down, estimate, self._across) - rounded
            shift = _turned(self._axes, past_mask * (1 - self._trusted))
        rounds = _ROUNDS if self._trusted is None else _ROUNDS_IF_MASKED
        usual = xp.full(hidden.shape[:2], wiener.least_noise, "float32")
        shift, noise, error = repeat_while(
            lambda *state: xp.any(state[-1] < _LOSSLESS_BELOW),
            improved, improved(shift, usual, 0), rounds - 1,
        )  # fmt: skip
        is_lossless = (error < _LOSSLESS_BELOW) & (self._level_share < _MAX_LEVEL_SHARE)
        noise += usual * _NOISE_PER_LEVEL_SHARE * self._level_share[..., 0, 0]
        noise = xp.minimum(noise, usual)
        cleaner = _turned(self._axes.T * xp.astype(is_lossless[:, 0], "float32"), binned(shift))
        cleaner += hidden
        return cleaner, xp.where(is_lossless[..., 0, 0], noise, usual), is_lossless

    def _share_level(self, pixels: Array) -> Array:
        """The share of values that equal those two pixels up and two to the left."""
        xp, here = functions_for(pixels), pixels[:, 2::2, 2:]
        is_level = (here == pixels[:, :-2:2, 2:]) & (here == pixels[:, 2::2, :-2])
        counted = self._problem.mask[2::2, 2:, None]
        level = xp.astype(is_level, "float32") * counted.astype(np.float32).repeat(3, axis=-1)
        return _each_total(level) / (3 * max(int(counted.sum()), 1))

    def _step(self, residual: Array) -> State:
        """How far each prediction should move, and the error that it has."""
        xp = functions_for(residual)
        if self._trusted is not None:
            residual = residual * self._trusted
        # What lies past half a level is the prediction's own error: on average, half its variance.
        excess = _each_total(xp.abs(residual - xp.clip(residual, -0.5, 0.5))) / (3 * self._count)
        error = xp.sqrt(2 * excess + _LEAST_ERROR**2)
        # A Newton step up the likelihood, which has this form if that error is logistic.
        scaled, half = residual * (1 / error), 0.5 / error
        step = xp.tanh(scaled + half)
        scaled -= half
        step += xp.tanh(scaled)
        step *= 0.5
        return step, error

    def _variance(self, colours: Array) -> Array:
        """Along each of the prior's colour axes."""
        planes = _turned(self._axes.T, colours)
        return plane_dots(planes, planes) / self._count + _LEAST_ERROR**2


def _each_total(planes: Array) -> Array:
    return functions_for(planes).sum(planes, axis=(1, 2, 3), keepdims=True)


def _turned(axes: Array, planes: Array) -> Array:
    """Between the prior's colour axes and RGB, in which pixels are rounded."""
    xp = functions_for(planes)
    return xp.reshape(axes @ xp.reshape(planes, (planes.shape[0], 3, -1)), planes.shape)
