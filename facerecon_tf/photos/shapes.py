"""The outline of a region: a rectangle, or the ellipse in one."""

from dataclasses import dataclass

import numpy as np

from facerecon_tf.photos.box import Box


@dataclass(frozen=True)
class Shape:
    """`sides` are left, top, right and bottom. Pixel (x, y) reaches to (x + 1, y + 1)."""

    sides: tuple[float, ...]
    ellipse: bool = False

    @classmethod
    def of(cls, box: Box, ellipse: bool = False) -> Shape:
        return cls((box.x, box.y, box.x + box.width, box.y + box.height), ellipse)

    @property
    def box(self) -> Box:
        left, top, right, bottom = (int(np.floor(side + 0.5)) for side in self.sides)
        return Box(left, top, right - left, bottom - top)

    def moved(self, side: int, distance: float) -> Shape:
        sides = list(self.sides)
        sides[side] += distance
        has_room = sides[2] - sides[0] >= 2 and sides[3] - sides[1] >= 2
        return Shape(tuple(sides), self.ellipse) if has_room else self

    def shifted(self, x: int, y: int) -> Shape:
        left, top, right, bottom = self.sides
        return Shape((left + x, top + y, right + x, bottom + y), self.ellipse)

    def between(self, axis: int, start: float, stop: float) -> Shape:
        """With other left and right sides for axis 0, or top and bottom for 1."""
        sides = list(self.sides)
        sides[axis], sides[axis + 2] = start, stop
        return Shape(tuple(sides), self.ellipse)

    def is_close_to(self, other: Shape) -> bool:
        pairs = zip(self.sides, other.sides, strict=True)
        return self.ellipse == other.ellipse and all(abs(a - b) <= 2 for a, b in pairs)

    def runs(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first column inside the shape in each row, and the first past it."""
        left, top, right, bottom = self.sides
        height = np.abs(2 * rows + 1 - top - bottom) / (bottom - top)
        share = np.sqrt(np.maximum(1 - height**2, 0)) if self.ellipse else height < 1
        middle, half = (left + right) / 2 - 0.5, share * (right - left) / 2
        return np.ceil(middle - half).astype(int), np.ceil(middle + half).astype(int)

    def mask(self, box: Box) -> np.ndarray:
        """Which of a box's pixels lie inside."""
        starts, stops = self.runs(box.y + np.arange(box.height))
        columns = box.x + np.arange(box.width)
        return (columns >= starts[:, None]) & (columns < stops[:, None])
