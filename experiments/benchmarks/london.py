"""The Face Research Lab London Set: studio portraits that look nothing like LFW.

L. DeBruine and B. Jones, doi:10.6084/m9.figshare.5047666.v5, CC BY 4.0.
"""

from pathlib import Path

import numpy as np
from absl import flags

from facerecon_tf.images import files_below, has_picture_name, read_picture
from facerecon_tf.photos.box import Box

FACE = Box(430, 475, 490, 490)  # framed as the paper frames LFW; the set is aligned

_FOLDER = flags.DEFINE_string("london_dir", None, "the set's 1350 px front portraits")


def london_photos() -> list[np.ndarray]:
    """In the order of their names. None without --london_dir."""
    paths = files_below(Path(_FOLDER.value)) if _FOLDER.value else []
    return [read_picture(path).rgb for path in filter(has_picture_name, paths)]
