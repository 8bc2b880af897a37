"""Each obfuscation as a separable linear operator, `Y = A X Bᵀ`, rounded to whole levels.

A kind is defined once, as a filter along the last axis. Images are filtered directly; the
training step gets the same filter as a matrix.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from facerecon_tf.errors import UsageError

MAX_SIZE = 10_000
_GAUSSIAN_REACH = 4.0  # in σ, as in scipy.ndimage


def block_starts(length: int, size: float) -> np.ndarray:
    """The first pixel of each block. A size that is not whole gives blocks of uneven width."""
    return np.flatnonzero(np.diff(np.floor((np.arange(length) + 0.5) / size), prepend=-1))


def _block_means(signal: np.ndarray, size: float) -> np.ndarray:
    starts = block_starts(signal.shape[-1], size)
    widths = np.diff(starts, append=signal.shape[-1])
    return np.repeat(np.add.reduceat(signal, starts, axis=-1) / widths, widths, axis=-1)


def _gaussian(signal: np.ndarray, sigma: float) -> np.ndarray:
    from scipy import fft

    length = signal.shape[-1]
    radius = int(_GAUSSIAN_REACH * sigma + 0.5)
    offsets = np.arange(-radius, radius + 1)
    taps = np.exp(-0.5 * (offsets / sigma) ** 2)
    # A symmetric filter with reflected edges is diagonal in the DCT, so any σ costs the same.
    wrapped = np.bincount(offsets % (2 * length), taps / taps.sum(), minlength=2 * length)
    spectrum = fft.dct(signal, workers=-1)
    spectrum *= fft.rfft(wrapped).real[:length]
    return fft.idct(spectrum, overwrite_x=True, workers=-1)


def _box(signal: np.ndarray, size: float) -> np.ndarray:
    from scipy import ndimage

    return ndimage.uniform_filter1d(signal, int(size), mode="mirror")


_FILTERS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "pixelate": _block_means,
    "blur": _gaussian,
    "box": _box,
}


@dataclass(frozen=True)
class Obfuscation:
    """A kind and its size in pixels: a block's side, a Gaussian's σ or a box's side."""

    kind: str
    size: float

    @classmethod
    def parse(cls, text: str) -> "Obfuscation":
        """Reads `KIND:SIZE`, such as `pixelate:8`."""
        kind, _, number = str(text).partition(":")
        try:
            size = float(number)
        except ValueError:
            size = math.nan
        if kind not in _FILTERS or math.isnan(size):
            raise UsageError(
                f"unknown obfuscation {text!r}: write KIND:SIZE, such as pixelate:8, "
                f"where KIND is one of {', '.join(_FILTERS)}"
            )
        smallest = 0.1 if kind == "blur" else 1
        if not smallest <= size <= MAX_SIZE:
            raise UsageError(f"the size in {text!r} must be from {smallest} to {MAX_SIZE} pixels")
        if kind == "box" and not size.is_integer():
            raise UsageError(f"the size in {text!r} must be a whole number of pixels")
        return cls(kind, size)

    def __str__(self) -> str:
        return f"{self.kind}:{self.size:.10g}"

    def matrix(self, length: int) -> np.ndarray:
        """The operator along one axis of `length` pixels."""
        return self._filter(np.eye(length)).T

    def apply(self, images: np.ndarray) -> np.ndarray:
        """Obfuscates uint8 images of shape (..., H, W, C)."""
        hidden = np.empty(images.shape, np.uint8)
        # One plane at a time, so that the float64 copies stay small.
        for *image, channel in np.ndindex(*images.shape[:-3], images.shape[-1]):
            where = (*image, ..., channel)
            plane = self._filter(self._filter(images[where].astype(np.float64)).T).T
            # Means often end in exactly .5; float error must not decide which way they round.
            hidden[where] = np.rint(plane.round(9, out=plane), out=plane)
        return hidden

    def _filter(self, signal: np.ndarray) -> np.ndarray:
        return _FILTERS[self.kind](signal, self.size)
