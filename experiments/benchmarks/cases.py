"""The photos that the benchmarks of `reconstruct` and `audit` share. None was tuned on."""

import numpy as np
from absl import flags

from experiments.benchmarks.london import london_photos
from facerecon_tf import lfw
from facerecon_tf.faces import load_faces
from facerecon_tf.images import FACE_SIZE, read_picture
from facerecon_tf.photos.box import Box

DATA_DIR = flags.DEFINE_string("data_dir", None, "LFW")
SPLIT = flags.DEFINE_enum("split", "validation", ["validation", "test"], "test needs final weights")

LFW_FACE = Box(lfw.CROP[1].start, lfw.CROP[0].start, FACE_SIZE, FACE_SIZE)
QUALITIES = (None, 90)  # lossless, and JPEG
# The first photos of validation and of the London set served for tuning and calibration.
_TUNED_ON_LFW, _TUNED_ON_LONDON = 1100, 4

Case = tuple[np.ndarray, Box]  # a photo and its face


def news_photos(count: int) -> list[np.ndarray]:
    faces = load_faces(DATA_DIR.value)
    ends = np.cumsum([len(split.crops) for split in faces.splits.values()])
    first, last = (ends[0] + _TUNED_ON_LFW, ends[1]) if SPLIT.value == "validation" else ends[1:]
    return [read_picture(path).rgb for path in faces.paths[first:last][:count]]


def studio_photos() -> list[np.ndarray]:
    return london_photos()[_TUNED_ON_LONDON:]


def drawn_around(face: Box, random: np.random.Generator) -> Box:
    """As someone would select it."""
    width = int(face.width * random.uniform(0.9, 1.3))
    height = int(width * random.uniform(1, 1.3))
    x, y = random.normal(0, 0.03 * face.width, 2) + np.subtract(face[2:], (width, height)) / 2
    return Box(face.x + int(x), face.y + int(y), width, height)
