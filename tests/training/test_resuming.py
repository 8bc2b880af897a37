import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from facerecon_tf.archives import read_archive
from facerecon_tf.cli import main
from facerecon_tf.training import loop
from facerecon_tf.training.history import History

STEPS = 9  # batches of two from six faces, so several epochs
ADD_STEP = History.add_step


@pytest.fixture(scope="module")
def train(crops_dir):
    settings = "--batch_size", 2, "--residual_blocks", 0, "--data_dir", crops_dir
    arguments = "train", "--experiment", "blur4_pixel", "--steps", STEPS, *settings
    return lambda folder, *more: [str(x) for x in (*arguments, "--workdir", folder, *more)]


@pytest.fixture(scope="module")
def unbroken(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert main.run(train(folder)) == 0
    return folder


def saved_step(folder):
    path = folder / "checkpoint.npz"
    return int(read_archive(path)[1]["adam/iterations"]) if path.exists() else 0


def assert_same_run(folder, unbroken):
    for name in "checkpoint.npz", "weights.npz":
        actual, expected = (read_archive(x / name)[1] for x in (folder, unbroken))
        assert actual.keys() == expected.keys()
        assert all(np.array_equal(actual[key], expected[key]) for key in expected)


def signal_at(monkeypatch, step, number):
    def add_then_signal(history, losses):
        ADD_STEP(history, losses)
        if history.step == step - 1:
            signal.raise_signal(number)

    monkeypatch.setattr(History, "add_step", add_then_signal)


def test_ctrl_c_and_sigterm_save_first(train, unbroken, tmp_path, monkeypatch, refusal, facerecon):
    for step, number in (4, signal.SIGINT), (6, signal.SIGTERM):
        signal_at(monkeypatch, step, number)
        assert f"saved at step {step} of" in refusal(1, *train(tmp_path))
        assert saved_step(tmp_path) == step
    assert "not finished" in refusal(1, "demo", "--model", tmp_path)
    assert facerecon(*train(tmp_path))[0] == 0
    assert_same_run(tmp_path, unbroken)
    stages = read_archive(tmp_path / "checkpoint.npz")[0]["history"]["stages"]
    assert [stage["first_step"] for stage in stages] == [1, 5, 7]


def test_a_killed_run_resumes_and_excludes_others(train, unbroken, tmp_path, refusal, facerecon):
    assert loop.CHECKPOINT_SECONDS < 120
    # Saving at every step makes it likely that the kill falls inside a write.
    program = (
        "from facerecon_tf import hardware; hardware.start_tensorflow()\n"
        "from facerecon_tf.training import loop; loop.CHECKPOINT_SECONDS = 0\n"
        "from facerecon_tf.cli.main import main; main()"
    )
    with subprocess.Popen([sys.executable, "-c", program, *train(tmp_path)]) as process:
        try:
            while saved_step(tmp_path) < 2 and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGSTOP)
            assert "another process" in refusal(1, *train(tmp_path))
        finally:
            process.kill()
    assert 2 <= saved_step(tmp_path) < STEPS
    assert facerecon(*train(tmp_path))[0] == 0
    assert_same_run(tmp_path, unbroken)
    assert not list(tmp_path.glob(".*"))


def test_a_finished_run_can_go_on_for_longer(train, unbroken, tmp_path, facerecon):
    assert facerecon(*train(tmp_path, "--steps", 5))[0] == 0
    status, out, _ = facerecon(*train(tmp_path, "--json"))
    assert status == 0 and json.loads(out)["validation"]["count"] == 2
    assert_same_run(tmp_path, unbroken)


def test_other_settings_are_refused(train, unbroken, refusal, tmp_path):
    before = (unbroken / "checkpoint.npz").read_bytes()
    assert "--seed 0" in refusal(1, *train(unbroken, "--seed", 1))
    assert f"--steps {STEPS}" in refusal(1, *train(unbroken, "--steps", 3))
    for i in range(3):
        Image.new("RGB", (112, 112)).save(tmp_path / f"{i}.png")
    assert "another --data_dir" in refusal(1, *train(unbroken, "--data_dir", tmp_path))
    assert (unbroken / "checkpoint.npz").read_bytes() == before


@pytest.mark.parametrize("seconds", [0, 60])
def test_divergence_keeps_the_last_good_checkpoint(train, tmp_path, refusal, monkeypatch, seconds):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", seconds)
    assert "not finite" in refusal(1, *train(tmp_path, "--learning_rate", 1e36))
    assert all(np.isfinite(x).all() for x in read_archive(tmp_path / "checkpoint.npz")[1].values())
    assert not (tmp_path / "weights.npz").exists()


def test_a_damaged_checkpoint_is_named_and_kept(train, tmp_path, refusal):
    (tmp_path / "checkpoint.npz").write_bytes(b"half")
    assert "damaged" in refusal(1, *train(tmp_path))
    assert (tmp_path / "checkpoint.npz").read_bytes() == b"half"


@pytest.mark.parametrize("name", ["weights.npz", "record.json"])
def test_results_without_their_checkpoint_are_not_trained_over(train, tmp_path, refusal, name):
    (tmp_path / name).write_bytes(b"finished")
    assert "without its checkpoint" in refusal(1, *train(tmp_path))
    assert (tmp_path / name).read_bytes() == b"finished"


def test_tensorboard_gets_losses_scores_and_pictures(unbroken):
    [path] = (unbroken / "tensorboard").iterdir()
    events = LegacyEventFileLoader(str(path)).Load()
    steps = {value.tag: event.step for event in events for value in event.summary.value}
    scores = ("loss", "pixel", "psnr", "ssim", "ssim_paper", "truth_input_output")
    tags = ["train/loss", "train/pixel", *(f"validation/{name}" for name in scores)]
    assert steps == dict.fromkeys(tags, STEPS)
