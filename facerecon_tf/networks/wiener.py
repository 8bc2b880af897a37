"""A Wiener filter for any operator `Y = A X Bᵀ`.

Whitening A and B by the prior's spectrum and taking their SVDs leaves independent coefficients,
each observed with a known strength, so that the best linear estimate is one gain per coefficient.
Pictures here are float32 planes, (N, 3, H, W), along the prior's colour axes.
"""

import math

import numpy as np
from scipy import fft

from facerecon_tf.arrays import Array, functions_for, plane_dots
from facerecon_tf.networks.face_prior import FacePrior

ROUNDING_VARIANCE = 1 / 12

_LOST_BELOW = 2e-4  # the operator's gain, under which no coefficient rises above rounding

# The noise estimate's constants were chosen on validation faces saved as JPEG 90 and 70.
_ERASED_BELOW = 0.2  # the operator's gain
_NOISE_BAND = (0.01, 1)  # expected signal over noise
_ABOVE_ANY_NOISE = 30  # a variance
_NOISE_MARGIN = 1.5
_NOISE_ROUNDS = 6


def along_both(down: np.ndarray, planes: Array, across: np.ndarray) -> Array:
    """`down @ planes @ across.T`, with the second product done for all planes at once."""
    xp = functions_for(planes)
    rows = xp.reshape(planes, (-1, planes.shape[-1])) @ across.T
    return down @ xp.reshape(rows, (*planes.shape[:-1], len(across)))


class Axis:
    """The operator along one axis, in coordinates where it only scales each coefficient."""

    def __init__(self, operator: np.ndarray, profile: np.ndarray) -> None:
        spread = np.sqrt(profile)
        left, strengths, right = np.linalg.svd(fft.dct(operator, norm="ortho") * spread)
        basis = fft.idct((right * spread).T, axis=0, norm="ortho")
        gains = strengths / np.linalg.norm(basis[:, : len(strengths)], axis=0)
        rank = 1 + np.flatnonzero(gains > _LOST_BELOW).max(initial=0)

        def kept(array: np.ndarray) -> np.ndarray:
            return array[:rank].astype(np.float32)

        self.operator = operator.astype(np.float32)
        self.strengths, self.gains = kept(strengths), kept(gains)
        self.left = left.astype(np.float32)
        self.analysis = kept(left.T)  # obfuscated pixels to coefficients
        self.observation = kept(left.T[:rank] @ operator)  # a face's pixels to the same
        self.basis = basis.astype(np.float32)  # each coefficient as pixels of a face
        self.synthesis = np.ascontiguousarray(self.basis[:, :rank])
        self.frequencies = (right**2).astype(np.float32)  # what each coefficient is made of
        self.power_shares = self.frequencies / profile.astype(np.float32)


class Wiener:
    def __init__(
        self,
        prior: FacePrior,
        down: np.ndarray,
        across: np.ndarray,
        least_noise: float = ROUNDING_VARIANCE,
    ) -> None:
        self.least_noise = least_noise
        self.down = Axis(down, prior.power[0].mean(axis=1))
        self.across = Axis(across, prior.power[0].mean(axis=0))
        self.mean = fft.idctn(prior.mean, axes=(1, 2), norm="ortho").astype(np.float32)
        strengths = np.outer(self.down.strengths, self.across.strengths)
        self.variance = along_both(
            self.down.power_shares, prior.power.astype(np.float32), self.across.power_shares
        )
        # Between a coefficient and its observation, and the observation's own without noise.
        self.covariance = strengths * self.variance[:, : len(strengths), : strengths.shape[1]]
        self.signal = strengths * self.covariance
        self._observed_mean = self.observe(self.mean)
        self._erased = np.flatnonzero(np.outer(self.down.gains, self.across.gains) < _ERASED_BELOW)

    def observe(self, faces: Array) -> Array:
        return along_both(self.down.observation, faces, self.across.observation)

    def analyse(self, hidden: Array) -> Array:
        return along_both(self.down.analysis, hidden, self.across.analysis)

    def surprise(self, hidden: Array) -> Array:
        return self.analyse(hidden) - self._observed_mean

    def synthesise(self, coefficients: Array) -> Array:
        return along_both(self.down.synthesis, coefficients, self.across.synthesis)

    def gains(self, noise: Array) -> Array:
        """From observations to coefficients, given noise variances of shape (N, 3)."""
        return self.covariance / (self.signal + noise[..., None, None])

    def kept(self, noise: Array) -> Array:
        """The share of each coefficient that the estimate takes from its observation."""
        return self.signal / (self.signal + noise[..., None, None])

    def solve(
        self,
        hidden: Array,
        noise: Array | None = None,
        least_noise: Array | None = None,
        start: Array | None = None,
    ) -> tuple[Array, Array]:
        """The estimates, and the noise variances that they assume. Only a mask needs a `start`."""
        xp, observed = functions_for(hidden), self.analyse(hidden)
        surprise = observed - self._observed_mean
        if noise is None:
            if least_noise is None:
                least_noise = xp.full(hidden.shape[:2], self.least_noise, "float32")
            levels = self._noise_in(surprise, least_noise), self._noise_outside(hidden, observed)
            noise = xp.maximum(*levels)
        return self.mean + self.synthesise(surprise * self.gains(noise)), noise

    def _noise_outside(self, hidden: Array, observed: Array) -> Array:
        """The variance of what the operator cannot have produced, such as ripples in a block."""
        unexplained = hidden - along_both(self.down.analysis.T, observed, self.across.analysis.T)
        freedom = max(math.prod(hidden.shape[2:]) - math.prod(observed.shape[2:]), 1)
        return plane_dots(unexplained, unexplained) / freedom

    def _noise_in(self, surprise: Array, least: Array) -> Array:
        """The variance in the coefficients that the operator all but erased.

        JPEG's noise falls with frequency, so it is read where it matters: just past the point at
        which the signal sinks below it. That point depends on the answer, hence the rounds.
        """
        xp = functions_for(surprise)
        power = xp.reshape(surprise, (*surprise.shape[:2], -1)) ** 2
        signal = self.signal.reshape(len(self.signal), -1)
        # A face with more contrast than the prior's would otherwise be taken for noise.
        clear = (signal > _ABOVE_ANY_NOISE).astype(np.float32)
        contrast = xp.vecdot(power, clear / np.maximum(signal * clear.sum(-1, keepdims=True), 1))
        noise = least
        if not len(self._erased):
            return noise
        signal = signal.take(self._erased, axis=-1) * xp.maximum(contrast, 1)[..., None]
        excess = xp.take(power, self._erased, axis=-1) - signal
        for _ in range(_NOISE_ROUNDS):
            low, high = (bound * noise[..., None] for bound in _NOISE_BAND)
            band = xp.astype((signal > low) & (signal < high), "float32")
            count = xp.vecdot(band, band)
            level = _NOISE_MARGIN * xp.vecdot(excess, band) / xp.maximum(count, 1)
            noise = xp.where(count > 0, xp.maximum(level, least), noise)
        return noise
