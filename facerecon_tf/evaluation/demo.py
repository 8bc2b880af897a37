"""The demo picture."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from facerecon_tf.evaluation.scores import reconstructions
from facerecon_tf.metrics import psnr
from facerecon_tf.networks.models import Model
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.portraits import portrait_crops

_ZOOM = 2  # a whole number, or the network's checkerboard would turn into moiré
_GAP, _CAPTION, _DPI = 6, 26, 100


def draw_demo(model: Model) -> np.ndarray:
    """An RGB picture with a row per bundled portrait: original, obfuscated, reconstructed."""
    obfuscation = model.trained_for or Obfuscation.parse("pixelate:8")
    crops = np.stack(list(portrait_crops().values()))
    side = crops.shape[1] * _ZOOM
    width, height = 3 * (side + _GAP) + _GAP, len(crops) * (side + _CAPTION) + _GAP
    figure = Figure((width / _DPI, height / _DPI), _DPI)
    for row, (truth, hidden, output) in enumerate(reconstructions(model, obfuscation, crops)):
        panels = {
            "original": truth,
            f"{obfuscation}, {psnr(truth, hidden):.1f} dB": hidden,
            f"estimate, {psnr(truth, output):.1f} dB": output,
        }
        for column, (caption, face) in enumerate(panels.items()):
            x, y = _GAP + column * (side + _GAP), height - (row + 1) * (side + _CAPTION)
            figure.figimage(face.repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1), x, y)
            figure.text((x + side / 2) / width, (y + side + _GAP) / height, caption, ha="center")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
