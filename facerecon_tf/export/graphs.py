"""A model, for one obfuscation, as a TensorFlow function from and to uint8 faces."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from facerecon_tf.experiments import COMPACT
from facerecon_tf.images import FACE_SHAPE, FACE_SIZE
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.inference import as_pixels
from facerecon_tf.networks.inputs import require_fit
from facerecon_tf.networks.linear import SOLID_WITHIN, LinearEstimator
from facerecon_tf.networks.names import obfuscation_needed
from facerecon_tf.networks.refinement import CompactEstimator
from facerecon_tf.networks.weights import load_network
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.tensors import Tensor


class Reconstruction(tf.Module):
    """Of an `estimate` from and to float32 pixels."""

    def __init__(self, estimate: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        signature = [tf.TensorSpec((None, *FACE_SHAPE), tf.uint8, name="hidden")]
        self.__call__ = tf.function(  # type: ignore[method-assign]
            lambda hidden: as_pixels(estimate, hidden), signature, autograph=False
        )
        self.signature = tf.function(
            lambda hidden: {"faces": self.__call__(hidden)}, signature, autograph=False
        )


def reconstruction(name: str, weights: Path | None, asked: Obfuscation | None) -> Reconstruction:
    """Of the linear estimate if there are no `weights`. In float32, which every runtime has."""
    estimator = LinearEstimator(FacePrior.shipped())
    if weights:
        network, experiment = load_network(weights, "float32")
        if experiment.name != COMPACT:
            own = Obfuscation.parse(experiment.obfuscation)
            require_fit(name, own, asked or own, FACE_SIZE, FACE_SIZE)
            return Reconstruction(_frozen(network))
        estimator = CompactEstimator(FacePrior.shipped(), _frozen(network))
    if asked is None:
        raise obfuscation_needed(name)
    return Reconstruction(_face_by_face(estimator, asked))


def _frozen(network: keras.Model) -> Callable[[Any], Tensor]:
    """With constants for weights, which are as fast for one face as for many: see `lone_faces`."""
    groups = network.trainable_variables, network.non_trainable_variables
    weights = [[variable.numpy() for variable in group] for group in groups]

    def call(inputs: Any) -> Tensor:
        with tf.device(None):  # the caller's, even within `_face_by_face`
            tensors = keras.tree.map_structure(ops.convert_to_tensor, [*weights, inputs])
            return network.stateless_call(*tensors)[0]

    return call


def _face_by_face(
    estimator: LinearEstimator, obfuscation: Obfuscation
) -> Callable[[Tensor], Tensor]:
    """Each face has its own noise level, and takes its own number of iterations."""
    problem = estimator.crop_problem(obfuscation, FACE_SIZE, FACE_SIZE)
    mask = np.array(problem.mask[..., None])

    def one(hidden: Tensor) -> Tensor:
        # A GPU rounds products to TensorFloat-32 by default, and undoing a blur amplifies that.
        with tf.device("CPU:0"):
            face = problem.prior.to_colours(estimator.estimate(problem, hidden[None]))[0]
        lightest = ops.max(ops.where(mask, hidden, 0), axis=(0, 1))
        darkest = ops.min(ops.where(mask, hidden, 255), axis=(0, 1))
        is_solid = ops.max(lightest - darkest) <= SOLID_WITHIN
        return hidden + (face - hidden) * (np.float32(mask) * (1 - ops.cast(is_solid, "float32")))

    return lambda faces: tf.map_fn(one, faces)
