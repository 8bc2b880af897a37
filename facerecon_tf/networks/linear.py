"""The closed-form estimate, for face crops of any size."""

import functools
from dataclasses import dataclass

import numpy as np

from facerecon_tf.errors import FaceReconError
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.masked import MaskedWiener
from facerecon_tf.networks.wiener import Wiener
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.workers import map_chunks

MAX_SIDE = 2048  # the SVDs take the cube of the side
_SOLID_WITHIN = 1  # level


@dataclass(frozen=True)
class Estimates:
    """The linear estimates of some faces, and what a refiner must know about them."""

    planes: np.ndarray
    noise: np.ndarray
    wiener: Wiener
    mask: np.ndarray


class LinearEstimator:
    """Reconstructs uint8 (N, H, W, 3) face crops at their own resolution."""

    def __init__(self, prior: FacePrior) -> None:
        @functools.lru_cache(maxsize=1)
        def solver(obfuscation: Obfuscation, height: int, width: int) -> Wiener:
            sized, matrices = prior.at_size(height, width), obfuscation.matrices(height, width)
            if obfuscation.ellipse:
                return MaskedWiener(sized, *matrices, obfuscation.mask(height, width))
            return Wiener(sized, *matrices)

        self._prior = prior
        self._solver = solver

    def __call__(self, hidden: np.ndarray, obfuscation: Obfuscation) -> np.ndarray:
        height, width = hidden.shape[1:3]
        if max(height, width) > MAX_SIDE:
            raise FaceReconError(
                f"a face may have up to {MAX_SIDE} px a side: cut out the face (--box)"
            )
        wiener, mask = self._solver(obfuscation, height, width), obfuscation.mask(height, width)

        def reconstruct(chunk: np.ndarray) -> np.ndarray:
            estimates = Estimates(*wiener.solve(self._prior.to_planes(chunk)), wiener, mask)
            faces = self._prior.to_pixels(self._finish(estimates))
            if obfuscation.ellipse:
                faces[:, ~mask] = chunk[:, ~mask]
            for face, source in zip(faces, chunk, strict=True):
                if _is_solid(source, mask):  # it says nothing of a face, so none is drawn
                    face[:] = source
            return faces

        return map_chunks(reconstruct, hidden)

    def _finish(self, estimates: Estimates) -> np.ndarray:
        return estimates.planes


def _is_solid(image: np.ndarray, mask: np.ndarray) -> bool:
    def is_even(pixels: np.ndarray) -> bool:
        return not pixels.size or np.ptp(pixels, axis=0).max() <= _SOLID_WITHIN

    middle = len(image) // 2  # one row settles it for nearly every face
    return is_even(image[middle, mask[middle]]) and is_even(image[mask])
