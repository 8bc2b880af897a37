"""How time and memory grow with ten times as many photos, or ten times as many training faces."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from absl import app, flags
from PIL import Image

from experiments.benchmarks.cases import DATA_DIR, LFW_FACE, drawn_around, news_photos
from experiments.benchmarks.processes import Cost, command_cost
from facerecon_tf.cli.tables import print_table
from facerecon_tf.faces import load_faces
from facerecon_tf.hardware import describe_hardware, start_tensorflow
from facerecon_tf.images import resize
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.editing import obfuscate_region
from facerecon_tf.photos.regions import Region

PHOTOS = flags.DEFINE_integer("photos", 100, "in the smaller folder", lower_bound=1)
COMMANDS = flags.DEFINE_list("commands", ["reconstruct", "audit", "train"], "which to measure")

TIMES = 10
SIDES = (150, 400)
LARGE_SIDE, LARGE_EVERY = 1200, 50
# In turn, with their sizes as shares of the face.
REDACTIONS = (("pixelate", 0.08), ("pixelate", 0.12), ("blur", 0.05))
TRAINING = "train", "--experiment", "blur4_pixel", "--steps", 40


def _write_photos(folder: Path, count: int) -> None:
    """Nearly each has a size of its own, and so has its region."""
    random = np.random.default_rng(2017)
    for name in "original", "hidden":
        (folder / name).mkdir(parents=True)
    for i, photo in enumerate(news_photos(count)):
        side = int(np.exp(random.uniform(*np.log(SIDES)))) if (i + 1) % LARGE_EVERY else LARGE_SIDE
        face = LFW_FACE.scaled(*[side / len(photo)] * 2)
        photo = resize(photo, side, side)[: int(side * random.uniform(0.9, 1))].copy()
        Image.fromarray(photo).save(folder / "original" / f"{i}.jpg", quality=95)
        kind, share = REDACTIONS[i % len(REDACTIONS)]
        obfuscation = Obfuscation.parse(f"{kind}:{round(share * face.width)}")
        obfuscate_region(photo, Region.given(drawn_around(face, random).within(photo), obfuscation))
        Image.fromarray(photo).save(folder / "hidden" / f"{i}.jpg", quality=90)


def _rows(name: str, counts: list[int], costs: list[Cost]) -> Iterator[list[str]]:
    for count, cost in zip(counts, costs, strict=True):
        yield [
            name, str(count), f"{cost.seconds:.1f}", f"{cost.seconds / costs[0].seconds:.2f}",
            f"{cost.megabytes:.0f}", f"{cost.megabytes / costs[0].megabytes:.2f}",
        ]  # fmt: skip


def _photo_rows(scratch: Path) -> Iterator[list[str]]:
    counts = [PHOTOS.value, TIMES * PHOTOS.value]
    folders = [scratch / f"photos{count}" for count in counts]
    for folder, count in zip(folders, counts, strict=True):
        _write_photos(folder, count)
    if "reconstruct" in COMMANDS.value:
        costs = [command_cost("reconstruct", x / "hidden", "--output", x / "out") for x in folders]
        yield from _rows("reconstruct", counts, costs)
    if "audit" in COMMANDS.value:
        costs = [
            command_cost("audit", x / "original", x / "hidden", "--output", x / "page", status=3)
            for x in folders
        ]
        yield from _rows("audit", counts, costs)


def _training_rows(scratch: Path) -> Iterator[list[str]]:
    """The data once and ten times over, as links. Each run fills a new cache."""
    paths, counts, costs = load_faces(DATA_DIR.value).paths, [], []
    os.environ["FACERECON_CACHE"] = str(scratch / "cache")
    for copies in 1, TIMES:
        data = scratch / f"faces{copies}"
        for copy in range(copies):
            (data / str(copy)).mkdir(parents=True)
            for path in paths:
                (data / str(copy) / path.name).symlink_to(path)
        counts.append(copies * len(paths))
        costs.append(command_cost(*TRAINING, "--data_dir", data, "--workdir", f"{data}_run"))
    yield from _rows("train", counts, costs)


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = list(_photo_rows(Path(folder)))
        if "train" in COMMANDS.value:
            rows += _training_rows(Path(folder))
    print_table([["", "pictures", "s", "times", "peak MB", "times"], *rows])
    start_tensorflow()
    print(describe_hardware())


if __name__ == "__main__":
    app.run(main)
