"""Storing a network's weights and building it again from them."""

from pathlib import Path

import keras
import numpy as np

from facerecon_tf.archives import Arrays, damaged, read_archive, write_archive
from facerecon_tf.errors import UsageError
from facerecon_tf.experiments import Experiment
from facerecon_tf.hardware import dtype_policy
from facerecon_tf.images import FACE_SHAPE
from facerecon_tf.networks.paper import paper_network


def named_weights(network: keras.Model) -> dict[str, keras.Variable]:
    return {f"{layer.name}/{w.name}": w for layer in network.layers for w in layer.weights}


def assign_all(variables: dict[str, keras.Variable], arrays: Arrays, source: Path) -> None:
    for name, variable in variables.items():
        array = arrays.get(name)
        if array is None or array.shape != variable.shape or not np.isfinite(array).all():
            raise damaged(source)
        variable.assign(array.astype(variable.dtype))


def save_network(path: Path, network: keras.Model, experiment: Experiment) -> None:
    """Kernels go to float16. The rest is tiny and stays float32, as variances can overflow."""
    arrays = {name: weight.numpy() for name, weight in named_weights(network).items()}
    for name, array in arrays.items():
        if name.endswith("/kernel") and np.abs(array).max() <= np.finfo(np.float16).max:
            arrays[name] = array.astype(np.float16)
    write_archive(path, {"experiment": vars(experiment)}, arrays)


def load_network(path: Path) -> tuple[keras.Model, Experiment]:
    """Reads a weights file or a checkpoint."""
    header, arrays = read_archive(path)
    try:
        experiment = Experiment(**header["experiment"])
        policy = dtype_policy("float32" if experiment.precision == "float32" else "auto")
    except (KeyError, TypeError, UsageError) as error:
        raise damaged(path) from error
    network = paper_network(np.zeros(FACE_SHAPE), experiment.residual_blocks, policy)
    assign_all(named_weights(network), arrays, path)
    return network, experiment
