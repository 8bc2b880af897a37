"""What each kind of obfuscation does along one axis."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# How a blur continues the picture past its edge, as numpy.pad's modes.
# With `photo` a region's blur takes in the pixels around it, and reflects at the photo's edge.
EDGES = {
    "reflect": "symmetric", "mirror": "reflect", "clamp": "edge", "black": "constant",
    "photo": "symmetric",
}  # fmt: skip
SAMPLES = ("mean", "corner", "centre", "linear", "triangle", "area", "opencv")
OPENCV_OFFSET = 0.499

_GAUSSIAN_REACH = 4.0  # in σ, as in scipy.ndimage
_EXPONENTIAL_REACH = 8.0

Kernel = tuple[np.ndarray, np.ndarray]  # offsets from the pixel, and their weights


def _around(radius: float) -> np.ndarray:
    return np.arange(-int(radius), int(radius) + 1)


def _gaussian(sigma: float) -> Kernel:
    offsets = _around(_GAUSSIAN_REACH * sigma + 0.5)
    return offsets, np.exp(-0.5 * (offsets / sigma) ** 2)


def _exponential(sigma: float) -> Kernel:
    offsets = _around(_EXPONENTIAL_REACH * sigma + 1)
    ratio = (1 + sigma**2 - math.sqrt(1 + 2 * sigma**2)) / sigma**2
    return offsets, ratio ** np.abs(offsets)


def _box(side: float) -> Kernel:
    """An even side reaches one pixel further back than forward, as OpenCV's does."""
    return np.arange(int(side)) - int(side) // 2, np.ones(int(side))


def _centred_box(side: float) -> Kernel:
    offsets = _around(side / 2 + 0.5)
    return offsets, np.clip(side / 2 + 0.5 - np.abs(offsets), 0, 1)


@dataclass(frozen=True)
class Blur:
    kernel: Callable[[float], Kernel]
    edge: str  # unless another is named
    spread_per_size: float  # the standard deviation of all its passes
    smallest: float = 1
    passes: int = 1


BLURS = {
    "blur": Blur(_gaussian, "reflect", 1, smallest=0.1),
    "box": Blur(_box, "mirror", 12**-0.5),
    "box2": Blur(_centred_box, "reflect", 6**-0.5, passes=2),
    "box3": Blur(_centred_box, "clamp", 0.5, passes=3),
    "exponential": Blur(_exponential, "clamp", 1, smallest=0.1),
}
KINDS = ("pixelate", *BLURS)


@dataclass(frozen=True)
class Filter:
    """A mosaic has an `offset` and a `sample`, and a blur has an `edge`."""

    kind: str
    size: float
    offset: float = 0
    sample: str = "mean"
    edge: str | None = None

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        """Filters floats along their last axis."""
        if self.kind == "pixelate":
            return self._pixelate(signal)
        blur = BLURS[self.kind]
        for _ in range(blur.passes):
            signal = _correlate(signal, blur.kernel(self.size), self.edge or blur.edge)
        return signal

    @property
    def spread(self) -> float:
        """About how far a pixel is smeared: a standard deviation."""
        return self.size * BLURS["box" if self.kind == "pixelate" else self.kind].spread_per_size

    def matrix(self, length: int) -> np.ndarray:
        return self(np.eye(length)).T

    def block_starts(self, length: int) -> np.ndarray:
        """The first pixel of each block. A size that is not whole gives blocks of uneven width."""
        return np.flatnonzero(np.diff(self._blocks(np.arange(length)), prepend=-np.inf))

    def _blocks(self, pixels: np.ndarray) -> np.ndarray:
        return np.floor((pixels + 0.5 - self.offset) / self.size)

    def _pixelate(self, signal: np.ndarray) -> np.ndarray:
        length = signal.shape[-1]
        if self.sample == "area":
            lines = np.arange(self.offset, length - 1e-6, self.size)
            blocks, pixels = np.union1d(lines[lines > 1e-6], [0, length]), np.arange(length + 1)
            return _rebin(_rebin(signal, pixels, blocks), blocks, pixels)
        starts = self.block_starts(length)
        widths = np.diff(starts, append=length)
        if self.sample == "mean":
            colours = np.add.reduceat(signal, starts, axis=-1) / widths
        elif self.sample == "corner":
            colours = signal[..., starts]
        else:
            # OpenCV enlarges to a grid that lies half a pixel past the one that it sampled.
            offset = self.offset - OPENCV_OFFSET * (self.sample == "opencv")
            centres = np.clip(offset + (self._blocks(starts) + 0.5) * self.size, 0, length)
            if self.sample == "centre":
                colours = signal[..., np.minimum((centres + 1e-6).astype(int), length - 1)]
            else:
                reach = self.size if self.sample == "triangle" else 1
                colours = _interpolate(signal, centres, reach)
        return np.repeat(colours, widths, axis=-1)


def _rebin(values: np.ndarray, edges: np.ndarray, new_edges: np.ndarray) -> np.ndarray:
    """The means of a step function between other edges."""
    areas = np.cumsum(values * np.diff(edges), axis=-1)
    bins = (np.searchsorted(edges, new_edges) - 1).clip(0)
    integral = areas[..., bins] - values[..., bins] * (edges[bins + 1] - new_edges)
    return np.diff(integral, axis=-1) / np.diff(new_edges)


def _interpolate(signal: np.ndarray, centres: np.ndarray, reach: float) -> np.ndarray:
    """Means whose weights fall evenly from each centre to nothing at `reach`."""
    length = signal.shape[-1]
    pixels = centres.astype(int)[:, None] + _around(min(reach + 1, length))
    weights = np.maximum(reach - np.abs(pixels + 0.5 - centres[:, None]), 0)
    weights *= (pixels >= 0) & (pixels < length)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.einsum("...bt,bt->...b", signal[..., pixels.clip(0, length - 1)], weights)


def _correlate(signal: np.ndarray, kernel: Kernel, edge: str) -> np.ndarray:
    from scipy import fft

    length = signal.shape[-1]
    offsets, weights = kernel
    # Taps that reach further than the picture is long repeat nearer ones, which bounds the cost.
    if EDGES[edge] in ("symmetric", "reflect"):
        half_period = length if EDGES[edge] == "symmetric" else max(length - 1, 1)
        offsets = (offsets + half_period) % (2 * half_period) - half_period
    offsets = offsets.clip(-length, length)
    reach = int(np.abs(offsets).max())
    padding = [(0, 0)] * (signal.ndim - 1) + [(reach, reach)]
    size = fft.next_fast_len(length + 2 * reach, real=True)
    spectrum = fft.rfft(np.pad(signal, padding, EDGES[edge]), size)  # type: ignore[call-overload]
    spectrum *= fft.rfft(np.bincount(-offsets % size, weights / weights.sum(), size))
    return fft.irfft(spectrum, size, overwrite_x=True)[..., reach : reach + length]
