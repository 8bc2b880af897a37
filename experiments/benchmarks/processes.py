"""The time and peak memory of a whole process."""

import statistics
import subprocess
import sys
from typing import NamedTuple

from facerecon_tf.errors import FaceReconError

# A process's peak memory starts at its parent's, so a small one stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: list[str]  # the lines that it printed


def python_cost(*arguments: object, status: int = 0) -> Cost:
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    *output, figures = done.stdout.splitlines()
    actual, seconds, megabytes = map(float, figures.split())
    if actual != status:
        raise FaceReconError(f"{arguments} exited with {actual:.0f}: {done.stderr[-2000:]}")
    return Cost(seconds, megabytes, output)


def command_cost(*arguments: object, status: int = 0) -> Cost:
    return python_cost("-m", "facerecon_tf", *arguments, status=status)


def median_cost(costs: list[Cost]) -> Cost:
    seconds, megabytes, _ = zip(*costs, strict=True)
    return Cost(statistics.median(seconds), max(megabytes), costs[0].output)
