"""A rectangle in an upright picture."""

import math
from typing import NamedTuple

import numpy as np

from facerecon_tf.errors import FaceReconError, UsageError


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> Box:
        try:
            x, y, width, height = map(int, text.split(","))
        except ValueError:
            width = height = 0
        if width < 1 or height < 1:
            raise UsageError(f"--box {text} must be X,Y,W,H in whole pixels, such as 69,69,112,112")
        return cls(x, y, width, height)

    @classmethod
    def around(cls, image: np.ndarray) -> Box:
        return cls(0, 0, image.shape[1], image.shape[0])

    def within(self, image: np.ndarray) -> Box:
        """The part of this box that lies in the picture, since a border may cut a face."""
        height, width = image.shape[:2]
        left, top = max(self.x, 0), max(self.y, 0)
        right, bottom = min(self.x + self.width, width), min(self.y + self.height, height)
        if right <= left or bottom <= top:
            raise FaceReconError(f"--box lies outside the picture, which is {width}x{height}")
        return Box(left, top, right - left, bottom - top)

    def grown(self, margin: int) -> Box:
        x, y, width, height = self
        return Box(x - margin, y - margin, width + 2 * margin, height + 2 * margin)

    def scaled(self, across: float, down: float) -> Box:
        x, y, width, height = self
        sides = max(round(width * across), 1), max(round(height * down), 1)
        return Box(round(x * across), round(y * down), *sides)

    def shifted(self, x: int, y: int) -> Box:
        return self._replace(x=self.x + x, y=self.y + y)

    def middle(self) -> Box:
        """The part that lies well inside this box's ellipse."""
        x, y = self.width // 5, self.height // 5
        return Box(self.x + x, self.y + y, self.width - 2 * x, self.height - 2 * y)

    def sides_on_the_border(self, image: np.ndarray) -> list[bool]:
        """Left, top, right and bottom."""
        height, width = image.shape[:2]
        right, bottom = self.x + self.width, self.y + self.height
        return [self.x <= 0, self.y <= 0, right >= width, bottom >= height]

    def overlap(self, other: Box) -> int:
        """In pixels."""
        pairs = zip(self.pixels, other.pixels, strict=True)
        return math.prod(max(min(a.stop, b.stop) - max(a.start, b.start), 0) for a, b in pairs)

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def pixels(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)
