"""Scores the two models that need no training, on the paper's six obfuscations."""

from absl import app, flags

from facerecon_tf import lfw, locations
from facerecon_tf.errors import FaceReconError
from facerecon_tf.evaluation.record import on_the_papers_obfuscations
from facerecon_tf.faces import load_faces
from facerecon_tf.networks.models import load_model
from facerecon_tf.records import write_record

DATA_DIR = flags.DEFINE_string("data_dir", None, "LFW")


def main(_: list[str]) -> str | None:
    try:
        faces = load_faces(DATA_DIR.value)
    except FaceReconError as error:
        return str(error)
    if faces.digest() != lfw.DIGEST:
        return "records are of the original LFW: use `facerecon evaluate` for other faces"
    splits = {name: faces.splits[name] for name in ("validation", "test")}
    for name in "linear", "bicubic":
        scores = on_the_papers_obfuscations(load_model(name), splits)
        write_record(path := locations.shipped_record(name), {"by_obfuscation": scores})
        print(path)
    return None


if __name__ == "__main__":
    app.run(main)
