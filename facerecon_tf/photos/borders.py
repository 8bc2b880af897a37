"""How well the estimate of a blurred rectangle meets the sharp pixels around it.

Too wide a blur, undone, leaves the outermost lines with more detail than their neighbours have,
and too narrow a one with less. The region alone cannot tell that from a photo with more or less.
"""

import numpy as np
from scipy import fft

from facerecon_tf.networks.span import Span
from facerecon_tf.networks.wiener import Axis
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.sides import stepped_sides

_ONE_PIXEL_ON = 0.0005  # the share of a line's variance that the next line does not have
_LEAST_MISFIT = 0.003  # or a border of one colour would outweigh all else


class Borders:
    def __init__(self, grey: np.ndarray, box: Box, sizes: list[int], level: float) -> None:
        """`sizes` are the region's bins down and across, and `level` is taken from each pixel."""
        self._lines = []
        stepped = stepped_sides(box, grey)  # with no step, the next line may be blurred too
        for axis, image in enumerate((grey, grey.T)):
            part, along, size = box.pixels[axis], box.pixels[1 - axis], sizes[1 - axis]
            beyond, steps = {0: part.start - 1, -1: part.stop}, stepped[1 - axis :: 2]
            ends = [end for end, is_stepped in zip(beyond, steps, strict=True) if is_stepped]
            if ends:
                lines = image[[beyond[end] for end in ends], along]
                lines = Span(lines.shape[1], size).binned(lines) - level
                # Finer frequencies are unobserved under every blur.
                cosines = fft.dct(np.eye(size, dtype=np.float32), axis=0, norm="ortho")[: size // 2]
                self._lines.append((axis, ends, cosines, lines @ cosines.T))

    def likelihood(
        self, axes: tuple[Axis, Axis], estimate: np.ndarray, doubt: np.ndarray, prior: np.ndarray
    ) -> float:
        """From each coefficient's estimate, its variance, and its variance before the estimate.

        Each side's contrast is fitted, since one may cross hair and another a wall.
        """
        total, doubt = 0.0, doubt + _ONE_PIXEL_ON * prior
        for axis, ends, cosines, spectra in self._lines:
            outermost, spread = axes[axis].basis[ends], (cosines @ axes[1 - axis].basis).T
            means, variances = (x.T if axis else x for x in (estimate, doubt))
            errors = spectra - outermost @ means @ spread
            expected = outermost**2 @ variances @ spread**2 + 1e-6
            misfit = np.mean(errors**2 / expected, axis=1, keepdims=True) + _LEAST_MISFIT
            total -= 0.5 * float(np.log(misfit * expected).sum())
        return total
