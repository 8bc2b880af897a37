"""The experiment table, and the settings of one run."""

import csv
import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Self

from facerecon_tf import locations
from facerecon_tf.errors import UsageError
from facerecon_tf.obfuscation import Obfuscation

COMPACT = "compact"
PAPER_OBFUSCATIONS = ("blur:4", "blur:6", "blur:8", "pixelate:8", "pixelate:12", "pixelate:16")
PAPER_LOSSES = ("pixel", "perceptual", "combined")
COMPACT_LOSSES = ("log_pixel", "log_combined", "pixel")
LOSSES = tuple(dict.fromkeys(PAPER_LOSSES + COMPACT_LOSSES))
OPTIMIZERS = ("muon", "adam")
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
    "width": (1, 512),
    "paper_share": (0, 1),
    "weight_decay": (0, 10),
    "averaged_steps": (1, 1_000_000),
    "stage_steps": (1, 100_000_000),
    "decay_steps": (1, 100_000_000),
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
        self._check_choices()
        for setting, value in vars(self).items():
            low, high = _RANGES.get(setting, (value, value))
            if not low <= value <= high:
                raise UsageError(f"--{setting} must be from {low} to {high}")

    def _check_choices(self) -> None:
        object.__setattr__(self, "obfuscation", str(Obfuscation.parse(self.obfuscation)))
        if self.loss not in PAPER_LOSSES:
            raise UsageError(f"--loss for the paper's network is one of {', '.join(PAPER_LOSSES)}")

    @property
    def uses_vgg(self) -> bool:
        return not self.loss.endswith("pixel")

    @property
    def scored_on(self) -> str:
        """The obfuscation of its learning curves and headline scores."""
        return self.obfuscation

    def stage_ends(self) -> list[int]:
        return [self.steps]

    def with_overrides(self, **settings: Any) -> Self:
        """This experiment with every setting that is not None replaced."""
        given = {key: value for key, value in settings.items() if value is not None}
        for setting in given.keys() - vars(self).keys():
            raise UsageError(f"--{setting} is a setting of {COMPACT} only")
        changed = dataclasses.replace(self, **given)
        if "rho" in given and not changed.loss.endswith("combined"):
            raise UsageError("--rho weighs a combined loss only: choose one with --loss")
        if "vgg_layer" in given and not changed.uses_vgg:
            raise UsageError("--vgg_layer has no effect on a pixel loss: choose another --loss")
        return changed

    def overrides(self) -> dict[str, Any]:
        """The settings that differ from this experiment's row in the table."""
        row = vars(find_experiment(self.name))
        return {key: value for key, value in vars(self).items() if value != row[key]}


@dataclass(frozen=True)
class CompactExperiment(Experiment):
    """The compact model's recipe. `residual_blocks` are per level, down and up."""

    learning_rate: float = 6e-4
    batch_size: int = 32
    residual_blocks: int = 2
    steps: int = 41_000
    width: int = 64
    paper_share: float = 0.4
    optimizer: str = "muon"
    weight_decay: float = 0.15
    averaged_steps: int = 500
    stage_steps: int = 7_000
    decay_steps: int = 105_000

    def _check_choices(self) -> None:
        if self.obfuscation != "any":
            raise UsageError(f"--obfuscation has no effect on {COMPACT}, which trains on all")
        if self.loss not in COMPACT_LOSSES:
            raise UsageError(f"--loss for {COMPACT} is one of {', '.join(COMPACT_LOSSES)}")
        if self.rho == 0:
            raise UsageError(f"--rho for {COMPACT} must be above 0")

    @property
    def scored_on(self) -> str:
        return "pixelate:8"

    def stage_ends(self) -> list[int]:
        return [*range(self.stage_steps, self.steps, self.stage_steps), self.steps]

    @property
    def last_stage_start(self) -> int:
        return (self.steps - 1) // self.stage_steps * self.stage_steps

    @property
    def horizon(self) -> int:
        """The step at which the rate would reach zero if it fell as in the first stage."""
        return max(self.decay_steps, self.steps) if self.last_stage_start else self.steps

    def falls_like(self, other: Self, step: int) -> bool:
        """Whether the rate falls alike in both runs up to `step`, though one may be longer."""
        is_cooling = step > min(self.last_stage_start, other.last_stage_start)
        return self.horizon == other.horizon and (self.steps == other.steps or not is_cooling)


def all_experiments() -> list[Experiment]:
    return [
        (CompactExperiment if row["name"] == COMPACT else Experiment)(
            row["name"], row["obfuscation"], row["loss"], float(row["rho"] or 1)
        )
        for row in _rows("experiments.csv").values()
    ]


def paper_experiments() -> list[Experiment]:
    return [experiment for experiment in all_experiments() if experiment.name != COMPACT]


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
