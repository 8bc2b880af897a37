"""Which weights a model's name stands for. It loads nothing, so that a wrong name fails at once."""

from pathlib import Path

from facerecon_tf import locations
from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.experiments import all_experiments

BASELINES = ("bicubic", "linear")


def weights_path(name: str | Path) -> Path | None:
    """None for a baseline. Else `name` is an experiment's, or the path of a run or of weights."""
    if name in BASELINES:
        return None
    if name in [experiment.name for experiment in all_experiments()]:
        if weights := locations.trained_weights(str(name)):
            return weights
        raise FaceReconError(
            f"{name} is not trained yet: run `make {name}` or `facerecon train --experiment {name}`"
        )
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if (path / locations.WEIGHTS).is_file():
        return path / locations.WEIGHTS
    if (path / locations.CHECKPOINT).is_file():
        raise FaceReconError(
            f"the run in {name} is not finished: train again to resume it, "
            f"or use --model {path / locations.CHECKPOINT}"
        )
    raise UsageError(
        f"unknown model {str(name)!r}: "
        "give compact, linear, bicubic, a name from `facerecon list`, or a run's path"
    )


def obfuscation_needed(name: str) -> UsageError:
    return UsageError(f"{name} takes any obfuscation: name one with --obfuscation")
