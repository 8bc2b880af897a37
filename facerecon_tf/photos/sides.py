"""Placing a blurred rectangle's sides.

The clearest outline is not always the true one: a faint seam may have a wall's edge beyond it,
and on a plain backdrop none shows. A blur has no step inside it, so its side is the first step.
"""

import cv2
import numpy as np

from facerecon_tf.photos.box import Box
from facerecon_tf.photos.seams import Seams
from facerecon_tf.photos.shapes import Shape

_FLAT_SLOPE = 0.04  # of the region's steepest
_LEAST_KEPT = 0.6
_JPEG_BLOCK = 8
_LEAD_IN = 2 * _JPEG_BLOCK + 1  # lines that show how much the inside bends, block edges included
_STEP_FROM = 1.6  # times the most that any line further in bends
_LEAST_BEND = 0.05  # levels
WEAK_BELOW, _STRONG_FROM = 0.015, 0.045  # standard deviations, as shares of the longer side
_CUT_FROM = 2.2  # times what the picture changes by over the blur's reach, on both sides together
_LEAST_CHANGE = 3  # levels


def with_sides_placed(shape: Shape, grey: np.ndarray, seams: Seams) -> Shape:
    unseen = [side for side, is_shown in enumerate(seams.shown(shape)) if not is_shown]
    for side in unseen:
        shape = shape.moved(side, _to_fade(shape.box.within(grey), side, grey, seams, 1))
    stepped = set()
    for margin in 0.25, 0:  # until the other sides are placed, a side's ends may lie outside
        for side in range(4):
            distance = _to_first_step(shape.box.within(grey), side, grey, margin)
            # A step further out is the scene's: the seam's own is faint, or was resized.
            if distance is not None and (distance if side >= 2 else -distance) <= 2:
                shape = shape.moved(side, distance)
                stepped.add(side)
    for side in set(unseen) - stepped:
        shape = shape.moved(side, _to_fade(shape.box.within(grey), side, grey, seams, _LEAST_KEPT))
    return shape


def on_nearby_steps(box: Box, grey: np.ndarray) -> Box:
    """For a box that was placed by eye."""
    shape = Shape.of(box)
    for side in [0, 1, 2, 3] * 2:
        distance = _to_first_step(shape.box, side, grey, 0.1)
        if distance and abs(distance) < _JPEG_BLOCK:
            shape = shape.moved(side, distance)
    return shape.box


def stepped_sides(box: Box, grey: np.ndarray) -> list[bool]:
    """Left, top, right and bottom."""
    return [_to_first_step(box.within(grey), side, grey, 0) == 0 for side in range(4)]


def outlines_a_blur(shape: Shape, grey: np.ndarray, spread: float) -> bool:
    """Rather than a part of the scene that is as soft as `spread`, with straight edges around it.

    The weaker a blur, the more its sides must say. One on the photo's border counts as a step.
    """
    box = shape.box
    share = spread / max(box.within(grey)[2:])
    if shape.ellipse or share >= _STRONG_FROM:
        return True
    is_weak = share < WEAK_BELOW
    cuts = np.array([_is_a_cut(box.within(grey), side, grey, spread) for side in range(4)])
    if not (is_weak or cuts.any()):
        return True
    steps = np.logical_or(stepped_sides(box, grey), box.sides_on_the_border(grey))
    # A wide box passes for a narrow Gaussian at first sight, and then its seams pass for cuts.
    return bool((steps & ~cuts).sum() >= 3 or (steps.all() and not is_weak))


def _is_a_cut(box: Box, side: int, grey: np.ndarray, spread: float) -> bool:
    """A scene goes on across a blur's seam, and not across the edge of a collage's picture."""
    band, length, _ = _towards(side, box, grey)
    if not len(band) or band.shape[1] < length + 3:
        return False
    reach = int(2 * spread) + 2
    lines = length + np.array([-2 - reach, -2, 1, 1 + reach])
    smooth = cv2.blur(band[:, lines.clip(0, band.shape[1] - 1)].astype(np.float32), (1, reach))
    inside, across, outside = np.abs(np.diff(smooth)).T
    return bool(np.median(across) > _CUT_FROM * (inside.mean() + outside.mean() + _LEAST_CHANGE))


def _towards(side: int, box: Box, image: np.ndarray) -> tuple[np.ndarray, int, int]:
    """The box's lines from its far side on, past `side`; its length; and the sign of outwards."""
    rows, columns = box.pixels
    if side % 2:
        rows, columns, image = columns, rows, image.T
    sign, length = (1 if side >= 2 else -1), columns.stop - columns.start
    start = columns.start if sign > 0 else columns.stop - 1
    return image[rows.start + 2 : rows.stop - 2, start::sign], length, sign


def _to_fade(box: Box, side: int, grey: np.ndarray, seams: Seams, kept: float) -> int:
    """To where the picture stops varying or being smooth, past the `kept` share of the box."""
    band, length, sign = _towards(side, box, grey)
    band, bends = band[:, : 2 * length], _towards(side, box, seams.curvature)[0][:, : 2 * length]
    step = max(length // 20, 2)
    slope = np.abs(band[:, step:].astype(np.int16) - band[:, :-step]).mean(axis=0)
    usual = np.quantile(bends[:, 2 : length - 2], 0.99) + 3
    ends = (bends > usual).mean(axis=0) > 0.02
    ends[step:] |= slope < _FLAT_SLOPE * slope.max()
    start = int(kept * length)
    return sign * (start + int(np.argmax(np.append(ends[start:], True))) - length)


def _to_first_step(box: Box, side: int, grey: np.ndarray, margin: float) -> int | None:
    """From the middle outwards, and leaving out a share of the side at each end."""
    band, length, sign = _towards(side, box, grey)
    start, skipped = max(length // 2 - _LEAD_IN // 2, 1), int(margin * len(band))
    band = band[skipped : len(band) - skipped, start : length + _JPEG_BLOCK]
    if not len(band) or length - start < _LEAD_IN + 2:
        return None
    band = np.hstack([band, band[:, -1:]], dtype=np.float32)  # a step may be the photo's last line
    bends = cv2.blur(np.diff(band, 2), (1, 5))
    # A step bends one way and then the other. A box blur's kink bends once.
    steps = np.sqrt(np.maximum(-np.mean(bends[:, :-1] * bends[:, 1:], axis=0), 0))
    inside = np.maximum.accumulate(np.sqrt(np.mean(bends**2, axis=0))) + _LEAST_BEND
    ratios = steps[_LEAD_IN:] / inside[_LEAD_IN - 1 : -2]
    if not (ratios > _STEP_FROM).any():
        return None
    first = int(np.argmax(ratios > _STEP_FROM))
    first += int(ratios[first : first + _JPEG_BLOCK].argmax())  # past the step's own ringing
    return sign * (start + _LEAD_IN + first + 2 - length)
