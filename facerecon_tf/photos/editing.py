"""Obfuscating or reconstructing one region of a picture file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from facerecon_tf.images import read_picture, write_picture
from facerecon_tf.photos.box import Box

ESTIMATE_NOTICE = "Estimate by facerecon-tf. Not a photograph, and not evidence of who someone is."


def edit_region(
    source: Path,
    output: Path,
    box: Box | None,
    edit: Callable[[np.ndarray], np.ndarray],
    description: str | None = None,
) -> Box:
    """Writes `source` with `edit` applied inside `box`, and returns the box that it used."""
    picture = read_picture(source)
    box = box.within(picture.rgb) if box else Box.around(picture.rgb)
    picture.rgb[box.pixels] = edit(picture.rgb[box.pixels])
    write_picture(output, picture, description)
    return box
