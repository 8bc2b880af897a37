"""Finding pixelated regions: straight, clean steps that lie on an even grid, and flat between."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.grids import Grid, fit_grid
from facerecon_tf.photos.shapes import Shape

_MIN_STEP = 4  # levels
_MIN_STEP_PIXELS = 24  # of each direction, in a mesh
_MAX_MESHES = 60
_MIN_BLOCKS = 3  # along each side
_MIN_STEPPED_SHARE = 0.2  # of the grid's lines
_MIN_STEP_OVER_RIPPLE = 3
_FIRST_LOOK = 0.55  # of those three, before the costly search for the outline
_ELLIPSE_MARGIN = 1.1


@dataclass(frozen=True)
class Mosaic:
    evidence: float
    shape: Shape
    across: Grid
    down: Grid

    def obfuscation(self, box: Box, ellipse: bool) -> Obfuscation:
        """This grid as seen from `box`, with each block's mean for its colour."""
        return Obfuscation(self.across.filter_from(box.x), self.down.filter_from(box.y), ellipse)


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
        evidence, shape = _extent(grey, around, box, across, down)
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


def _differences(image: np.ndarray, axis: int) -> np.ndarray:
    """How far each pixel is from the one before it."""
    before = cv2.copyMakeBorder(image, 1 - axis, 0, axis, 0, cv2.BORDER_REPLICATE)
    return cv2.absdiff(image, before[: image.shape[0], : image.shape[1]])


def _clean_steps(grey: np.ndarray, axis: int) -> np.ndarray:
    """The size of each step that is at most two pixels wide, and the same three pixels along."""

    def across(*taps: int) -> np.ndarray:
        return np.array(taps, np.uint8).reshape((1, -1) if axis else (-1, 1))

    steps = _differences(grey, axis)
    least = cv2.erode(steps, across(1, 1, 1).T)
    beside = cv2.max(cv2.erode(steps, across(1, 0, 1)), cv2.dilate(steps, across(1, 0, 0, 0, 1)))
    ripple = cv2.max(beside, _differences(grey, 1 - axis))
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
    totals = np.minimum(*(np.bincount(labels[lines], x[lines], len(bounds)) for x in counts))
    for label in np.argsort(-totals)[:_MAX_MESHES]:
        if totals[label] >= _MIN_STEP_PIXELS:
            yield Box(*(cell * bounds[label, :4]).tolist()).grown(2).within(grey)


def _steps_and_ripples(
    grey: np.ndarray, box: Box, across: Grid, down: Grid
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each direction, the differences in `box`, and which of them lie on the grid."""
    for axis, lines in enumerate([down.lines(box.y, box.height), across.lines(box.x, box.width)]):
        differences = _differences(grey[box.pixels], axis)
        yield differences, np.broadcast_to(np.expand_dims(lines, 1 - axis), differences.shape)


def _is_mosaic(grey: np.ndarray, shape: Shape, across: Grid, down: Grid, bar: float = 1) -> bool:
    if not shape.box.overlap(Box.around(grey)):
        return False
    box = shape.box.within(grey)
    if min(box.width / across.size, box.height / down.size) < bar * (_MIN_BLOCKS - 0.5):
        return False
    inside = shape.mask(box)
    for differences, on_grid in _steps_and_ripples(grey, box, across, down):
        steps, ripples = differences[inside & on_grid], differences[inside & ~on_grid]
        if (
            not (steps.size and ripples.size)
            or np.mean(steps > _MIN_STEP) < bar * _MIN_STEPPED_SHARE
        ):
            return False
        if steps.mean() < bar * _MIN_STEP_OVER_RIPPLE * ripples.mean():
            return False
    return True


def _extent(
    grey: np.ndarray, around: Box, core: Box, across: Grid, down: Grid
) -> tuple[float, Shape]:
    """The outline that holds most steps on the grid, and least change anywhere else."""
    inner = np.concatenate(
        [x[~on_grid] for x, on_grid in _steps_and_ripples(grey, core.middle(), across, down)]
    )
    ripple = float(np.quantile(inner, 0.95)) if inner.size else 0
    levels = np.arange(256)
    # Off the grid a block has many more pixels than on it, so each of those counts for less.
    on_line = np.log1p(np.maximum(levels - ripple, 0).clip(0, 30)).astype(np.float32)
    off_line = -np.minimum(1, 8 / across.size) * on_line * (1 if ripple else 2) - 0.01 / across.size
    merit, seams = np.empty((2, around.height, around.width), np.float32), []
    for axis, (differences, on_grid) in enumerate(_steps_and_ripples(grey, around, across, down)):
        seams.append(cv2.LUT(differences, on_line))
        merit[axis] = np.where(on_grid, seams[-1], cv2.LUT(differences, off_line))
    sums = np.zeros((around.height, around.width + 1), np.float32)
    np.cumsum(merit[0] + merit[1], axis=1, out=sums[:, 1:])
    rows = np.arange(around.height)

    @functools.cache
    def total(shape: Shape) -> float:
        starts, stops = (
            np.clip(x - around.x, 0, around.width) for x in shape.runs(rows + around.y)
        )
        return float((sums[rows, stops] - sums[rows, starts]).sum())

    rectangle = _best_rectangle(merit, seams, around, core)
    ellipse = Shape(rectangle.sides, ellipse=True)
    for step in np.repeat(2 ** np.arange(int(np.log2(max(core[2:]) / 8 + 1)), -2, -1.0), 3):
        for side in range(4):
            ellipse = max(ellipse, ellipse.moved(side, step), ellipse.moved(side, -step), key=total)
    best = ellipse if total(ellipse) > _ELLIPSE_MARGIN * total(rectangle) else rectangle
    return total(best), best


def _best_rectangle(merit: np.ndarray, seams: list[np.ndarray], around: Box, core: Box) -> Shape:
    """Its sides count as steps too, on the grid or not. `seams` are those down and across."""

    def best_run(values: np.ndarray, own: np.ndarray, seam: np.ndarray) -> slice:
        sums, seam = np.append(0, values.cumsum(dtype=float)), np.append(seam, 0)
        on_grid, rise = np.append(own > 0, False), np.diff(seam)
        from_start = np.where(on_grid[:-1], 0, -rise - own) - sums[:-1]
        to_stop = np.where(on_grid[1:], seam[1:], rise) + sums[1:]
        stop = 1 + int(np.argmax(to_stop + np.maximum.accumulate(from_start)))
        return slice(int(np.argmax(from_start[:stop])), stop)

    rows = slice(core.y - around.y, core.y - around.y + core.height)
    both = merit[0] + merit[1]
    for _ in range(3):
        columns = best_run(*(x[rows].sum(axis=0) for x in (both, merit[1], seams[1])))
        rows = best_run(*(x[:, columns].sum(axis=1) for x in (both, merit[0], seams[0])))
    x, y = around.x, around.y
    return Shape((x + columns.start, y + rows.start, x + columns.stop, y + rows.stop))
