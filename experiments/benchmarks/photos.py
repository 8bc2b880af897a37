"""`reconstruct` with no flags, on whole photos that the real tools redacted."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from absl import app, flags
from PIL import Image

from experiments.benchmarks import london
from experiments.benchmarks.cases import (
    LFW_FACE,
    QUALITIES,
    SPLIT,
    Case,
    drawn_around,
    news_photos,
    studio_photos,
)
from experiments.benchmarks.tools import TOOLS, Tool, as_jpeg
from facerecon_tf import lfw, reconstruct_photo
from facerecon_tf.cli.tables import print_table
from facerecon_tf.hardware import describe_hardware
from facerecon_tf.images import read_picture, write_picture
from facerecon_tf.metrics import psnr
from facerecon_tf.photos.jobs import reconstruct_file
from facerecon_tf.photos.regions import find_regions
from facerecon_tf.progress import progress

PHOTOS = flags.DEFINE_integer("photos", 16, "LFW photos for each tool", lower_bound=1)
UNTOUCHED = flags.DEFINE_integer("untouched", 500, "LFW photos to search in vain", lower_bound=1)

LONDON_PER_TOOL = 4
FOUND_FROM = 0.7  # intersection over union
TIMED_TOOLS = ("deface", "OpenCV GaussianBlur", "Pillow resize")
TIMED_SHAPE = (3000, 4000)


def _trial(tool: Tool, case: Case, random: np.random.Generator) -> list[list[float]]:
    """For each quality: whether it was found, and the gain with no flags and with both."""
    truth, face = case
    done, results = tool(truth, drawn_around(face, random), random.random()), []
    for quality in QUALITIES:
        photo = as_jpeg(done.photo, quality) if quality else done.photo
        estimate, regions = reconstruct_photo(photo)
        told = reconstruct_photo(photo, done.obfuscation, done.box)[0]
        before, blind, informed = (
            psnr(truth[face.pixels].copy(), x[face.pixels].copy()) for x in (photo, estimate, told)
        )
        shared = [(x.box.overlap(done.box), x.box.area + done.box.area) for x in regions]
        is_found = any(both >= FOUND_FROM * (total - both) for both, total in shared)
        results.append([is_found, blind - before, informed - before])
    return results


def _print_tools(name: str, cases: list[Case], count: int) -> None:
    rows, means = [[f"{name}, {count} a tool", *["found", "gain", "if told"] * 2]], []
    random = np.random.default_rng(2017)
    with progress(name, len(TOOLS), "tool") as bar:
        for i, tool in enumerate(TOOLS.values()):
            chosen = [cases[(i * count + j) % len(cases)] for j in range(count)]
            means.append(np.mean([_trial(tool, case, random) for case in chosen], axis=0))
            bar.update()
    for label, mean in zip([*TOOLS, "all"], [*means, np.mean(means, axis=0)], strict=True):
        cells = [(f"{found:.0%}", f"{gain:.2f}", f"{told:.2f}") for found, gain, told in mean]
        rows.append([label, *cells[0], *cells[1]])
    print("PNG, then JPEG 90; gains are in dB on the face")
    print_table(rows)


def _print_untouched(name: str, photos: list[np.ndarray]) -> None:
    clear = sum(not find_regions(photo) for photo in photos)
    clear_again = sum(not find_regions(as_jpeg(photo, 90)) for photo in photos)
    print(f"{name}: no region in {clear} of {len(photos)} untouched, {clear_again} as JPEG 90")


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def _print_speed(crowd: list[np.ndarray], case: Case) -> None:
    """A 12 megapixel JPEG: one large portrait, amid other photos for a busy background."""
    tiles = [x // len(crowd[0]) for x in TIMED_SHAPE]
    tiled = np.resize(np.stack(crowd), (*tiles, *lfw.PHOTO_SHAPE))
    canvas = tiled.swapaxes(1, 2).reshape(*TIMED_SHAPE, 3)
    rows = [["12 megapixels", "s to reconstruct", "s to read and write", "ratio"]]
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jpg"), Path(folder, "out.png")
        for name in TIMED_TOOLS:
            portrait = TOOLS[name](*case, 0.5).photo
            canvas[700 : 700 + len(portrait), 900 : 900 + portrait.shape[1]] = portrait
            Image.fromarray(canvas).save(source, quality=90)
            jobs = (
                lambda: reconstruct_file(source, output, None, None, None, False),
                lambda: write_picture(output, read_picture(source)),
            )
            rounds = [[_seconds(job) for job in jobs] for _ in range(3)]
            ours, plain = map(statistics.median, zip(*rounds, strict=True))
            rows.append([name, f"{ours:.2f}", f"{plain:.2f}", f"{ours / plain:.2f}"])
    print(describe_hardware())
    print_table(rows)


def main(_: list[str]) -> None:
    news, studio = news_photos(max(UNTOUCHED.value, PHOTOS.value * len(TOOLS))), studio_photos()
    _print_tools(f"LFW {SPLIT.value}", [(photo, LFW_FACE) for photo in news], PHOTOS.value)
    _print_untouched("LFW", news[: UNTOUCHED.value])
    if studio:
        _print_tools("London", [(photo, london.FACE) for photo in studio], LONDON_PER_TOOL)
        _print_untouched("London", studio)
    _print_speed(news, (studio[0], london.FACE) if studio else (news[0], LFW_FACE))


if __name__ == "__main__":
    app.run(main)
