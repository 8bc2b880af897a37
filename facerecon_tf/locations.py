"""Where the experiment table, weights, results, runs and downloads live."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from facerecon_tf.errors import FaceReconError

_APP = "facerecon-tf"
_PACKAGE = Path(__file__).resolve().parent

IN_CHECKOUT = not (_PACKAGE / "bundled").is_dir()
ROOT = _PACKAGE.parent if IN_CHECKOUT else _PACKAGE / "bundled"
EXPERIMENTS = ROOT / "experiments"

# The files of a run folder.
CHECKPOINT = "checkpoint.npz"
WEIGHTS = "weights.npz"
RECORD = "record.json"


def shipped_weights(name: str) -> Path:
    return ROOT / "weights" / f"{name}.npz"


def shipped_record(name: str) -> Path:
    return EXPERIMENTS / "results" / f"{name}.json"


def runs_dir() -> Path:
    return (ROOT if IN_CHECKOUT else platformdirs.user_data_path(_APP)) / "runs"


def cache_dir() -> Path:
    return Path(os.environ.get("FACERECON_CACHE") or platformdirs.user_cache_path(_APP))


@contextmanager
def writing_to_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FaceReconError(
            f"cannot write to the cache, {cache_dir()} ({error.strerror or error}): "
            "set FACERECON_CACHE to another folder"
        ) from error


def trained_weights(name: str) -> Path | None:
    """An experiment's shipped weights, or else those of the user's own finished run."""
    candidates = shipped_weights(name), runs_dir() / name / WEIGHTS
    return next((path for path in candidates if path.is_file()), None)
