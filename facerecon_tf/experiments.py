"""The experiment table, and the settings of one run."""

import csv
import dataclasses
import math
from dataclasses import dataclass
from typing import Any

from facerecon_tf import locations
from facerecon_tf.errors import UsageError
from facerecon_tf.obfuscation import Obfuscation

LOSSES = ("pixel", "perceptual", "combined")
PRECISIONS = ("auto", "bfloat16", "float32")
VGG_LAYERS = tuple(
    f"block{block}_conv{i}"
    for block, depth in enumerate((2, 2, 3, 3, 3), 1)
    for i in range(1, depth + 1)
)
_RANGES = {
    "rho": (0, 1e9),
    "learning_rate": (1e-12, math.inf),
    "batch_size": (1, 4096),
    "residual_blocks": (0, 100),
    "steps": (1, 100_000_000),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class Experiment:
    """Everything that decides a run's weights, but the data. Defaults are the paper's."""

    name: str
    obfuscation: str
    loss: str
    rho: float = 1.0
    learning_rate: float = 1e-3
    batch_size: int = 8
    residual_blocks: int = 3
    vgg_layer: str = "block2_conv2"
    steps: int = 15_000
    seed: int = 0
    precision: str = "auto"

    def __post_init__(self) -> None:
        object.__setattr__(self, "obfuscation", str(Obfuscation.parse(self.obfuscation)))
        for setting, (low, high) in _RANGES.items():
            if not low <= getattr(self, setting) <= high:
                raise UsageError(f"--{setting} must be from {low} to {high}")

    @property
    def uses_vgg(self) -> bool:
        return self.loss != "pixel"

    def with_overrides(self, **settings: Any) -> "Experiment":
        """This experiment with every setting that is not None replaced."""
        given = {key: value for key, value in settings.items() if value is not None}
        changed = dataclasses.replace(self, **given)
        if "rho" in given and changed.loss != "combined":
            raise UsageError("--rho weighs the combined loss only: add --loss combined")
        if "vgg_layer" in given and not changed.uses_vgg:
            raise UsageError("--vgg_layer has no effect on the pixel loss: add --loss combined")
        return changed

    def overrides(self) -> dict[str, Any]:
        """The settings that differ from this experiment's row in the table."""
        row = vars(find_experiment(self.name))
        return {key: value for key, value in vars(self).items() if value != row[key]}


def all_experiments() -> list[Experiment]:
    return [
        Experiment(row["name"], row["obfuscation"], row["loss"], float(row["rho"] or 1))
        for row in _rows("experiments.csv").values()
    ]


def find_experiment(name: str) -> Experiment:
    for experiment in all_experiments():
        if experiment.name == name:
            return experiment
    raise UsageError(f"unknown experiment {name!r}: `facerecon list` shows the names")


def ships_weights(name: str) -> bool:
    return _rows("experiments.csv")[name]["ships_weights"] == "yes"


def published_scores(name: str, split: str = "validation") -> dict[str, float] | None:
    """The paper's `psnr` and `ssim_paper`, where it gives them."""
    row = _rows("published.csv").get(name, {})
    if f"{split}_psnr" not in row:
        return None
    return {metric: float(row[f"{split}_{metric}"]) for metric in ("psnr", "ssim_paper")}


def _rows(table: str) -> dict[str, dict[str, str]]:
    with (locations.EXPERIMENTS / table).open(newline="", encoding="utf-8-sig") as file:
        return {row["name"]: row for row in csv.DictReader(file)}
