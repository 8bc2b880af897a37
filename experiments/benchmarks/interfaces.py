"""Every command and Python function, on a small and a large input that nothing was tuned on."""

import functools
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from absl import app, flags
from PIL import Image

import facerecon_tf
from experiments.benchmarks.cases import DATA_DIR, LFW_FACE, news_photos
from experiments.benchmarks.processes import Cost, command_cost, median_cost, python_cost
from facerecon_tf import lfw, locations
from facerecon_tf.cli.tables import print_table
from facerecon_tf.evaluation.scores import evaluate
from facerecon_tf.experiments import COMPACT
from facerecon_tf.faces import load_faces
from facerecon_tf.hardware import describe_hardware, start_tensorflow
from facerecon_tf.images import resize
from facerecon_tf.networks.models import Model
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.editing import obfuscate_region
from facerecon_tf.photos.regions import Region

VGG_WEIGHTS = flags.DEFINE_string("vgg_weights", None, "Keras's VGG16 .h5 file")

ROUNDS = 3
BLUR = "--obfuscation", "blur:5"
HUGE_SIDE = 7072  # 50 megapixels
# Run in a process of its own. It prints the time of a second call.
_CALL = """
import os, sys, timeit, numpy, facerecon_tf
from PIL import Image
function, *names = sys.argv[1:]
def read(name):
    if function == "audit" or not os.path.exists(name): return name
    return numpy.load(name) if name.endswith("npy") else numpy.array(Image.open(name))
arguments = [read(name) for name in names]
print(timeit.repeat(lambda: getattr(facerecon_tf, function)(*arguments), number=1, repeat=2)[1])
"""


def _write_inputs(folder: Path) -> None:
    """Each photo as NAME.jpg and NAME_hidden.jpg. In the large one, a face is 700 px wide."""
    photos = news_photos(1000)
    crops = np.stack([photo[lfw.CROP] for photo in photos])
    hidden = facerecon_tf.obfuscate(crops, BLUR[1])
    np.save(folder / "one.npy", hidden[0])
    np.save(folder / "many.npy", hidden)
    Image.fromarray(hidden[0]).save(folder / "crop.png")
    large = np.pad(resize(photos[1], 1564, 1564), ((950,) * 2, (950,) * 2, (0, 0)), "edge")
    large = np.random.default_rng(0).normal(large, 4).clip(0, 255).astype(np.uint8)
    for name, photo, box, blur in (
        ("small", photos[0], LFW_FACE, BLUR[1]),
        ("large", large, LFW_FACE.scaled(6.25, 6.25).shifted(950, 950), "blur:31"),
    ):
        Image.fromarray(photo).save(folder / f"{name}.jpg", quality=92)
        obfuscate_region(photo, Region.given(box, Obfuscation.parse(blur)))
        Image.fromarray(photo).save(folder / f"{name}_hidden.jpg", quality=92)
    mosaic = Image.fromarray(crops[2][::7, ::7]).resize((HUGE_SIDE,) * 2, Image.Resampling.NEAREST)
    mosaic.save(folder / "huge_hidden.jpg", quality=92)


def _start_up_rows(folder: Path) -> Iterator[list[str]]:
    """They take turns, so that a busy moment slows all alike."""
    crop = "reconstruct", folder / "crop.png", "--output", folder / "out.png"
    jobs: dict[str, Callable[[], Cost]] = {
        "import keras": lambda: python_cost("-c", "import keras"),
        "--help": lambda: command_cost("--help"),
        "list": lambda: command_cost("list"),
        "a usage error": lambda: command_cost(*crop, "--model", "nonsense", status=2),
        "reconstruct one crop": lambda: command_cost(*crop, *BLUR),
        "the same, with no flags": lambda: command_cost(*crop),
    }
    rounds = [[job() for job in jobs.values()] for _ in range(ROUNDS)]
    costs = [median_cost(list(each)) for each in zip(*rounds, strict=True)]
    for name, cost in zip(jobs, costs, strict=True):
        yield [name, *_cells(cost), f"{cost.seconds / costs[0].seconds:.2f}"]


def _command_rows(folder: Path) -> Iterator[list[str]]:
    data = ["--data_dir", DATA_DIR.value] * bool(DATA_DIR.value)
    vgg = ["--vgg_weights", VGG_WEIGHTS.value] * bool(VGG_WEIGHTS.value)
    out, scoring = ("--output", folder / "out.png"), ("--model", COMPACT, *BLUR, *data)

    def photo(name: str) -> Path:
        return folder / f"{name}.jpg"

    def training(name: str, steps: int) -> tuple:
        run = "--steps", steps, "--workdir", folder / f"{name}{steps}"
        return "--experiment", name, *run, *data, *vgg

    def exporting(model: str, kind: str) -> tuple:
        return "--model", model, *BLUR, "--format", kind, "--output", folder / kind

    inputs: dict[tuple[str, str], tuple] = {
        ("obfuscate", "250 px"): (photo("small"), *BLUR, *out),
        ("obfuscate", "12 megapixels, all of it"): (photo("large"), *BLUR, *out),
        ("reconstruct", "250 px"): (photo("small_hidden"), *out),
        ("reconstruct", "12 megapixels"): (photo("large_hidden"), *out),
        ("reconstruct", "50 megapixels, all mosaic"): (photo("huge_hidden"), *out),
        ("audit", "250 px"): (photo("small"), photo("small_hidden")),
        ("audit", "12 megapixels"): (photo("large"), photo("large_hidden")),
        ("evaluate", "16 faces"): (*scoring, "--limit", 16),
        ("evaluate", "validation"): scoring,
        ("train", "the paper's, 2 steps"): training("blur4_combined", 2),
        ("train", "compact, 100 steps"): training(COMPACT, 100),
        ("export", "linear, savedmodel"): exporting("linear", "savedmodel"),
        ("export", "compact, tflite"): exporting(COMPACT, "tflite"),
        ("report", "portraits"): ("--output", folder),
        ("report", "LFW"): ("--output", folder, *data),
        ("demo", ""): out,
    }
    for (command, size), arguments in inputs.items():
        yield [
            command,
            size,
            *_cells(command_cost(command, *arguments, status=3 * (command == "audit"))),
        ]


def _function_rows(folder: Path) -> Iterator[list[str]]:
    crops = {"1 face": ["one.npy"], "1,000 faces": ["many.npy"]}
    pairs = {
        "250 px": ["small.jpg", "small_hidden.jpg"],
        "12 megapixels": ["large.jpg", "large_hidden.jpg"],
    }
    inputs = {
        "obfuscate": crops, "reconstruct": crops,
        "reconstruct_photo": {size: names[1:] for size, names in pairs.items()},
        "audit_photo": pairs, "audit": pairs,
    }  # fmt: skip
    for function, sizes in inputs.items():
        for size, names in sizes.items():
            arguments = [*(folder / name for name in names), *BLUR[1:] * (sizes is crops)]
            cost = python_cost("-c", _CALL, function, *arguments)
            yield [function, size, f"{float(cost.output[0]):.4g}", f"{cost.megabytes:.0f}"]


def _evaluation_rows() -> Iterator[list[str]]:
    """`evaluate` with a model that does nothing, beside the compact network with no estimator."""
    start_tensorflow()
    from facerecon_tf.networks.inference import compile_refiner
    from facerecon_tf.networks.weights import load_network

    network = load_network(locations.shipped_weights(COMPACT))[0]
    random, refine = np.random.default_rng(0), compile_refiner(network)
    batch = {key: random.random((16, *x.shape[1:]), np.float32) for key, x in network.input.items()}
    count = len(load_faces(DATA_DIR.value).splits["validation"].crops)

    def all_but_the_model(text: str) -> None:
        split = load_faces(DATA_DIR.value).splits["validation"]
        evaluate(Model(lambda hidden, _: hidden), Obfuscation.parse(text), split)

    jobs: dict[str, Callable[[], object]] = {
        "the compact network": lambda: [refine(batch).shape for _ in range(count // 16)],
        **{
            f"reading and scoring {text}": functools.partial(all_but_the_model, text)
            for text in ("blur:8", "pixelate:12")
        },
    }
    rounds = [[timeit.timeit(job, number=1) for job in jobs.values()] for _ in range(ROUNDS)]
    medians = np.median(rounds, axis=0)
    for name, seconds in zip(jobs, medians, strict=True):
        yield [name, f"{1000 * seconds / count:.2f}", f"{seconds / medians[0]:.2f}"]


def _cells(cost: Cost) -> list[str]:
    return [f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}"]


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        _write_inputs(folder := Path(name))
        print_table([["start-up", "s", "peak MB", "times keras"], *_start_up_rows(folder)])
        print_table([["command", "input", "s", "peak MB"], *_command_rows(folder)])
        print_table([["function", "input", "s, second call", "peak MB"], *_function_rows(folder)])
    print_table([["validation", "ms per face", "times the network"], *_evaluation_rows()])
    print(describe_hardware())


if __name__ == "__main__":
    app.run(main)
