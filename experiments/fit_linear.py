"""Fits the `linear` model's prior on the training split."""

from pathlib import Path

from absl import app, flags

from facerecon_tf.errors import FaceReconError
from facerecon_tf.faces import load_faces
from facerecon_tf.networks.face_prior import FacePrior

DATA_DIR = flags.DEFINE_string("data_dir", None, "LFW, or any folder of face crops")
OUTPUT = flags.DEFINE_string("output", None, "the .npz file to write", required=True)


def main(_: list[str]) -> str | None:
    try:
        FacePrior.fit(load_faces(DATA_DIR.value).splits["train"].crops).save(Path(OUTPUT.value))
    except FaceReconError as error:
        return str(error)
    print(OUTPUT.value)
    return None


if __name__ == "__main__":
    app.run(main)
