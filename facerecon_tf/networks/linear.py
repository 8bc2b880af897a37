"""The closed-form estimate: a Wiener filter for any operator `Y = A X Bᵀ`.

Whitening A and B by the prior's spectrum and taking their SVDs leaves independent coefficients,
each observed with a known strength, so that the best linear estimate is one gain per coefficient.
"""

import functools

import numpy as np
from scipy import fft

from facerecon_tf.errors import FaceReconError
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.obfuscation import Obfuscation

MAX_SIDE = 2048  # the SVDs take the cube of the side
ROUNDING_VARIANCE = 1 / 12

# The noise estimate's constants were chosen on validation faces saved as JPEG 90 and 70.
_ERASED_BELOW = 0.2  # the operator's gain
_NOISE_BAND = (0.01, 1)  # expected signal over noise
_ABOVE_ANY_NOISE = 30  # a variance
_NOISE_MARGIN = 1.5
_NOISE_ROUNDS = 6


class _Axis:
    """The operator along one axis, in coordinates where it only scales each coefficient."""

    def __init__(self, operator: np.ndarray, profile: np.ndarray) -> None:
        spread = np.sqrt(profile)
        left, self.strengths, right = np.linalg.svd(fft.dct(operator, norm="ortho") * spread)
        self.analysis = left.T  # observed pixels to coefficients
        self.synthesis = fft.idct((right * spread).T, axis=0, norm="ortho")  # and back, to a face
        self.power_shares = right**2 / profile  # of each DCT frequency in each coefficient
        self.gains = self.strengths / np.linalg.norm(self.synthesis, axis=0)
        self.operator = operator


class _Solver:
    def __init__(self, prior: FacePrior, obfuscation: Obfuscation) -> None:
        luminance = prior.power[0]
        self.rows = _Axis(obfuscation.matrix(luminance.shape[0]), luminance.mean(axis=1))
        self.columns = _Axis(obfuscation.matrix(luminance.shape[1]), luminance.mean(axis=0))
        self.colour_axes = prior.colour_axes
        self.mean = fft.idctn(prior.mean, axes=(1, 2), norm="ortho")
        self.hidden_mean = self.rows.operator @ self.mean @ self.columns.operator.T
        variance = self.rows.power_shares @ prior.power @ self.columns.power_shares.T
        strengths = np.outer(self.rows.strengths, self.columns.strengths)
        self.covariance = strengths * variance  # between a coefficient and its observation
        self.signal = strengths * self.covariance  # the observation's variance without noise
        self.erased = np.outer(self.rows.gains, self.columns.gains) < _ERASED_BELOW

    def solve(self, hidden: np.ndarray) -> np.ndarray:
        planes = np.moveaxis(hidden @ self.colour_axes, -1, 0) - self.hidden_mean
        observed = self.rows.analysis @ planes @ self.columns.analysis.T
        noise = [self._noise(*pair) for pair in zip(observed, self.signal, strict=True)]
        estimate = observed * self.covariance / (self.signal + np.reshape(noise, (3, 1, 1)))
        planes = self.mean + self.rows.synthesis @ estimate @ self.columns.synthesis.T
        return (np.moveaxis(planes, 0, -1) @ self.colour_axes.T).round().clip(0, 255)

    def _noise(self, observed: np.ndarray, signal: np.ndarray) -> float:
        """One plane's noise variance, from what the operator cannot have produced.

        JPEG's noise falls with frequency, so it is read where it matters: just past the point at
        which the signal sinks below it. That point depends on the answer, hence the rounds.
        """
        # A face with more contrast than the prior's would otherwise be taken for noise.
        clear = signal > _ABOVE_ANY_NOISE
        contrast = np.mean(observed[clear] ** 2 / signal[clear]) if clear.any() else 1
        signal = signal[self.erased] * max(1, contrast)
        excess = observed[self.erased] ** 2 - signal
        noise = ROUNDING_VARIANCE
        for _ in range(_NOISE_ROUNDS):
            band = excess[(signal > _NOISE_BAND[0] * noise) & (signal < _NOISE_BAND[1] * noise)]
            if band.size:
                noise = max(ROUNDING_VARIANCE, _NOISE_MARGIN * band.mean())
        return noise


class LinearEstimator:
    """Reconstructs uint8 (N, H, W, 3) face crops at their own resolution."""

    def __init__(self, prior: FacePrior) -> None:
        @functools.lru_cache(maxsize=1)
        def solver(obfuscation: Obfuscation, height: int, width: int) -> _Solver:
            return _Solver(prior.at_size(height, width), obfuscation)

        self._solver = solver

    def __call__(self, hidden: np.ndarray, obfuscation: Obfuscation) -> np.ndarray:
        if max(hidden.shape[1:3]) > MAX_SIDE:
            raise FaceReconError(
                f"linear takes faces of up to {MAX_SIDE} px a side: cut out the face (--box)"
            )
        solver = self._solver(obfuscation, *hidden.shape[1:3])
        faces = np.empty(hidden.shape, np.uint8)
        for source, target in zip(hidden, faces, strict=True):
            target[:] = solver.solve(source)
        return faces
