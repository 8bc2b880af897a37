"""The compact model's run, made tiny."""

import json

import numpy as np
import pytest

from facerecon_tf.archives import read_archive
from facerecon_tf.cli import main
from facerecon_tf.experiments import find_experiment
from facerecon_tf.training.compact_trainer import StagedRate


@pytest.fixture(scope="module")
def train(crops_dir):
    arguments = (
        "train", "--experiment", "compact", "--data_dir", crops_dir, "--steps", 7,
        "--stage_steps", 3, "--batch_size", 2, "--width", 8, "--residual_blocks", 0,
    )  # fmt: skip
    return lambda folder, *more: [str(x) for x in (*arguments, "--workdir", folder, *more)]


@pytest.fixture(scope="module")
def unbroken(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert main.run(train(folder)) == 0
    return folder


def test_a_stage_needs_only_the_last_ones_weights(train, unbroken, tmp_path, facerecon, refusal):
    first, second = tmp_path / "first", tmp_path / "second"
    assert facerecon(*train(first, "--last_stage", 2))[0] == 0
    assert "already past" in refusal(1, *train(first, "--last_stage", 1))
    start = "--start_from", first / "weights.npz"
    assert "--steps 7" in refusal(1, *train(second, *start, "--steps", 9))
    assert "after step 6" in facerecon(*train(second, *start))[2]

    actual, expected = (read_archive(x / "weights.npz")[1] for x in (second, unbroken))
    assert actual.keys() == expected.keys() and np.abs(expected["last/kernel"]).max() > 0
    assert all(np.array_equal(actual[name], expected[name]) for name in expected)


def test_only_a_stage_can_be_started_from(train, unbroken, tmp_path, refusal):
    for name in "weights.npz", "checkpoint.npz":
        assert "unfinished" in refusal(1, *train(tmp_path, "--start_from", unbroken / name))


def test_a_run_is_a_model_for_any_obfuscation(unbroken, crops_dir, facerecon):
    command = "evaluate", "--model", unbroken, "--data_dir", crops_dir, "--json"
    scores = json.loads(facerecon(*command, "--obfuscation", "box:9")[1])
    assert scores["psnr"] > scores["input"]["psnr"] + 3


def test_the_rate_falls_to_zero_and_warms_up_in_each_stage():
    settings = {"steps": 1000, "stage_steps": 500, "learning_rate": 1.0}
    rate = StagedRate(find_experiment("compact").with_overrides(**settings))
    rates = [float(rate(step)) for step in (0, 200, 499, 500, 600, 999)]
    assert rates == pytest.approx([0.01, 0.8, 0.501, 0.005, 0.4, 0.001], rel=1e-3)
