"""Storing a network's weights and building it again from them."""

from pathlib import Path
from typing import Any

import keras
import numpy as np

from facerecon_tf.archives import Arrays, damaged, read_archive, write_archive
from facerecon_tf.errors import UsageError
from facerecon_tf.experiments import COMPACT, CompactExperiment, Experiment
from facerecon_tf.hardware import dtype_policy
from facerecon_tf.images import FACE_SHAPE
from facerecon_tf.networks.compact import compact_network
from facerecon_tf.networks.paper import paper_network


def named_weights(network: keras.Model) -> dict[str, keras.Variable]:
    return {f"{layer.name}/{w.name}": w for layer in network.layers for w in layer.weights}


def assign_all(variables: dict[str, keras.Variable], arrays: Arrays, source: Path) -> None:
    for name, variable in variables.items():
        array = arrays.get(name)
        if array is None or array.shape != variable.shape or not np.isfinite(array).all():
            raise damaged(source)
        variable.assign(array.astype(variable.dtype))


def as_stored(name: str, array: np.ndarray) -> np.ndarray:
    """Kernels go to float16. The rest is small and stays float32, as variances can overflow."""
    fits = name.endswith("/kernel") and np.abs(array).max() <= np.finfo(np.float16).max
    return array.astype(np.float16) if fits else array


def stored_weights(network: keras.Model) -> Arrays:
    return {name: as_stored(name, x.numpy()) for name, x in named_weights(network).items()}


def save_network(path: Path, network: keras.Model, experiment: Experiment) -> None:
    write_archive(path, {"experiment": vars(experiment)}, stored_weights(network))


def stored_experiment(header: dict[str, Any], source: Path) -> Experiment:
    try:
        settings = header["experiment"]
        if settings["name"] != COMPACT:
            return Experiment(**settings)
        # A file that names no decay is of a run whose rate fell evenly over all its steps.
        return CompactExperiment(**{"decay_steps": settings["steps"]} | settings)
    except (KeyError, TypeError, UsageError) as error:
        raise damaged(source) from error


def load_network(path: Path, precision: str = "auto") -> tuple[keras.Model, Experiment]:
    """Reads a weights file or a checkpoint. One that was trained in float32 runs in it."""
    header, arrays = read_archive(path)
    experiment = stored_experiment(header, path)
    policy = dtype_policy("float32" if experiment.precision == "float32" else precision)
    network = new_network(experiment, policy, np.zeros(FACE_SHAPE))
    assign_all(named_weights(network), arrays, path)
    return network, experiment


def new_network(experiment: Experiment, policy: str, mean_face: np.ndarray) -> keras.Model:
    depth, seed = experiment.residual_blocks, experiment.seed
    if isinstance(experiment, CompactExperiment):
        return compact_network(experiment.width, depth, policy, seed)
    return paper_network(mean_face, depth, policy, seed)
