"""A region and what was done to it, set up as a linear problem."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from facerecon_tf.arrays import Array
from facerecon_tf.filters import Filter
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.masked import MaskedWiener
from facerecon_tf.networks.span import Span, binned, enlarged
from facerecon_tf.networks.wiener import ROUNDING_VARIANCE, Wiener, along_both
from facerecon_tf.obfuscation import Obfuscation

# A large region is solved with no more bins than its filter lets through detail: so many for each
# standard deviation of the filter, within these bounds. A mask makes each bin cost far more.
_BINS_PER_SPREAD = {False: 4, True: 2.5}
_BIN_COUNTS = {False: (256, 1024), True: (160, 384)}
_REACH = 4.5  # standard deviations


@dataclass(frozen=True)
class Estimates:
    """The linear estimates of some faces, and what a refiner must know about them."""

    planes: Array
    noise: Array
    wiener: Wiener
    mask: np.ndarray


class Problem:
    """`region` is the rows and columns of a picture of `shape`, and `mask` is what it replaced.

    `frame` is the part of the picture that `solve` takes: more, if the blur took in its surround.
    """

    def __init__(
        self,
        prior: FacePrior,
        obfuscation: Obfuscation,
        shape: tuple[int, ...],
        region: tuple[slice, slice],
        mask: np.ndarray,
    ) -> None:
        self.prior, self.mask, is_masked = prior, mask, not mask.all()
        self.obfuscation = obfuscation
        self._down = down = _span(obfuscation.down, region[0], shape[0], is_masked)
        self._across = across = _span(obfuscation.across, region[1], shape[1], is_masked)
        self.frame = down.around(region[0]), across.around(region[1])
        self.region_in_frame = down.pixels, across.pixels
        self._operators = down.operator(obfuscation.down), across.operator(obfuscation.across)

        sized = prior.at_size(down.size, across.size)
        own = self._operators[0][:, down.bins], self._operators[1][:, across.bins]
        least_noise = ROUNDING_VARIANCE * down.size * across.size / mask.size
        self.unknown = self.observed = np.ones((down.size, across.size), bool)
        self.wiener = Wiener(sized, *own, least_noise)
        if is_masked:
            # The outline may be a pixel out, or smoothed, so nothing along it is trusted.
            covered = self.binned(mask[None, None])[0, 0]
            self.unknown = ndimage.binary_dilation(covered > 0, np.ones((3, 3)))
            self.observed = ndimage.binary_erosion(covered > 0.999, np.ones((3, 3)))
            if self.observed.any():
                self.wiener = MaskedWiener(sized, *own, least_noise, self.unknown, self.observed)

    def solve(self, frames: Array) -> Estimates:
        """From uint8 (N, H, W, 3)."""
        return Estimates(*self.wiener.solve(self.hidden_planes(frames)), self.wiener, self.unknown)

    def hidden_planes(self, frames: Array) -> Array:
        down, across, planes = self._down, self._across, self._frame_planes(frames)
        hidden = planes[..., down.bins, across.bins]
        if hidden.shape != planes.shape:  # the surround is known, and so is what it added
            hidden = hidden.copy()
            planes[..., down.bins, across.bins] = 0
            hidden -= self.unknown * along_both(self._operators[0], planes, self._operators[1])
        return hidden

    def hidden_pixels(self, frames: np.ndarray) -> np.ndarray:
        """`hidden_planes` at the region's own size."""
        planes = self.prior.to_planes(frames[:, *self.region_in_frame])
        if planes.shape[2:] != frames.shape[1:3]:
            (down, across), surround = self._unbinned_operators, self._frame_planes(frames)
            surround[..., self._down.bins, self._across.bins] = 0
            planes -= along_both(down, surround, across)
        return planes

    def pixel_operators(self) -> tuple[np.ndarray, np.ndarray]:
        """From the region's bins to its obfuscated pixels, down and across."""
        down, across = self._unbinned_operators
        return down[:, self._down.bins], across[:, self._across.bins]

    def binned(self, planes: Array) -> Array:
        """From (N, C, H, W) at the region's own size."""
        if not self.is_reduced:
            return planes
        alone = [Span(span.length, span.size) for span in (self._down, self._across)]
        return np.stack([[binned(plane, *alone) for plane in face] for face in planes])

    def to_pixels(self, planes: np.ndarray) -> np.ndarray:
        """Estimates as uint8 (N, H, W, 3) at the region's own size."""
        if not self.is_reduced:
            return self.prior.to_pixels(planes)
        pixels = np.empty((len(planes), *self.mask.shape, 3), np.uint8)
        for face, target in zip(planes, pixels, strict=True):
            for channel, axis in enumerate(self.prior.colour_axes.astype(np.float32)):
                plane = enlarged(np.tensordot(axis, face, 1), *self.mask.shape)
                target[..., channel] = plane.clip(0, 255, out=plane).round(out=plane)
                del plane  # or two would be held at once: 200 MB each at 50 megapixels
        return pixels

    @property
    def is_reduced(self) -> bool:
        return self.unknown.shape != self.mask.shape

    @cached_property
    def _unbinned_operators(self) -> list[np.ndarray]:
        pairs = (self._down, self.obfuscation.down), (self._across, self.obfuscation.across)
        return [span.operator(along, size=span.length).astype(np.float32) for span, along in pairs]

    def _frame_planes(self, frames: Array) -> Array:
        down, across = self._down, self._across
        if self.is_reduced:
            frames = np.stack([[binned(x[..., i], down, across) for i in range(3)] for x in frames])
            frames = np.moveaxis(frames, 1, -1)
        return self.prior.to_planes(frames)


def _span(along: Filter, region: slice, side: int, is_masked: bool) -> Span:
    spread, length = along.spread, region.stop - region.start
    size = np.clip(_BINS_PER_SPREAD[is_masked] * length / spread, *_BIN_COUNTS[is_masked])
    reach = min(int(_REACH * spread) + 1, length) if along.edge == "photo" else 0
    return Span.within(region, side, int(size), reach)
