"""Two logical devices in one process, and processes on loopback, beside one device."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from facerecon_tf.archives import read_archive
from facerecon_tf.cli import main

STEPS = 5
# Four faces, which three replicas must share unequally. The low rate keeps rounding from growing.
COMMON = "--steps", STEPS, "--batch_size", 4, "--precision", "float32", "--residual_blocks", 0
RUNS = {
    "paper": ("--experiment", "blur4_pixel", "--learning_rate", 1e-4),
    "compact": (
        "--experiment",
        "compact",
        "--width",
        8,
        "--stage_steps",
        3,
        "--learning_rate",
        0.1,
    ),
}
PROGRAM = """
from facerecon_tf import hardware; hardware.start_tensorflow()
import tensorflow as tf
[cpu] = tf.config.list_physical_devices("CPU")
devices = [tf.config.LogicalDeviceConfiguration()] * {devices}
tf.config.set_logical_device_configuration(cpu, devices)
from facerecon_tf.training import loop; loop.CHECKPOINT_SECONDS = 0
from facerecon_tf.cli.main import main; main()
"""


@pytest.fixture(scope="module")
def train(crops_dir):
    def arguments(run, folder, *more):
        flags = *RUNS[run], *COMMON, "--data_dir", crops_dir, "--workdir", folder, *more
        return ["train", *map(str, flags)]

    return arguments


@pytest.fixture(scope="module")
def alone(train, tmp_path_factory):
    folders = {run: tmp_path_factory.mktemp(run) for run in RUNS}
    assert all(main.run(train(run, folder)) == 0 for run, folder in folders.items())
    return folders


def start(arguments, devices=1, **environment):
    command = [sys.executable, "-c", PROGRAM.format(devices=devices), *arguments]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, env=os.environ | environment, text=True, **pipes)


@contextmanager
def workers(*argument_lists, indices=(0, 1)):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in indices]
        cluster = {"worker": [f"127.0.0.1:{x.getsockname()[1]}" for x in sockets]}
    with ExitStack() as stack:
        processes = []
        for index, arguments in zip(indices, argument_lists, strict=True):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            process = start(arguments, TF_CONFIG=config, no_proxy="127.0.0.1")
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        yield processes


def finish(process):
    out, err = process.communicate(timeout=300)
    return process.returncode, out, err


def saved_step(folder):
    path = folder / "checkpoint.npz"
    return len(read_archive(path)[1].get("losses/loss", ())) if path.exists() else 0


def assert_follows(folder, single, replicas):
    (header, actual), (_, expected) = (read_archive(x / "checkpoint.npz") for x in (folder, single))
    assert [stage["replicas"] for stage in header["history"]["stages"]] == replicas
    np.testing.assert_allclose(actual["losses/loss"], expected["losses/loss"], rtol=1e-3)
    for name in expected:
        if "moving" in name or name == "last/kernel":
            error = np.linalg.norm(actual[name] - expected[name])
            assert error < 0.02 * np.linalg.norm(expected[name]), name


@pytest.mark.parametrize("run", RUNS)
def test_two_devices_follow_one(train, alone, tmp_path, run):
    with start(train(run, tmp_path), devices=2) as process:
        status, _, err = finish(process)
    assert status == 0, err
    assert_follows(tmp_path, alone[run], [2])


def test_two_workers_and_then_three_follow_one_device_through_a_kill(train, alone, tmp_path):
    folder = tmp_path / "chief"
    arguments = train("paper", folder), train("paper", tmp_path / "other")
    with workers(*arguments) as (chief, other):
        while saved_step(folder) < 2 and chief.poll() is None:
            time.sleep(0.02)
        other.send_signal(signal.SIGKILL)
        status, _, err = finish(chief)
    assert status == 1 and "lost contact" in err.splitlines()[-1] and "Traceback" not in err, err
    assert 2 <= (step := saved_step(folder)) < STEPS

    with workers(*arguments, arguments[1], indices=range(3)) as processes:
        chief, other, third = map(finish, processes)
    assert (chief[0], other[0], third[0]) == (0, 0, 0), (chief, other, third)
    assert f"Resuming after step {step}" in chief[2] and "psnr" in chief[1]
    assert_follows(folder, alone["paper"], [2, 3])
    assert other[1] == "" and list(tmp_path.iterdir()) == [folder]


def test_a_second_worker_on_one_port_is_refused_and_the_first_can_be_stopped(train, tmp_path):
    with workers(*[train("compact", tmp_path)] * 2, indices=(1, 1)) as processes:
        while all(process.poll() is None for process in processes):
            time.sleep(0.05)
        refused, waiting = sorted(processes, key=lambda process: process.poll() is None)
        assert "own index" in finish(refused)[2].splitlines()[-1] and refused.returncode == 1
        assert "Waiting for the worker at 127.0.0.1" in waiting.stderr.readline()
        waiting.terminate()
        assert finish(waiting)[0] == 1


def test_workers_with_other_flags_are_refused(train, tmp_path):
    with workers(train("compact", tmp_path), train("compact", tmp_path, "--seed", 1)) as processes:
        for status, _, err in map(finish, processes):
            assert status == 1 and "workers differ" in err, err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "config",
    [
        "worker0",
        "[]",
        '{"cluster": {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}}',
        '{"cluster": {"worker": ["127.0.0.1:1"], "ps": ["127.0.0.1:2"]}, "task": {"type": "ps"}}',
    ],
)
def test_a_wrong_tf_config_gets_one_line(train, tmp_path, refusal, monkeypatch, config):
    monkeypatch.setenv("TF_CONFIG", config)
    assert "TF_CONFIG must be" in refusal(2, *train("paper", tmp_path))
