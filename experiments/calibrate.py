"""Calibrates the audit on validation photos, and draws how many faces each redaction gives back.

The threshold lets through 1% of impostors: another person's face, pasted into the same photo and
put through the same redaction and reconstruction.
"""

import hashlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

from experiments.benchmarks.impostors import main_face, with_another_face, with_eye_bar
from experiments.recovery_chart import draw_recovery_chart
from facerecon_tf import lfw, locations
from facerecon_tf.evaluation.recognition import FALSE_MATCH_RATE
from facerecon_tf.experiments import COMPACT
from facerecon_tf.faces import load_faces
from facerecon_tf.filters import BLURS, Filter
from facerecon_tf.images import read_picture
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.audit.calibration import PARTIAL
from facerecon_tf.photos.audit.checks import distance
from facerecon_tf.photos.audit.detection import Face, recogniser
from facerecon_tf.photos.editing import obfuscate_region, with_regions_reconstructed
from facerecon_tf.photos.regions import Region
from facerecon_tf.progress import progress
from facerecon_tf.records import write_record

DATA_DIR = flags.DEFINE_string("data_dir", None, "LFW")
FACES = flags.DEFINE_integer("faces", 60, "for each redaction", lower_bound=2)

BLOCKS_PER_FACE = (16, 12, 9, 7, 5, 4, 3)
# Each filter's standard deviation, as a share of the face.
STRENGTHS = {
    "pixelate": [BLURS["box"].spread_per_size / blocks for blocks in BLOCKS_PER_FACE],
    "blur": [0.05, 0.08, 0.11, 0.15, 0.2, 0.3],
    "box": [0.1, 0.2, 0.3, 0.5],
    PARTIAL: [0.0],
}
MARGIN = 0.2  # around the face, of its width
FIRST_PHOTO = 300  # of validation; the benchmark's photos come later
IMPOSTOR_EVERY = 2

Portrait = tuple[np.ndarray, Face]


def _portraits(paths: list[Path]) -> Iterator[Portrait]:
    """Each of another person."""
    for path in {lfw.person_in(path): path for path in paths}.values():
        if face := main_face(photo := read_picture(path).rgb):
            yield photo, face


def _distances(
    descriptor: np.ndarray, photo: np.ndarray, face: Face, family: str, strength: float
) -> list[float]:
    """From the original, of the redacted face as it is and after reconstruction."""
    if family == PARTIAL:
        return [distance(descriptor, face.aligned(with_eye_bar(photo, face)))] * 2
    size = strength * face.box.width / Filter(family, 1).spread
    along = Filter(family, round(size) if family == "box" else size)
    box = face.box.grown(round(MARGIN * face.box.width)).within(photo)
    region, redacted = Region.given(box, Obfuscation(along, along)), photo.copy()
    obfuscate_region(redacted, region)
    versions = redacted, with_regions_reconstructed(redacted, [region])
    return [distance(descriptor, face.aligned(version)) for version in versions]


def main(_: list[str]) -> None:
    faces = load_faces(DATA_DIR.value)
    start = len(faces.splits["train"].crops) + FIRST_PHOTO
    portraits = _portraits(faces.paths[start : start + 10 * FACES.value])
    chosen = list(itertools.islice(portraits, FACES.value))
    redactions = [(family, x) for family, strengths in STRENGTHS.items() for x in strengths]
    own, others = np.empty((len(redactions), len(chosen), 2)), []
    with progress("calibrating", len(chosen)) as bar:
        for i, (photo, face) in enumerate(chosen):
            descriptor = recogniser().describe_aligned(face.aligned(photo))
            for j, redaction in enumerate(redactions):
                own[j, i] = _distances(descriptor, photo, face, *redaction)
                if (i + j) % IMPOSTOR_EVERY == 0:
                    other = chosen[(i + 1 + j % (len(chosen) - 1)) % len(chosen)]
                    impostor = with_another_face(photo, face, *other)
                    others.append(min(_distances(descriptor, impostor, face, *redaction)))
            bar.update()

    threshold = round(float(np.quantile(others, FALSE_MATCH_RATE)), 3)
    record: dict[str, Any] = {
        "command": f"make calibration FLAGS=--faces={FACES.value}",
        "weights_sha256": hashlib.sha256(
            locations.shipped_weights(COMPACT).read_bytes()
        ).hexdigest(),
        "faces": len(chosen),
        "false_match_rate": FALSE_MATCH_RATE,
        "threshold": threshold,
        "impostor_distances": sorted(others),
        "redactions": [
            {
                "family": family,
                "strength": round(strength, 4),
                "recognisable": round(float(np.mean(distances[:, 0] < threshold)), 3),
                "exposed": round(float(np.mean(distances.min(axis=1) < threshold)), 3),
            }
            for (family, strength), distances in zip(redactions, own, strict=True)
        ],
    }
    write_record(path := locations.shipped_record("calibration"), record)
    draw_recovery_chart(record).savefig(chart := locations.ROOT / "docs" / "recovery.png")
    print(path, chart, sep="\n")


if __name__ == "__main__":
    app.run(main)
