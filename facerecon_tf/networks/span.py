"""One axis of a region, at the resolution that it is solved at."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facerecon_tf.filters import Filter


@dataclass(frozen=True)
class Span:
    """`length` pixels as `size` bins, with the photo's own pixels `before` and `after` them.

    Filters act on the real pixels, so a region solved at a lower resolution has an exact operator.
    """

    length: int
    size: int
    before: int = 0
    after: int = 0
    dtype: type = np.float64  # that filters work in

    @classmethod
    def within(cls, region: slice, side: int, size: int, reach: int) -> Span:
        """For a region of a photo that has `side` pixels, with up to `reach` of them around it."""
        length = region.stop - region.start
        before, after = min(reach, region.start), min(reach, side - region.stop)
        return cls(length, min(size, length), before, after)

    @cached_property
    def parts(self) -> list[tuple[slice, slice]]:
        """The pixels and the bins of what lies before, of the region, and of what lies after."""
        lengths = [self.before, self.length, self.after]
        sizes = [-(-length * self.size // self.length) for length in lengths]
        pixels, bins = np.cumsum([0, *lengths]).tolist(), np.cumsum([0, *sizes]).tolist()
        return [(slice(*pixels[i : i + 2]), slice(*bins[i : i + 2])) for i in range(3)]

    @property
    def pixels(self) -> slice:
        return self.parts[1][0]

    @property
    def bins(self) -> slice:
        return self.parts[1][1]

    def around(self, region: slice) -> slice:
        return slice(region.start - self.before, region.stop + self.after)

    def operator(self, along: Filter, seen: slice | None = None, size: int = 0) -> np.ndarray:
        """From all the bins to the region's obfuscated ones, or to `size` bins of those `seen`."""
        return _shrunk(along(self._enlarged_bins)[:, seen or self.pixels], size or self.size).T

    def binned(self, plane: np.ndarray) -> np.ndarray:
        """Shrinks a plane's last axis."""
        parts = [(plane[:, pixels], bins.stop - bins.start) for pixels, bins in self.parts]
        return np.hstack([_shrunk(part.astype(np.float32), n) for part, n in parts if n])

    @cached_property
    def _enlarged_bins(self) -> np.ndarray:
        last_pixels, last_bins = self.parts[-1]
        rows: np.ndarray = np.zeros((last_bins.stop, last_pixels.stop), self.dtype)
        for pixels, bins in self.parts:
            if count := bins.stop - bins.start:
                rows[bins, pixels] = enlarged(np.eye(count), count, pixels.stop - pixels.start)
        return rows


def binned(plane: np.ndarray, down: Span, across: Span) -> np.ndarray:
    return down.binned(across.binned(plane).T).T


def enlarged(plane: np.ndarray, height: int, width: int) -> np.ndarray:
    return cv2.resize(plane, (width, height), interpolation=cv2.INTER_CUBIC)


def _shrunk(rows: np.ndarray, size: int) -> np.ndarray:
    return cv2.resize(rows, (size, len(rows)), interpolation=cv2.INTER_AREA)
