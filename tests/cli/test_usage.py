import json
import subprocess
import sys

import pytest

from facerecon_tf import locations
from facerecon_tf.cli.main import COMMANDS


def test_help_shows_only_that_commands_flags(facerecon):
    overview = facerecon("--help")[1]
    assert all(name in overview for name in COMMANDS)
    status, out, _ = facerecon("evaluate", "--help")
    assert status == 0 and "--split" in out and "--learning_rate" not in out


def test_list(facerecon):
    rows = {x["name"]: x for x in json.loads(facerecon("list", "--json")[1])["experiments"]}
    assert len(rows) == 13
    assert rows["pixelate8_combined"]["has_weights"] is True
    assert rows["blur6_perceptual"]["has_weights"] is False
    assert rows["blur6_perceptual"]["obfuscation"] == "blur:6"
    own = locations.runs_dir() / "blur6_perceptual" / "weights.npz"
    own.parent.mkdir(parents=True)
    own.touch()
    [line] = [x for x in facerecon("list")[1].splitlines() if x.startswith("blur6")]
    assert line.split() == ["blur6_perceptual", "blur:6", "perceptual", "yes"]


@pytest.mark.parametrize(
    ("status", "arguments", "advice"),
    [
        (2, "", "name a command"),
        (2, "fly", "unknown command"),
        (2, "list extra", "unexpected argument"),
        (2, "list --steps 3", "steps"),
        (2, "train", "--experiment is required"),
        (2, "train --experiment nope", "facerecon list"),
        (2, "train --experiment blur4_pixel --steps many", "steps"),
        (2, "train --experiment blur4_pixel --loss adversarial", "perceptual"),
        (1, "train --experiment blur4_pixel --data_dir /absent", "--data_dir"),
        (2, "evaluate --model nope", "facerecon list"),
        (2, "evaluate --model bicubic", "--obfuscation"),
        (2, "evaluate --model bicubic --obfuscation blur:4 --limit 0", "limit"),
        (1, "evaluate --model blur6_perceptual", "make blur6_perceptual"),
        (2, "reconstruct --obfuscation blur:4 --output b.png", "no picture"),
        (2, "reconstruct a.png", "--output is required"),
        (1, "reconstruct a.png --obfuscation blur:4 --output b.png", "does not exist"),
        (2, "obfuscate a.png --obfuscation blur:4 --output b.png --box 1,2,3", "X,Y,W,H"),
    ],
)
def test_mistakes_get_one_line(refusal, status, arguments, advice):
    assert advice in refusal(status, *arguments.split())


def test_a_damaged_weights_file_gets_one_line(refusal, tmp_path):
    whole = locations.shipped_weights("pixelate8_combined").read_bytes()
    (tmp_path / "weights.npz").write_bytes(whole[:-1000])
    assert "damaged" in refusal(1, "evaluate", "--model", tmp_path)


def test_list_help_and_usage_errors_do_not_import_tensorflow():
    program = (
        "import sys; from facerecon_tf.cli.main import run\n"
        "for line in sys.argv[1:]: assert run(line.split()) in (0, 2), line\n"
        "sys.exit('tensorflow' in sys.modules or 'keras' in sys.modules)"
    )
    lines = [
        "list", "--help", "train --experiment nope", "evaluate --model compact", "audit a.png",
        "reconstruct a.png --output b.png --model nope", "export --model compact",
        "export --model compact --format tflite --output a", "demo --output a.txt",
    ]  # fmt: skip
    subprocess.run([sys.executable, "-c", program, *lines], check=True)


def test_the_demo_writes_a_picture_without_chatter(tmp_path):
    command = [sys.executable, "-m", "facerecon_tf", "demo", "--output", tmp_path / "demo.png"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, f"{tmp_path / 'demo.png'}\n")
    assert (
        result.stderr.replace(
            "Matplotlib is building the font cache; this may take a moment.\n", ""
        )
        == ""
    )
    assert (tmp_path / "demo.png").stat().st_size > 50_000
