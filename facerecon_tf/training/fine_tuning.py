"""Starting a new run from a trained network's weights."""

import keras

from facerecon_tf.archives import read_archive
from facerecon_tf.errors import UsageError
from facerecon_tf.experiments import COMPACT, Experiment
from facerecon_tf.networks.names import weights_path
from facerecon_tf.networks.weights import assign_all, named_weights, stored_experiment
from facerecon_tf.vgg import weights_digest


def adopt_weights(network: keras.Model, experiment: Experiment, model: str) -> str:
    """Gives `network` the weights of `model`, a name or path, and returns their digest."""
    path = weights_path(model)
    if path is None:
        raise UsageError(f"--fine_tune takes a network, which {model} is not")
    header, arrays = read_archive(path)
    source = stored_experiment(header, path)
    if (source.name == COMPACT) != (experiment.name == COMPACT):
        raise UsageError(f"{model} holds another kind of network: use --experiment {source.name}")
    for setting in "width", "residual_blocks":
        if (value := vars(source).get(setting)) != vars(experiment).get(setting):
            raise UsageError(f"{model} holds a network of another size: add --{setting} {value}")
    assign_all(named_weights(network), arrays, path)
    return weights_digest(network)
