"""The compact model's run, made tiny."""

import json

import numpy as np
import pytest

from facerecon_tf import lfw
from facerecon_tf.archives import read_archive, write_archive
from facerecon_tf.cli import main
from facerecon_tf.experiments import find_experiment
from facerecon_tf.training.compact_trainer import StagedRate
from facerecon_tf.training.run_folder import default_workdir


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
    # Until its last stage, a run does not depend on its length.
    assert facerecon(*train(first, "--last_stage", 2, "--steps", 20))[0] == 0
    assert "already past" in refusal(1, *train(first, "--last_stage", 1))
    start = "--start_from", first / "weights.npz"
    assert "--decay_steps 105000" in refusal(1, *train(second, *start, "--decay_steps", 9))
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


def test_a_run_that_has_cooled_keeps_its_length(train, unbroken, refusal):
    assert "--steps 7" in refusal(1, *train(unbroken, "--steps", 9))


def test_a_checkpoint_that_names_no_decay_fell_over_its_own_steps(
    train, unbroken, tmp_path, facerecon, refusal
):
    header, arrays = read_archive(unbroken / "checkpoint.npz")
    del header["experiment"]["decay_steps"], header["sources"]["--fine_tune"]
    write_archive(tmp_path / "checkpoint.npz", header, arrays)
    assert "--decay_steps 7" in refusal(1, *train(tmp_path))
    assert facerecon(*train(tmp_path, "--decay_steps", 7))[0] == 0


@pytest.mark.parametrize(
    ("stage_steps", "decay_steps", "expected"),
    [
        (500, 1000, [0.01, 0.8, 0.501, 0.005, 0.4, 0.001]),
        (500, 10, [0.01, 0.8, 0.501, 0.005, 0.4, 0.001]),
        (500, 2000, [0.01, 0.9, 0.7505, 0.0075, 0.6, 0.0015]),
        (7000, 2000, [0.01, 0.8, 0.501, 0.5, 0.4, 0.001]),
    ],
)
def test_the_rate_falls_to_zero_and_warms_up_in_each_stage(stage_steps, decay_steps, expected):
    run = find_experiment("compact").with_overrides(
        steps=1000, learning_rate=1.0, stage_steps=stage_steps, decay_steps=decay_steps
    )
    rates = [float(StagedRate(run)(step)) for step in (0, 200, 499, 500, 600, 999)]
    assert rates == pytest.approx(expected, rel=1e-3)


def test_fine_tuning_starts_from_the_named_weights(train, unbroken, tmp_path, facerecon, refusal):
    standing_still = "--steps", 1, "--learning_rate", 1e-12, "--seed", 1
    assert facerecon(*train(tmp_path, *standing_still, "--fine_tune", unbroken))[0] == 0
    actual, expected = (read_archive(x / "weights.npz")[1] for x in (tmp_path, unbroken))
    assert all(np.allclose(actual[name], expected[name], atol=1e-7) for name in expected)
    assert "another --fine_tune" in refusal(1, *train(tmp_path, *standing_still))


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        ("linear", "takes a network"),
        ("blur4_combined", "--experiment blur4_combined"),
        ("compact", "--width 64"),
    ],
)
def test_fine_tuning_needs_the_same_network(model, remedy, train, tmp_path, refusal):
    assert remedy in refusal(2, *train(tmp_path / "run", "--fine_tune", model))
    assert not (tmp_path / "run").exists()


def test_a_fine_tuned_run_never_takes_the_experiments_folder():
    run = find_experiment("compact")
    folders = {default_workdir(run, lfw.DIGEST, start) for start in (None, "a" * 64, "b" * 64)}
    assert len(folders) == 3
