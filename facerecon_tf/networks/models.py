"""Finding a model by its name or path. TensorFlow starts only if the model needs it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facerecon_tf.experiments import COMPACT, Experiment
from facerecon_tf.hardware import start_tensorflow
from facerecon_tf.networks.bicubic import bicubic
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.linear import LinearEstimator
from facerecon_tf.networks.names import weights_path
from facerecon_tf.networks.refinement import CompactEstimator
from facerecon_tf.obfuscation import Obfuscation

if TYPE_CHECKING:
    import keras


@dataclass(frozen=True)
class Model:
    """`reconstruct` maps uint8 (N, H, W, 3) faces, and what was done to them, to estimates.

    A model that was trained for one obfuscation takes 112 px faces; the others take any size.
    """

    reconstruct: Callable[[np.ndarray, Obfuscation], np.ndarray]
    trained_for: Obfuscation | None = None


def load_model(name: str | Path) -> Model:
    """`bicubic`, `linear`, an experiment's name, or the path of a run or of a weights file."""
    if path := weights_path(name):
        return _load_trained(path.resolve(), path.stat().st_mtime_ns)
    return Model(bicubic if name == "bicubic" else linear_estimator())


@functools.cache
def linear_estimator() -> LinearEstimator:
    return LinearEstimator(FacePrior.shipped())


@functools.lru_cache(maxsize=4)
def _load_trained(path: Path, _modified: int) -> Model:
    start_tensorflow()
    from facerecon_tf.networks.weights import load_network

    return network_as_model(*load_network(path))


def network_as_model(network: keras.Model, experiment: Experiment) -> Model:
    from facerecon_tf.networks.inference import compile_inference, compile_refiner

    if experiment.name == COMPACT:
        return Model(CompactEstimator(FacePrior.shipped(), compile_refiner(network)))
    infer = compile_inference(network)
    return Model(lambda hidden, _: infer(hidden), Obfuscation.parse(experiment.obfuscation))
