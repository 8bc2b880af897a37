"""A rectangle in an upright picture."""

from typing import NamedTuple

import numpy as np

from facerecon_tf.errors import FaceReconError, UsageError


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "Box":
        try:
            x, y, width, height = map(int, text.split(","))
        except ValueError:
            width = height = 0
        if width < 1 or height < 1:
            raise UsageError(f"--box {text} must be X,Y,W,H in whole pixels, such as 69,69,112,112")
        return cls(x, y, width, height)

    @classmethod
    def around(cls, image: np.ndarray) -> "Box":
        return cls(0, 0, image.shape[1], image.shape[0])

    def within(self, image: np.ndarray) -> "Box":
        """The part of this box that lies in the picture, since a border may cut a face."""
        height, width = image.shape[:2]
        left, top = max(self.x, 0), max(self.y, 0)
        right, bottom = min(self.x + self.width, width), min(self.y + self.height, height)
        if right <= left or bottom <= top:
            raise FaceReconError(f"--box lies outside the picture, which is {width}x{height}")
        return Box(left, top, right - left, bottom - top)

    @property
    def pixels(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)
