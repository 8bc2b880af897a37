"""Times the combined-loss step and inference beside plain float32 Keras and PyTorch.

Each contender has a process of its own, so that its memory can be read and the frameworks'
thread pools do not meet. They take turns, so that a busy moment slows all of them alike.
"""

import functools
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import numpy as np
from absl import app, flags

from facerecon_tf.cli.tables import print_table
from facerecon_tf.experiments import find_experiment
from facerecon_tf.hardware import describe_hardware, dtype_policy, prefer_onednn, start_tensorflow
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.portraits import portrait_crops

VGG_WEIGHTS = flags.DEFINE_string("vgg_weights", None, "Keras's VGG16 .h5 file")
ROUNDS = flags.DEFINE_integer("rounds", 12, "turns that each contender gets", lower_bound=1)

OURS, PLAIN, PYTORCH = "facerecon-tf", "plain Keras, float32", "PyTorch"
CALLS_PER_TURN = 3
EXPERIMENT = find_experiment("pixelate8_combined")

Jobs = dict[str, Callable[[], object]]


def _start_as_training_does() -> tuple[str, str]:
    prefer_onednn()
    start_tensorflow()
    return dtype_policy(), describe_hardware()


@functools.cache
def _jobs(contender: str, policy: str, vgg_weights: str | None) -> Jobs:
    portraits = list(portrait_crops().values())
    truth = np.stack([np.roll(portraits[i % 2], i, 1) for i in range(EXPERIMENT.batch_size)])
    hidden = Obfuscation.parse(EXPERIMENT.obfuscation).apply(truth)
    if contender == PYTORCH:
        from experiments.benchmarks.pytorch_peer import pytorch_jobs

        return pytorch_jobs(truth, hidden, in_bfloat16=policy != "float32")

    start_tensorflow()
    from experiments.benchmarks.plain_keras import plain_keras_jobs
    from facerecon_tf.networks.inference import compile_inference
    from facerecon_tf.networks.paper import paper_network
    from facerecon_tf.training.batches import training_batches
    from facerecon_tf.training.trainer import Trainer
    from facerecon_tf.vgg import vgg_features

    if contender == PLAIN:
        return plain_keras_jobs(truth, hidden, vgg_features(vgg_weights))

    # Only our step also pays for reading its batch and obfuscating it.
    network = paper_network(truth.mean(axis=0), policy=policy)
    step = Trainer(network, vgg_features(vgg_weights, policy=policy), EXPERIMENT).compiled_step()
    batches = iter(training_batches(truth, len(truth), 0, 0, EXPERIMENT.steps))
    infer = compile_inference(network)
    return {"train": lambda: float(step(next(batches))["loss"]), "infer": lambda: infer(hidden)}


def _take_turn(contender: str, policy: str, vgg_weights: str | None, job: str) -> list[float]:
    call = _jobs(contender, policy, vgg_weights)[job]
    seconds = []
    for _ in range(CALLS_PER_TURN):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    time.sleep(0.05)  # lets spinning worker threads go idle before the next contender starts
    return seconds


def _peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main(_: list[str]) -> None:
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(ProcessPoolExecutor(1, spawn))
            for name in (OURS, PLAIN, PYTORCH)
        }
        # Not in this process, whose peak memory its workers would inherit.
        policy, hardware = workers[OURS].submit(_start_as_training_does).result()
        seconds: dict[tuple[str, str], list[float]] = {
            (name, job): [] for job in ("train", "infer") for name in workers
        }
        for turn in range(ROUNDS.value + 1):
            for (name, job), timings in seconds.items():
                arguments = name, policy, VGG_WEIGHTS.value, job
                measured = workers[name].submit(_take_turn, *arguments).result()
                if turn:  # the first one traces the graphs
                    timings += measured
        memory = {name: worker.submit(_peak_gigabytes).result() for name, worker in workers.items()}

    median = {key: statistics.median(timings) for key, timings in seconds.items()}
    rows = [["", "s per step", "times ours", "ms per face", "times ours", "peak GB"]]
    for name in workers:
        step, batch = median[name, "train"], median[name, "infer"]
        rows.append([
            name, f"{step:.3f}", f"{step / median[OURS, 'train']:.2f}",
            f"{1000 * batch / EXPERIMENT.batch_size:.1f}", f"{batch / median[OURS, 'infer']:.2f}",
            f"{memory[name]:.1f}",
        ])  # fmt: skip
    print(f"{hardware}; ours and PyTorch in {policy}")
    print_table(rows)


if __name__ == "__main__":
    app.run(main)
