"""What faces look like to a linear model: a mean, and a power spectrum per colour axis."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import fft

from facerecon_tf import locations
from facerecon_tf.archives import damaged, read_archive, write_archive
from facerecon_tf.arrays import Array, functions_for
from facerecon_tf.images import FACE_SHAPE, FACE_SIZE
from facerecon_tf.picture_cache import Pictures, in_chunks, mean_picture

_TAIL_EXPONENT = 3  # of the power's fall with frequency, past the finest detail of a 112 px face


@dataclass(frozen=True)
class FacePrior:
    """`mean` and `power` are (3, H, W): orthonormal DCT coefficients along each colour axis."""

    colour_axes: np.ndarray  # (3, 3), orthonormal; RGB times this is decorrelated
    mean: np.ndarray
    power: np.ndarray

    @classmethod
    def fit(cls, crops: Pictures) -> FacePrior:
        """From uint8 (N, 112, 112, 3) faces, a few at a time."""
        mean = fft.dctn(mean_picture(crops), axes=(0, 1), norm="ortho")
        covariance = np.zeros((*FACE_SHAPE, 3))
        for chunk in in_chunks(crops):
            faces = chunk.astype(np.float32)
            deviations = fft.dctn(faces, axes=(1, 2), norm="ortho") - mean.astype(np.float32)
            deviations = deviations.transpose(1, 2, 0, 3)
            covariance += deviations.swapaxes(2, 3) @ deviations / len(crops)
        axes = np.linalg.eigh(covariance.sum(axis=(0, 1)))[1][:, ::-1]
        power = np.einsum("uvab,ac,bc->cuv", covariance, axes, axes)
        return cls(axes, np.moveaxis(mean @ axes, -1, 0), power)

    @classmethod
    def load(cls, path: Path) -> FacePrior:
        try:
            return cls(**{name: x.astype(float) for name, x in read_archive(path)[1].items()})
        except TypeError as error:
            raise damaged(path) from error

    @classmethod
    @functools.cache
    def shipped(cls) -> FacePrior:
        return cls.load(locations.shipped_weights("linear"))

    def save(self, path: Path) -> None:
        arrays = {name: array.astype(np.float32) for name, array in vars(self).items()}
        write_archive(path, {"model": "linear"}, arrays)

    def faceless(self) -> FacePrior:
        """With one flat colour for its mean, since a face may lie anywhere in a real region."""
        mean = np.zeros_like(self.mean)
        mean[:, 0, 0] = self.mean[:, 0, 0]
        return FacePrior(self.colour_axes, mean, self.power)

    def grey(self) -> FacePrior:
        """Of the first colour axis alone."""
        return FacePrior(self.colour_axes[:, :1], self.mean[:1], self.power[:1])

    def to_planes(self, pixels: Array) -> Array:
        """From RGB (N, H, W, 3) to float32 (N, 3, H, W) along the colour axes."""
        xp, (count, height, width, _) = functions_for(pixels), pixels.shape
        colours = xp.swapaxes(xp.astype(xp.reshape(pixels, (count, -1, 3)), "float32"), 1, 2)
        planes = self.colour_axes.T.astype(np.float32) @ colours
        return xp.reshape(planes, (count, -1, height, width))

    def to_colours(self, planes: Array) -> Array:
        xp, (count, _, height, width) = functions_for(planes), planes.shape
        along_axes = xp.swapaxes(xp.reshape(planes, (count, 3, -1)), 1, 2)
        colours = along_axes @ self.colour_axes.T.astype(np.float32)
        return xp.reshape(colours, (count, height, width, 3))

    def to_pixels(self, planes: np.ndarray) -> np.ndarray:
        colours = self.to_colours(planes)
        return colours.clip(0, 255, out=colours).round(out=colours).astype(np.uint8)

    def at_size(self, height: int, width: int) -> FacePrior:
        """The prior of the same faces drawn with other numbers of pixels."""
        gain = np.sqrt(height * width) / FACE_SIZE
        mean = np.zeros((len(self.mean), height, width))
        mean[:, :FACE_SIZE, :FACE_SIZE] = self.mean[:, :height, :width]
        rows, columns = np.ogrid[:height, :width]
        past_finest = np.maximum(np.maximum(rows, columns) / (FACE_SIZE - 1), 1)
        known = self.power[:, (rows / past_finest).astype(int), (columns / past_finest).astype(int)]
        power = known / past_finest**_TAIL_EXPONENT
        return FacePrior(self.colour_axes, mean * gain, power * gain**2)
