"""The range of redactions that the compact model trains on, in pixels of its 112 px frame."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from facerecon_tf.experiments import PAPER_OBFUSCATIONS
from facerecon_tf.filters import Filter
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.training.framing import loose_crop, stray_crop, tight_crop

_FAMILIES = {"mosaic": 0.42, "blur": 0.46, "deface": 0.12}
_FRAMINGS = {tight_crop: 0.45, loose_crop: 0.52, stray_crop: 0.03}
_SAVINGS = {"lossless": 0.42, "jpeg": 0.42, "resized": 0.16}
_ELLIPSE_SHARE = 0.2
_BLOCK_SIZES = (3, 26)
_SAMPLES = {"mean": 0.55, "corner": 0.15, "centre": 0.1, "linear": 0.1, "triangle": 0.1}
_BLURS = {"blur": 0.45, "box": 0.2, "box2": 0.1, "box3": 0.15, "exponential": 0.1}
_BLUR_SIZES = {
    "blur": (1.5, 20), "box": (5, 62), "box2": (4, 44), "box3": (3, 36), "exponential": (2, 24),
}  # fmt: skip
# A blur that took in the pixels around it has a black edge once their known part is subtracted.
_EDGES = {None: 0.5, "black": 0.25, "clamp": 0.15, "mirror": 0.1}


@dataclass(frozen=True)
class Redaction:
    obfuscation: Obfuscation
    crop: Callable[[np.ndarray, Generator], np.ndarray]
    saving: str


def random_redaction(random: Generator, paper_share: float) -> Redaction:
    if random.random() < paper_share:
        return Redaction(
            Obfuscation.parse(random.choice(PAPER_OBFUSCATIONS)), tight_crop, "lossless"
        )
    family, saving = _choose(_FAMILIES, random), _choose(_SAVINGS, random)
    if family == "deface":
        across, down = (Filter("box", side) for side in random.integers(54, 59, 2))
        return Redaction(Obfuscation(across, down, ellipse=True), loose_crop, saving)
    crop = _choose(_FRAMINGS, random)
    # A region that is not square is stretched to the frame, and its blocks or kernel with it.
    stretch = random.uniform(0.9, 1.4) if crop is not tight_crop and random.random() < 0.7 else 1
    across, down = (_mosaic if family == "mosaic" else _blur)(np.array([stretch, 1.0]), random)
    return Redaction(Obfuscation(across, down, random.random() < _ELLIPSE_SHARE), crop, saving)


def log_uniform(low: float, high: float, random: Generator) -> float:
    return float(low * (high / low) ** random.random())


def _mosaic(stretch: np.ndarray, random: Generator) -> list[Filter]:
    sizes = stretch * log_uniform(*_BLOCK_SIZES, random)
    if random.random() < 0.4:
        sizes = sizes.round()
    offsets = sizes * random.random(2) * (random.random() < 0.5)
    sample = _choose(_SAMPLES, random)
    return [Filter("pixelate", *pair, sample=sample) for pair in zip(sizes, offsets, strict=True)]


def _blur(stretch: np.ndarray, random: Generator) -> list[Filter]:
    kind, edge = _choose(_BLURS, random), _choose(_EDGES, random)
    sizes = stretch * log_uniform(*_BLUR_SIZES[kind], random)
    return [Filter(kind, round(size) if kind == "box" else size, edge=edge) for size in sizes]


def _choose[T](shares: dict[T, float], random: Generator) -> T:
    return list(shares)[random.choice(len(shares), p=list(shares.values()))]
