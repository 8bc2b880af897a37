"""The compact model beside the linear estimate, away from the paper's settings, and its speed."""

import statistics
import time

import numpy as np
from absl import app, flags

from experiments.benchmarks import london
from experiments.benchmarks.tools import as_jpeg
from facerecon_tf import obfuscate, reconstruct
from facerecon_tf.cli.tables import print_table
from facerecon_tf.faces import load_faces
from facerecon_tf.hardware import describe_hardware
from facerecon_tf.images import FACE_SIZE, resize
from facerecon_tf.metrics import psnr
from facerecon_tf.networks.models import load_model
from facerecon_tf.obfuscation import Obfuscation

DATA_DIR = flags.DEFINE_string("data_dir", None, "LFW")
MODEL = flags.DEFINE_string("model", "compact", "or a run's path")
FACES = flags.DEFINE_integer("faces", 200, "validation faces to score", lower_bound=1)

BETWEEN = ("blur:5", "blur:7", "pixelate:10", "pixelate:14")
OTHERS = (
    "pixelate:4", "pixelate:24", "pixelate:9.5,offset=4", "pixelate:12,sample=corner",
    "box:15", "box3:12", "box:56",
)  # fmt: skip
TIMED = {"pixelate:8": "pixelate8_combined", "blur:4": "blur4_combined"}
TIMED_FACES, TIMED_ROUNDS = 128, 7


def _row(truths: np.ndarray, obfuscation: str) -> list[str]:
    """The linear estimate's PSNR and the lead over it, for each way of saving; and consistency."""
    clean = obfuscate(truths, obfuscation)
    cells: list[str] = []
    for quality in 70, 90, None:
        hidden = np.stack([as_jpeg(face, quality) for face in clean]) if quality else clean
        faces = reconstruct(hidden, obfuscation, MODEL.value)
        base = np.mean(_psnrs(truths, reconstruct(hidden, obfuscation, "linear")))
        cells.insert(0, f"{base:.2f} {np.mean(_psnrs(truths, faces)) - base:+.2f}")
    return [obfuscation, *cells, f"{min(_psnrs(clean, obfuscate(faces, obfuscation))):.1f}"]


def _psnrs(references: np.ndarray, faces: np.ndarray) -> list[float]:
    return list(map(psnr, references, faces, strict=True))


def _speed_row(truths: np.ndarray, text: str, paper_model: str) -> list[str]:
    """The two models take turns, so that a busy moment slows both."""
    obfuscation = Obfuscation.parse(text)
    hidden = obfuscation.apply(truths)
    seconds: dict[str, list[float]] = {MODEL.value: [], paper_model: []}
    for _ in range(TIMED_ROUNDS):
        for name, timings in seconds.items():
            model, start = load_model(name), time.perf_counter()
            model.reconstruct(hidden, obfuscation)
            timings.append(time.perf_counter() - start)
    ours, papers = (1000 * statistics.median(x) / len(hidden) for x in seconds.values())
    return [text, f"{ours:.2f}", f"{papers:.2f}", f"{papers / ours:.2f}"]


def main(_: list[str]) -> None:
    validation = load_faces(DATA_DIR.value).splits["validation"].crops
    portraits = [
        resize(x[london.FACE.pixels], FACE_SIZE, FACE_SIZE) for x in london.london_photos()
    ]
    sets = {
        "validation": (np.array(validation[: FACES.value]), BETWEEN + OTHERS),
        "London": (np.array(portraits), BETWEEN),
    }
    for name, (truths, obfuscations) in sets.items():
        if len(truths):
            header = [f"{name}, {len(truths)}", "lossless", "JPEG 90", "JPEG 70", "worst again"]
            print_table([header, *(_row(truths, text) for text in obfuscations)])
    rows = [_speed_row(np.array(validation[:TIMED_FACES]), *pair) for pair in TIMED.items()]
    print(describe_hardware())
    print_table([["ms per face", "compact", "the paper's", "ratio"], *rows])


if __name__ == "__main__":
    app.run(main)
