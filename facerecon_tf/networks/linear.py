"""The closed-form estimate, for a face crop or a region of a photo, of any size."""

import functools

import numpy as np

from facerecon_tf.arrays import Array
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.problem import Problem
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.workers import map_chunks, single_threaded_blas

SOLID_WITHIN = 1  # level


class LinearEstimator:
    def __init__(self, prior: FacePrior) -> None:
        @functools.lru_cache(maxsize=1)
        def crop_problem(obfuscation: Obfuscation, height: int, width: int) -> Problem:
            whole, mask = (slice(0, height), slice(0, width)), obfuscation.mask(height, width)
            return Problem(prior, obfuscation, (height, width), whole, mask)

        self._prior = prior
        self.crop_problem = crop_problem

    def __call__(self, hidden: np.ndarray, obfuscation: Obfuscation) -> np.ndarray:
        """Reconstructs uint8 (N, H, W, 3) face crops."""
        with single_threaded_blas():
            problem = self.crop_problem(obfuscation, *hidden.shape[1:3])
        return map_chunks(functools.partial(self._reconstruct, problem), hidden)

    def in_photo(
        self,
        photo: np.ndarray,
        region: tuple[slice, slice],
        mask: np.ndarray,
        obfuscation: Obfuscation,
    ) -> np.ndarray:
        """`photo[region]`, with the pixels in `mask` reconstructed."""
        with single_threaded_blas():
            problem = Problem(self._prior, obfuscation, photo.shape, region, mask)
            return self._reconstruct(problem, photo[problem.frame][None])[0]

    def estimate(self, problem: Problem, frames: Array) -> Array:
        """From pixels to planes."""
        return problem.solve(frames).planes

    def _reconstruct(self, problem: Problem, frames: np.ndarray) -> np.ndarray:
        faces = problem.to_pixels(self.estimate(problem, frames))
        outside = None if problem.mask.all() else ~problem.mask[..., None]
        for face, frame in zip(faces, frames, strict=True):
            hidden = frame[problem.region_in_frame]
            if _is_solid(hidden, problem.mask):  # it says nothing of a face, so none is drawn
                face[:] = hidden
            elif outside is not None:
                np.copyto(face, hidden, where=outside)
        return faces


def _is_solid(image: np.ndarray, mask: np.ndarray) -> bool:
    """The middle row nearly always settles it."""
    middle = slice(len(mask) // 2, len(mask) // 2 + 1)
    return all(
        not mask[rows].any() or np.ptp(image[rows][mask[rows]], axis=0).max() <= SOLID_WITHIN
        for rows in (middle, slice(None))
    )
