"""What a run has done so far, and on what."""

import subprocess
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from facerecon_tf import locations
from facerecon_tf.hardware import describe_hardware

LOSS_INTERVAL = 50

Curves = dict[str, list[float]]


@dataclass
class History:
    losses: dict[str, list[float]] = field(default_factory=dict)  # each term, at every step
    monitoring: list[dict[str, float]] = field(default_factory=list)
    stages: list[dict[str, Any]] = field(default_factory=list)  # one per process that trained
    seconds: float = 0.0

    @property
    def step(self) -> int:
        return len(self.losses.get("loss", ()))

    def add_step(self, losses: dict[str, float]) -> None:
        for name, value in losses.items():
            self.losses.setdefault(name, []).append(value)

    def begin_stage(self, policy: str, replicas: int) -> None:
        stage = {
            "first_step": self.step + 1,
            "commit": _current_commit(),
            "precision": policy,
            "hardware": describe_hardware(),
            "replicas": replicas,
            "versions": {"tensorflow": tf.__version__, "keras": keras.__version__},
        }
        self.stages = [*(x for x in self.stages if x["first_step"] <= self.step), stage]

    def mean_losses(self, step: int) -> dict[str, float]:
        """Each term's mean over the interval that ends at `step`."""
        start = (step - 1) // LOSS_INTERVAL * LOSS_INTERVAL
        return {name: float(np.mean(values[start:step])) for name, values in self.losses.items()}

    def curves(self) -> dict[str, Curves]:
        steps = [*range(LOSS_INTERVAL, self.step, LOSS_INTERVAL), self.step]
        training = [{"step": step, **self.mean_losses(step)} for step in steps]
        return {"train": _columns(training), "validation": _columns(self.monitoring)}


def _columns(rows: list[dict[str, float]]) -> Curves:
    return {key: [round(x[key], 5) for x in rows] for key in rows[-1]}


def _current_commit() -> str | None:
    """None outside a git checkout. Ends in `-dirty` if the code or the table was edited."""
    if not (locations.ROOT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        return subprocess.check_output(
            ["git", "-C", locations.ROOT, *arguments], text=True, stderr=subprocess.DEVNULL
        ).strip()

    try:
        edited = git("status", "--porcelain", "facerecon_tf", "experiments/experiments.csv")
        return git("rev-parse", "HEAD") + ("-dirty" if edited else "")
    except OSError, subprocess.CalledProcessError:
        return None
