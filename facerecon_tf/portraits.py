"""Two public-domain portraits that our dependencies ship, cropped as the paper crops LFW."""

from pathlib import Path

import numpy as np

from facerecon_tf.images import FACE_SIZE, read_picture, resize

FACES = {"astronaut": np.s_[55:172, 168:285], "grace_hopper": np.s_[109:313, 170:374]}


def portrait_photos() -> dict[str, np.ndarray]:
    from matplotlib import get_data_path
    from skimage.data import astronaut

    hopper = read_picture(Path(get_data_path(), "sample_data", "grace_hopper.jpg")).rgb
    return {"astronaut": astronaut(), "grace_hopper": hopper}


def portrait_crops() -> dict[str, np.ndarray]:
    photos = portrait_photos()
    return {name: resize(photos[name][face], FACE_SIZE, FACE_SIZE) for name, face in FACES.items()}
