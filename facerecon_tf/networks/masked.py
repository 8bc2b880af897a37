"""The linear estimate where only part of a rectangle was obfuscated, by conjugate gradients."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from facerecon_tf.arrays import Array, State, functions_for, plane_dots, repeat_while
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.wiener import Wiener, along_both

_ITERATIONS = 300
_TOLERANCE = 1e-9  # of the first residual, squared
# The unmasked filter is the preconditioner. Tuned for the true, low noise, it would be so wrong
# at the mask's edge that the iterations took many times as long.
_PRECONDITIONER_NOISE = 300

Linear = Callable[[Array], Array]


class MaskedWiener(Wiener):
    """Pixels that are not `unknown` are the photo's own, and those `observed` are of `A X Bᵀ`."""

    def __init__(
        self,
        prior: FacePrior,
        down: np.ndarray,
        across: np.ndarray,
        least_noise: float,
        unknown: np.ndarray,
        observed: np.ndarray,
    ) -> None:
        super().__init__(prior, down, across, least_noise)
        self._inside, self._observed = unknown.astype(np.float32), observed.astype(np.float32)
        self._rows, self._columns = inner_rectangle(observed)
        self._inner = Wiener(prior, down[self._rows], across[self._columns], least_noise)
        self._cosines = [
            fft.dct(np.eye(n, dtype=np.float32), axis=0, norm="ortho") for n in unknown.shape
        ]
        self._precision = (1 / prior.power).astype(np.float32)

    def solve(
        self,
        hidden: Array,
        noise: Array | None = None,
        least_noise: Array | None = None,
        start: Array | None = None,
        iterations: int = _ITERATIONS,
    ) -> tuple[Array, Array]:
        inner, noise = self._inner.solve(hidden[..., self._rows, self._columns], noise, least_noise)
        inside, down, across = self._inside, self.down.operator, self.across.operator
        weights = self._observed / noise[..., None, None]

        def misfit_gradient(misfit: Array, deviation: Array) -> Array:
            spectrum = along_both(self._cosines[0], deviation, self._cosines[1]) * self._precision
            from_prior = along_both(self._cosines[0].T, spectrum, self._cosines[1].T)
            return inside * (along_both(down.T, weights * misfit, across.T) + from_prior)

        start = hidden + inside * ((inner if start is None else start) - hidden)
        change = _conjugate_gradients(
            lambda step: misfit_gradient(along_both(down, step, across), step),
            self._preconditioner(noise),
            -misfit_gradient(along_both(down, start, across) - hidden, start - self.mean),
            iterations,
        )
        return start + change, noise

    def misfit(self, hidden: np.ndarray, planes: np.ndarray, noise: np.ndarray) -> float:
        """What `solve` minimises: the lower, the better the operator explains the region."""
        error = along_both(self.down.operator, planes, self.across.operator) - hidden
        spectrum = along_both(self._cosines[0], planes - self.mean, self._cosines[1])
        terms = error**2 * self._observed / noise[..., None, None] + spectrum**2 * self._precision
        return float(terms.sum(dtype=float))

    def _preconditioner(self, noise: Array) -> Linear:
        signal = np.zeros_like(self.variance)
        signal[:, : self.signal.shape[1], : self.signal.shape[2]] = self.signal
        doubt = self.variance / (1 + signal / (noise[..., None, None] + _PRECONDITIONER_NOISE))
        down, across = self.down.basis, self.across.basis
        return lambda residual: (
            self._inside * along_both(down, doubt * along_both(down.T, residual, across.T), across)
        )


def inner_rectangle(mask: np.ndarray) -> tuple[slice, slice]:
    """The largest rectangle inside a convex mask."""
    rows = np.flatnonzero(mask.any(axis=1))
    rows = rows[:: -(-len(rows) // 200)]
    starts = mask[rows].argmax(axis=1)
    stops = starts + mask[rows].sum(axis=1)
    lefts, rights = np.maximum.outer(starts, starts), np.minimum.outer(stops, stops)
    areas = (rights - lefts).clip(0) * (rows - rows[:, None] + 1)
    best = top, bottom = np.unravel_index(areas.argmax(), areas.shape)
    return slice(int(rows[top]), int(rows[bottom]) + 1), slice(int(lefts[best]), int(rights[best]))


def _conjugate_gradients(
    matrix: Linear, preconditioner: Linear, target: Array, iterations: int
) -> Array:
    """Solves each plane's system separately."""
    xp = functions_for(target)

    def dot(a: Array, b: Array) -> Array:
        return plane_dots(a, b)[..., None, None] + 1e-20

    def step(solution: Array, residual: Array, direction: Array, size: Array) -> State:
        unsolved, effect = xp.astype(size > negligible, "float32"), matrix(direction)
        length = unsolved * size / dot(direction, effect)
        residual = residual - length * effect
        steepest = preconditioner(residual)
        new_size = dot(residual, steepest)
        turned = steepest + unsolved * new_size / size * direction
        return solution + length * direction, residual, turned, new_size

    direction = preconditioner(target)
    size = dot(target, direction)
    negligible, start = size * _TOLERANCE, (xp.zeros_like(target), target, direction, size)
    return repeat_while(lambda *state: xp.any(state[-1] > negligible), step, start, iterations)[0]
