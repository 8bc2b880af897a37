"""The compact model's batches: photos cropped, redacted, saved and estimated as users' are."""

import functools
import math
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from facerecon_tf.images import FACE_SIZE
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.problem import Estimates
from facerecon_tf.networks.refinement import Consistency, refiner_inputs
from facerecon_tf.networks.wiener import Wiener, along_both
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.training.redactions import Redaction, log_uniform, random_redaction

# Setting up a filter costs more than using it. So a few faces share a redaction, and redactions
# come from a pool in which one is replaced every other step.
_GROUP = 4
_POOL = 256
_STEPS_PER_REDACTION = 2

_RANK = 56  # coefficients per axis that training holds consistent; inference holds them all
_JPEG_QUALITIES = (68, 98)
_JPEG_SUBSAMPLED_SHARE = 0.8
_JPEG_GRID = 16
_RESIZED_NOISE = (0.002, 1.5)  # variances: a large face averages its noise out, a small one not
_SEAM_SIGMA = 3

Example = dict[str, Any]


class Examples:
    """Makes each step's batch from its photos. It depends on nothing else but the seed."""

    def __init__(self, prior: FacePrior, seed: int, paper_share: float) -> None:
        self._prior, self._seed, self._paper_share = prior.faceless(), seed, paper_share
        self._wiener = functools.lru_cache(2 * _POOL)(self._make_wiener)

    def __call__(self, photos: np.ndarray, step: int) -> Example:
        random = np.random.default_rng([self._seed, step, 1])
        groups = []
        for group in np.split(photos, len(photos) // math.gcd(len(photos), _GROUP)):
            number = step // _STEPS_PER_REDACTION + int(random.integers(_POOL))
            pooled = np.random.default_rng([self._seed, number, 2])
            redaction = random_redaction(pooled, self._paper_share)
            groups.append(self._examples(group, redaction, random))
        return {name: np.concatenate([group[name] for group in groups]) for name in groups[0]}

    def _make_wiener(self, obfuscation: Obfuscation) -> Wiener:
        return Wiener(self._prior, *obfuscation.matrices(FACE_SIZE, FACE_SIZE))

    def _examples(self, photos: np.ndarray, redaction: Redaction, random: Generator) -> Example:
        truth = np.stack([redaction.crop(photo, random) for photo in photos])
        true_planes = self._prior.to_planes(truth)
        wiener = self._wiener(redaction.obfuscation)
        exact = along_both(wiener.down.operator, true_planes, wiener.across.operator)
        planes, noise = wiener.solve(*self._saved(exact, redaction.saving, random))
        mask = redaction.obfuscation.mask(FACE_SIZE, FACE_SIZE)
        if redaction.obfuscation.ellipse:
            planes = _with_known_outside(planes, true_planes, mask)
        estimates = Estimates(planes, noise, wiener, mask)
        return {"truth": truth, **refiner_inputs(estimates), **_of_fixed_rank(estimates)}

    def _saved(
        self, exact: np.ndarray, saving: str, random: Generator
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The obfuscated planes as they are read from a file, and their noise if it is known."""
        if saving == "resized":
            variance = log_uniform(*_RESIZED_NOISE, random)
            noise = random.standard_normal(exact.shape, np.float32) * math.sqrt(variance)
            return exact + noise, np.full(exact.shape[:2], variance, np.float32)
        pixels = self._prior.to_pixels(exact)
        if saving == "jpeg":
            pixels = np.stack([_through_jpeg(face, random) for face in pixels])
        return self._prior.to_planes(pixels), None


def _through_jpeg(face: np.ndarray, random: Generator) -> np.ndarray:
    top, left = random.integers(0, _JPEG_GRID, 2) * (random.random() < 0.7)
    padded = cv2.copyMakeBorder(face, top, 0, left, 0, cv2.BORDER_REPLICATE)
    chroma = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
    if random.random() < _JPEG_SUBSAMPLED_SHARE:
        chroma = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420
    options = [
        cv2.IMWRITE_JPEG_QUALITY, int(random.integers(*_JPEG_QUALITIES)),
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR, chroma,
    ]  # fmt: skip
    file = cv2.imencode(".jpg", cv2.cvtColor(padded, cv2.COLOR_RGB2BGR), options)[1]
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))[top:, left:]


def _with_known_outside(planes: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Stands in for `MaskedWiener`, which is a hundred times slower and about as accurate.

    The pixels outside the mask are known, and their error is carried a little way inside.
    """
    outside = (~mask).astype(np.float32)

    def spread(plane: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(plane * outside, (0, 0), _SEAM_SIGMA)

    errors = (truth - planes).reshape(-1, *mask.shape)
    carried = np.stack([spread(error) for error in errors]) / (spread(outside) + 0.1)
    return np.where(mask, planes + carried.reshape(planes.shape), truth)


def _of_fixed_rank(estimates: Estimates) -> Example:
    """The consistency step per face, cut or padded so that every redaction's has one shape."""
    wide, tall = (1, _RANK, FACE_SIZE), (1, FACE_SIZE, _RANK)
    shapes = Consistency(wide, tall, (3, _RANK, _RANK), tall, wide)._asdict()
    padded = {}
    for name, matrix in Consistency.of(estimates)._asdict().items():
        padded[name] = np.zeros((len(estimates.planes), *shapes[name]), np.float32)
        part = matrix[..., : shapes[name][1], : shapes[name][2]]
        padded[name][..., : part.shape[-2], : part.shape[-1]] = part
    return padded
