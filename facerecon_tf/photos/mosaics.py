"""Finding pixelated regions: straight, clean steps that lie on an even grid, and flat between."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facerecon_tf.filters import OPENCV_OFFSET, Filter
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.extents import extent, steps_along, steps_and_ripples
from facerecon_tf.photos.grids import Grid, fit_grid
from facerecon_tf.photos.shapes import Shape

_MIN_STEP = 4  # levels
_MIN_STEP_PIXELS = 24  # of each direction, in a mesh
_MAX_MESHES = 60
_MIN_BLOCKS = 3  # along each side
_MIN_STEPPED_SHARE = 0.2  # of the grid's lines
_RIPPLED_UP_TO = 48  # pixels; JPEG's ripples stay near the steps, so a larger block has fewer
_MIN_STEP_OVER_RIPPLE = 3
_FIRST_LOOK = 0.55  # of those three, before the costly search for the outline


@dataclass(frozen=True)
class Mosaic:
    evidence: float
    shape: Shape
    across: Grid
    down: Grid

    def obfuscation(self, box: Box, ellipse: bool) -> Obfuscation:
        """This grid as seen from `box`, with each block's mean for its colour."""
        across, down = self.across.filter_from(box.x), self.down.filter_from(box.y)
        return Obfuscation(_like(down, across, box.width), _like(across, down, box.height), ellipse)


def _like(other: Filter, along: Filter, length: int) -> Filter:
    """Whole blocks may have the same lines as a resize's. If the other axis is one, so is this."""
    if other.size == round(other.size) or along.size != round(along.size):
        return along
    offset = OPENCV_OFFSET if other.offset == OPENCV_OFFSET else 0
    even = Filter("pixelate", round(length / max(round(length / along.size), 1), 6), offset)
    return even if np.array_equal(even.block_starts(length), along.block_starts(length)) else along


def find_mosaics(grey: np.ndarray) -> list[Mosaic]:
    """Candidates, which may overlap."""
    found: list[Mosaic] = []
    for box in _meshes(grey):
        is_known = any(mosaic.shape.box.overlap(box) > 0.9 * box.area for mosaic in found)
        # A mesh may take in the scene's own edges, which its middle is freer of.
        if not is_known and (mosaic := mosaic_at(grey, box) or mosaic_at(grey, box.middle())):
            found.append(mosaic)
    return found


def mosaic_at(grey: np.ndarray, box: Box) -> Mosaic | None:
    """The mosaic that has most of its steps in `box`, though it may reach further."""
    shape = Shape.of(box)
    for _ in range(3):  # the whole mosaic gives a finer grid than its mesh did
        box = shape.box.within(grey)
        if not (grids := _grids(grey, box)):
            return None
        across, down = grids
        if not _is_mosaic(grey, Shape.of(box.middle()), across, down, _FIRST_LOOK):
            return None
        margin = max(box.width, box.height) // 3 + int(2 * max(across.size, down.size))
        around = box.grown(margin).within(grey)
        evidence, shape = extent(grey, around, box, across, down)
        if not shape.ellipse:
            sides = zip(shape.sides, (across, down) * 2, strict=True)
            shape = Shape(tuple(grid.snapped(side) for side, grid in sides))
        if not _is_mosaic(grey, shape, across, down):
            return None
        if shape.box == box:
            break
    across, down = _grids(grey, shape.box.within(grey)) or (across, down)
    return Mosaic(evidence, shape, across, down)


def _grids(grey: np.ndarray, box: Box) -> tuple[Grid, Grid] | None:
    def along(axis: int, start: int) -> Grid | None:
        steps = _clean_steps(grey[box.pixels], axis)
        return fit_grid(np.sqrt(steps, dtype=np.float32).sum(axis=1 - axis), start)

    return (across, down) if (across := along(1, box.x)) and (down := along(0, box.y)) else None


def _clean_steps(grey: np.ndarray, axis: int) -> np.ndarray:
    """The size of each step that is at most two pixels wide, and the same three pixels along."""

    def across(*taps: int) -> np.ndarray:
        return np.array(taps, np.uint8).reshape((1, -1) if axis else (-1, 1))

    steps = steps_along(grey, axis)
    least = cv2.erode(steps, across(1, 1, 1).T)
    beside = cv2.max(cv2.erode(steps, across(1, 0, 1)), cv2.dilate(steps, across(1, 0, 0, 0, 1)))
    ripple = cv2.max(beside, steps_along(grey, 1 - axis))
    clean = cv2.compare(least, cv2.convertScaleAbs(ripple, None, 2.5, _MIN_STEP - 1), cv2.CMP_GT)
    return cv2.bitwise_and(least, clean)


def _meshes(grey: np.ndarray) -> Iterator[Box]:
    """The bounds of each connected set of steps that runs both ways, the densest first."""
    cell = 4
    size = -(-grey.shape[1] // cell), -(-grey.shape[0] // cell)
    counts = []
    for axis in 0, 1:
        stepped = cv2.compare(_clean_steps(grey, axis), np.array(0.0), cv2.CMP_GT)
        whole = np.pad(stepped, [(0, -side % cell) for side in grey.shape])
        counts.append(cv2.resize(whole, size, interpolation=cv2.INTER_AREA) / 255 * cell**2)
    lines = np.maximum(*counts) > 1.5
    _, labels, bounds, _ = cv2.connectedComponentsWithStats(
        cv2.dilate(lines.view(np.uint8), np.ones((2, 2)))
    )
    meshes = labels[lines].astype(np.intp)
    totals = np.minimum(*(np.bincount(meshes, x[lines], len(bounds)) for x in counts))
    for label in np.argsort(-totals)[:_MAX_MESHES]:
        if totals[label] >= _MIN_STEP_PIXELS:
            yield Box(*(cell * bounds[label, :4]).tolist()).grown(2).within(grey)


def _is_mosaic(grey: np.ndarray, shape: Shape, across: Grid, down: Grid, bar: float = 1) -> bool:
    if not shape.box.overlap(Box.around(grey)):
        return False
    box = shape.box.within(grey)
    if min(box.width / across.size, box.height / down.size) < bar * (_MIN_BLOCKS - 0.5):
        return False
    inside = shape.mask(box)
    least_share = bar * _MIN_STEPPED_SHARE / (2 if across.is_soft else 1)  # its steps are split
    for differences, on_grid in steps_and_ripples(grey, box, across, down):
        steps, ripples = differences[inside & on_grid], differences[inside & ~on_grid]
        if not (steps.size and ripples.size) or np.mean(steps > _MIN_STEP) < least_share:
            return False
        thinning = max(1, min(across.size, down.size) / _RIPPLED_UP_TO)
        if steps.mean() < bar * _MIN_STEP_OVER_RIPPLE * ripples.mean() * thinning:
            return False
    return True
