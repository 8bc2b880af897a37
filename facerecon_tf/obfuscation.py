"""Each obfuscation as a separable linear operator, `Y = A X Bᵀ`, rounded to whole levels.

Images are filtered directly; training and the linear estimate get the same filters as matrices.
"""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from facerecon_tf.errors import UsageError
from facerecon_tf.filters import BLURS, EDGES, KINDS, SAMPLES, Filter

MAX_SIZE = 10_000
_STRIP = 256  # rows filtered at a time, so that a large picture's float64 copies stay small
_MATRICES_UP_TO = 160  # px; for a batch of such crops, two products are quicker than the filters


@dataclass(frozen=True)
class Obfuscation:
    """One kind of filter along each axis, applied to a whole image or to the ellipse in it."""

    across: Filter
    down: Filter
    ellipse: bool = False

    @classmethod
    def parse(cls, text: str) -> Obfuscation:
        """Reads `KIND:SIZE[,OPTION...]`, such as `pixelate:8` or `box:80x100,ellipse`."""
        head, *options = (part.strip() for part in str(text).split(","))
        kind, _, size = head.partition(":")
        sizes = _pair(size)
        if kind not in KINDS or sizes is None:
            raise UsageError(
                f"unknown obfuscation {text!r}: write KIND:SIZE, such as pixelate:8, "
                f"where KIND is one of {', '.join(KINDS)}"
            )
        smallest = BLURS[kind].smallest if kind in BLURS else 1
        if not all(smallest <= size <= MAX_SIZE for size in sizes):
            raise UsageError(f"the size in {text!r} must be from {smallest} to {MAX_SIZE} pixels")
        if kind == "box" and not all(size.is_integer() for size in sizes):
            raise UsageError(f"the size in {text!r} must be a whole number of pixels")

        is_mosaic = kind == "pixelate"
        offsets, sample, edge, ellipse = (0.0, 0.0), "mean", None, False
        for option in options:
            name, _, value = option.partition("=")
            if option == "ellipse":
                ellipse = True
            elif is_mosaic and name == "offset" and (pair := _pair(value)):
                offsets = pair
            elif is_mosaic and name == "sample" and value in SAMPLES:
                sample = value
            elif not is_mosaic and name == "edge" and value in EDGES:
                edge = None if value == BLURS[kind].edge else value
            else:
                known = f"offset=XxY, sample={'|'.join(SAMPLES)}"
                known = known if is_mosaic else f"edge={'|'.join(EDGES)}"
                raise UsageError(f"unknown option {option!r}: {kind} takes {known} and ellipse")
        across, down = (
            Filter(kind, size, offset % size, sample, edge)
            for size, offset in zip(sizes, offsets, strict=True)
        )
        return cls(across, down, ellipse)

    def __str__(self) -> str:
        across, down = self.across, self.down
        parts = [f"{self.kind}:{_pair_text(across.size, down.size)}"]
        if across.offset or down.offset:
            parts.append(f"offset={_pair_text(across.offset, down.offset)}")
        if across.sample != "mean":
            parts.append(f"sample={across.sample}")
        if across.edge:
            parts.append(f"edge={across.edge}")
        return ",".join(parts + ["ellipse"] * self.ellipse)

    @property
    def kind(self) -> str:
        return self.across.kind

    def sampled(self, sample: str) -> Obfuscation:
        """The same mosaic, with its colours taken another way."""
        across, down = (replace(along, sample=sample) for along in (self.across, self.down))
        return Obfuscation(across, down, self.ellipse)

    def matrices(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """A and B."""
        return self.down.matrix(height), self.across.matrix(width)

    def mask(self, height: int, width: int) -> np.ndarray:
        """Which pixels are replaced."""
        if not self.ellipse:
            return np.broadcast_to(True, (height, width))
        down, across = (((2 * np.arange(n) + 1) / n - 1) ** 2 for n in (height, width))
        return across <= 1 - down[:, None]

    def apply(self, images: np.ndarray) -> np.ndarray:
        """Obfuscates uint8 images of shape (..., H, W, C)."""
        hidden = np.array(images)
        shape = images.shape[-3:-1]
        mask = self.mask(*shape) if self.ellipse else True
        for *image, channel in np.ndindex(*images.shape[:-3], images.shape[-1]):
            where = (*image, ..., channel)
            plane = images[where].astype(np.float64)
            if images.ndim > 3 and max(shape) <= _MATRICES_UP_TO:
                down, across = _crop_matrices(self, *shape)
                plane = down @ plane @ across
            else:
                self._filter_in_place(plane)
            np.copyto(hidden[where], to_levels(plane), "unsafe", mask)
        return hidden

    def _filter_in_place(self, plane: np.ndarray) -> None:
        for along, lines in (self.across, plane), (self.down, plane.T):
            for start in range(0, len(lines), _STRIP):
                lines[start : start + _STRIP] = along(lines[start : start + _STRIP])


@functools.lru_cache(maxsize=1)
def _crop_matrices(obfuscation: Obfuscation, height: int, width: int) -> tuple[np.ndarray, ...]:
    down, across = obfuscation.matrices(height, width)
    return np.ascontiguousarray(down), np.ascontiguousarray(across.T)


def to_levels(values: np.ndarray) -> np.ndarray:
    """Rounds in place. Means often end in exactly .5, and float error must not decide those."""
    return np.rint(values.round(9, out=values), out=values)


def _pair(text: str) -> tuple[float, float] | None:
    """`3x5` across and down, or `3` for both."""
    across, separator, down = text.partition("x")
    try:
        pair = float(across), float(down if separator else across)
    except ValueError:
        return None
    return pair if all(map(math.isfinite, pair)) else None


def _pair_text(across: float, down: float) -> str:
    return f"{across:.10g}" + (f"x{down:.10g}" if down != across else "")
