"""The audit's verdict on the main face of photos that the real tools redacted."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from absl import app, flags

from experiments.benchmarks import london
from experiments.benchmarks.cases import (
    LFW_FACE,
    QUALITIES,
    SPLIT,
    drawn_around,
    news_photos,
    studio_photos,
)
from experiments.benchmarks.impostors import main_face, with_another_face, with_eye_bar
from experiments.benchmarks.tools import TOOLS, as_jpeg
from facerecon_tf.cli.tables import print_table
from facerecon_tf.photos.audit.checks import check_faces
from facerecon_tf.photos.audit.detection import Face
from facerecon_tf.photos.audit.verdicts import EXPOSED
from facerecon_tf.photos.box import Box
from facerecon_tf.progress import progress

PHOTOS = flags.DEFINE_integer("photos", 60, "LFW photos for the first four rows", lower_bound=2)
PER_TOOL = flags.DEFINE_integer("per_tool", 10, "and for each other tool", lower_bound=1)

LONDON_PER_TOOL = 2
GROUPS = {
    "exposed": EXPOSED, "at risk": ("at_risk",), "undetermined": ("undetermined",),
    "passed": ("not_recovered",),
}  # fmt: skip

Portrait = tuple[np.ndarray, Face]


def _filled(photo: np.ndarray, face: Face) -> np.ndarray:
    photo = photo.copy()
    photo[face.box.grown(face.box.width * 2 // 3).within(photo).pixels] = 0
    return photo


def _rows(portraits: list[Portrait], frame: Box, per_tool: int) -> Iterator[list[str]]:
    random = np.random.default_rng(2017)

    def by(tool: str) -> Callable[[np.ndarray, Face], np.ndarray]:
        return lambda photo, _: (
            TOOLS[tool](photo, drawn_around(frame, random), random.random()).photo
        )

    others = itertools.cycle(portraits[1:] + portraits[:1])
    blurs = itertools.cycle([by("OpenCV GaussianBlur"), by("Pillow GaussianBlur")])

    def impostor(photo: np.ndarray, face: Face) -> np.ndarray:
        return next(blurs)(with_another_face(photo, face, *next(others)), face)

    on_all = {
        "deface": by("deface"), "solid fill": _filled, "bar over the eyes": with_eye_bar,
        "another face, blurred": impostor,
    }  # fmt: skip
    redactions = on_all | {name: by(name) for name in TOOLS if name not in on_all}
    in_turn = itertools.cycle(portraits)
    with progress("auditing", len(redactions), "row") as bar:
        for name, redact in redactions.items():
            chosen = portraits if name in on_all else list(itertools.islice(in_turn, per_tool))
            verdicts: list[Counter] = [Counter() for _ in QUALITIES]
            for photo, face in chosen:
                redacted = redact(photo, face)
                for quality, counts in zip(QUALITIES, verdicts, strict=True):
                    copy = as_jpeg(redacted, quality) if quality else redacted
                    counts[check_faces(photo, copy, [face])[0].faces[0].verdict] += 1
            cells = [
                sum(counts[x] for x in group) for counts in verdicts for group in GROUPS.values()
            ]
            yield [name, *map(str, [len(chosen), *cells])]
            bar.update()


def main(_: list[str]) -> None:
    sets = {
        f"LFW {SPLIT.value}": (news_photos(PHOTOS.value), LFW_FACE, PER_TOOL.value),
        "London": (studio_photos(), london.FACE, LONDON_PER_TOOL),
    }
    for name, (photos, frame, per_tool) in sets.items():
        if portraits := [(photo, face) for photo in photos if (face := main_face(photo))]:
            print(f"{name}: the main face was found in {len(portraits)} of {len(photos)} photos")
            print("numbers of faces; PNG, then JPEG 90")
            print_table([["", "faces", *GROUPS, *GROUPS], *_rows(portraits, frame, per_tool)])


if __name__ == "__main__":
    app.run(main)
