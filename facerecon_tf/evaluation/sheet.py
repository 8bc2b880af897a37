"""Pictures and captions laid out to the pixel, so that nothing is resampled."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

DPI = 100


class Sheet:
    """Positions are in pixels from the top left."""

    def __init__(self, width: int, height: int) -> None:
        self.figure = Figure((width / DPI, height / DPI), DPI)
        self._width, self._height = width, height

    def picture(self, rgb: np.ndarray, x: int, y: int) -> None:
        self.figure.figimage(rgb, x, self._height - y - len(rgb))

    def text(self, text: str, x: float, y: float, **style: Any) -> None:
        """Centred on that point."""
        across, up = x / self._width, 1 - y / self._height
        self.figure.text(across, up, text, ha="center", va="center", **style)


def rendered(figure: Figure) -> np.ndarray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
