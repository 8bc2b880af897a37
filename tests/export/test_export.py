import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.benchmarks.tools import as_jpeg
from facerecon_tf import obfuscate, reconstruct
from facerecon_tf.cli import main
from facerecon_tf.metrics import psnr

CASES = [
    ("compact", "blur:4", "tflite"),
    ("compact", "pixelate:9.5,offset=3", "savedmodel"),
    ("linear", "box:41,ellipse", "tflite"),
    ("pixelate8_combined", "pixelate:8", "savedmodel"),
    ("blur4_combined", "blur:4", "tflite"),
]
LINEAR = "export", "--model", "linear", "--obfuscation", "blur:2"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("exports é")


@pytest.fixture(scope="module")
def runs(folder, portraits):
    """Each case's input and output: two clean faces, one of high contrast, a JPEG and a fill."""
    paths = {}
    harsh = np.uint8(np.clip(2.5 * portraits[1] - 190, 0, 255))
    for i, (model, text, kind) in enumerate(CASES):
        paths[model, text, kind] = path = folder / f"{i}.{kind}"
        flags = "--model", model, "--obfuscation", text, "--format", kind, "--output", str(path)
        assert main.run(["export", *flags]) == 0
        hidden = obfuscate(np.stack([*portraits, harsh]), text)
        np.save(f"{path}.in.npy", [*hidden, as_jpeg(hidden[0], 85), np.full_like(harsh, 70)])
    command = [sys.executable, "-I", Path(__file__).with_name("run_exported.py"), *paths.values()]
    with (folder / "placements").open("w") as placements:
        subprocess.run(command, cwd=folder, stdout=placements, check=True)
    return {
        case: [np.load(f"{path}.{end}.npy") for end in ("in", "out")]
        for case, path in paths.items()
    }


@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_an_export_gives_the_packages_faces(runs, case):
    (model, text, _), (hidden, faces) = case, runs[case]
    assert faces.dtype == np.uint8 and faces.shape == hidden.shape
    # The package cleans a JPEG before the paper's networks see it, and may run in bfloat16.
    count = 3 if model.endswith("combined") else None
    assert min(map(psnr, faces[:count], reconstruct(hidden[:count], text, model), strict=True)) > 45
    assert count or np.array_equal(faces[-1], hidden[-1])


def test_only_the_network_leaves_the_processor(runs, folder):
    placements = (folder / "placements").read_text()
    assert set(re.findall(r"\(BatchMatMulV2\): .*device:(.*)", placements)) == {"CPU:0"}
    assert set(re.findall(r"\(Conv2D\): .*device:(.*)", placements)) == {"CPU:1"}


@pytest.mark.parametrize("kind", ["savedmodel", "tflite"])
def test_only_an_earlier_export_is_replaced(kind, tmp_path, facerecon, refusal):
    command = *LINEAR, "--format", kind, "--output"
    for _ in range(2):
        assert facerecon(*command, tmp_path / "out")[:2] == (0, f"{tmp_path / 'out'}\n")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    (tmp_path / "notes").write_text("my own notes")
    for taken in tmp_path, tmp_path / "notes":
        assert "not an earlier export" in refusal(2, *command, taken)
    assert (tmp_path / "notes").read_text() == "my own notes"
    if kind == "savedmodel":
        (tmp_path / "notes").rename(tmp_path / "out" / "assets" / "notes")
        assert "not an earlier export" in refusal(2, *command, tmp_path / "out")


def test_a_model_must_suit_the_obfuscation(tmp_path, refusal):
    command = "export", "--format", "tflite", "--output", tmp_path / "out", "--model"
    assert "--obfuscation" in refusal(2, *command, "compact")
    assert "undoes blur:4" in refusal(1, *command, "blur4_combined", "--obfuscation", "blur:8")
    assert not list(tmp_path.iterdir())
