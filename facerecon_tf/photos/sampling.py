"""Working out where a mosaic took each block's colour from.

A block's mean, its middle and its corner give the same kind of picture, but a shifted one. The
pixels just outside the mosaic show which: they and the blocks are modelled as one Gaussian field.
"""

import dataclasses

import numpy as np
from scipy import linalg

from facerecon_tf.filters import OPENCV_OFFSET, Filter
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box

# How much likelier than the others each must be, in log-likelihood. Most tools take the mean.
_IF_ANY_TOOL = {"mean": 0, "triangle": 1, "centre": 16, "corner": 24}
_IF_OPENCV = {"mean": 0, "opencv": 14, "corner": 24}
_IF_OTHER_RESIZE = {"mean": 0, "triangle": -3, "centre": 12}
_IF_NO_RESIZE = {"mean": 0, "corner": 30}
_IF_DEFACE = {"mean": 0, "corner": 10}
_DEFACE_BLOCK = 20
_EVEN_WITHIN = 0.1  # blocks
_MAX_BLOCKS = 500
_MAX_OUTSIDE = 60  # pixels along each side
_MAX_POINTS = 300  # along each axis
_SCALES = np.array([0.08, 0.25, 0.7, 2, 6])  # of the field's variation, in blocks
_NOISE = 0.001
_CONTRASTS = np.geomspace(0.01, 3000, 120)[:, None]  # variances


def fit_sampling(grey: np.ndarray, box: Box, mosaic: Obfuscation) -> Obfuscation:
    down = _Lines(mosaic.down, box.pixels[0], grey.shape[0])
    across = _Lines(mosaic.across, box.pixels[1], grey.shape[1])
    rows, columns = _observations(down, across)
    values = grey[down.read_at[rows], across.read_at[columns]].astype(float)
    values -= values.mean()

    def score(sample: str) -> float:
        """Each scale's variance is in proportion to it."""
        covariance = _NOISE * np.eye(len(values))
        pairs = zip(_SCALES, down.covariances(sample), across.covariances(sample), strict=True)
        for scale, by_rows, by_columns in pairs:
            covariance += scale * by_rows[rows][:, rows] * by_columns[columns][:, columns]
        root = linalg.cholesky(covariance, lower=True)
        surprises = linalg.solve_triangular(root, values, lower=True) ** 2
        # Student's t, or a few edges on a plain backdrop would decide alone.
        costs = np.log(_CONTRASTS) / 2 + 1.5 * np.log1p(surprises / (2 * _CONTRASTS))
        return -costs.sum(axis=1).min() - np.log(root.diagonal()).sum()

    handicaps = _handicaps(box, mosaic, grey)
    return mosaic.sampled(max(handicaps, key=lambda sample: score(sample) - handicaps[sample]))


def _handicaps(box: Box, mosaic: Obfuscation, grey: np.ndarray) -> dict[str, int]:
    """A resize divides its region evenly, and OpenCV's grid lies half a pixel on."""
    axes = (mosaic.across, box.width), (mosaic.down, box.height)
    if all(x.size == round(x.size) for x, _ in axes):
        counts = np.array([(end * side - x.offset) / x.size for end in (0, 1) for x, side in axes])
        is_on_a_line = np.abs(counts - counts.round()) <= _EVEN_WITHIN
        is_even = np.all(is_on_a_line | box.sides_on_the_border(grey))
        if mosaic.across.size == mosaic.down.size == _DEFACE_BLOCK and not is_even:
            return _IF_DEFACE
        return _IF_ANY_TOOL if is_even else _IF_NO_RESIZE
    return _IF_OPENCV if any(x.offset == OPENCV_OFFSET for x, _ in axes) else _IF_OTHER_RESIZE


class _Lines:
    """What is observed along one axis: each block, some pixels along it, and one past each end."""

    def __init__(self, mosaic: Filter, part: slice, side: int) -> None:
        self._mosaic, self._start, self._length = mosaic, part.start, part.stop - part.start
        starts = mosaic.block_starts(self._length)
        widths = np.diff(starts, append=self._length)
        # A sliver at the side may be an error in the outline.
        is_whole = widths >= widths.max() / 2
        self._starts, middles = starts[is_whole], (starts + widths // 2)[is_whole]
        # A block's first pixel is where a corner sample shows best.
        along = np.union1d(self._starts, middles)
        along = along[:: -(-len(along) // _MAX_OUTSIDE)]
        ends = [x for x in (-1, self._length) if 0 <= part.start + x < side]
        self._pixels = np.concatenate([along, ends]).astype(int)
        self.read_at = part.start + np.concatenate([middles, self._pixels])
        self.blocks, self.along, self.ends = np.split(
            np.arange(len(self.read_at)), np.cumsum([len(middles), len(along)])
        )

    def covariances(self, sample: str) -> list[np.ndarray]:
        """Between all of those, for each scale."""
        stride = -(-self._length // _MAX_POINTS)
        knots = np.arange(-1, self._length + stride, stride)
        pixels = np.arange(-1, self._length + 1)
        hats = np.maximum(1 - np.abs(pixels - knots[:, None]) / stride, 0)
        blocks = dataclasses.replace(self._mosaic, sample=sample)(hats[:, 1:-1])[:, self._starts]
        weights = np.hstack([blocks, hats[:, self._pixels + 1]])
        distances = (knots - knots[:, None]) / self._mosaic.size
        return [weights.T @ np.exp(-0.5 * (distances / x) ** 2) @ weights for x in _SCALES]


def _observations(down: _Lines, across: _Lines) -> tuple[np.ndarray, np.ndarray]:
    """The blocks nearest to the outline, and the pixels around it, as a row and a column each."""

    def crossed(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.reshape(np.meshgrid(rows, columns), (2, -1))

    blocks = crossed(down.blocks, across.blocks)
    last = np.array([[down.blocks[-1]], [across.blocks[-1]]])
    depth = np.minimum(blocks, last - blocks).min(axis=0)
    blocks = blocks[:, np.argsort(depth, kind="stable")[:_MAX_BLOCKS]]
    outside = crossed(down.ends, across.along), crossed(down.along, across.ends)
    rows, columns = np.hstack([blocks, *outside])
    return rows, columns
