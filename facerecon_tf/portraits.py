"""Two public-domain portraits that our dependencies ship, cropped as the paper crops LFW."""

from pathlib import Path

import numpy as np

from facerecon_tf.images import FACE_SIZE, read_picture, resize


def portrait_crops() -> dict[str, np.ndarray]:
    from matplotlib import get_data_path
    from skimage.data import astronaut

    hopper = read_picture(Path(get_data_path(), "sample_data", "grace_hopper.jpg")).rgb
    return {
        "astronaut": resize(astronaut()[55:172, 168:285], FACE_SIZE, FACE_SIZE),
        "grace_hopper": resize(hopper[109:313, 170:374], FACE_SIZE, FACE_SIZE),
    }
