"""The paper's training step."""

from collections.abc import Callable

import keras
import tensorflow as tf
from keras import ops

from facerecon_tf.experiments import Experiment
from facerecon_tf.losses import perceptual_loss, pixel_loss
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.tensors import Tensor, obfuscate_tensor
from facerecon_tf.training.adam import FusedAdam

ADAM_EPSILON = 1e-8  # the paper's; Keras's default is 1e-7

Losses = dict[str, Tensor]


class Trainer(keras.Model):
    """Takes batches of clean uint8 faces, obfuscates them, and trains `network` to undo that."""

    def __init__(
        self, network: keras.Model, features: keras.Model | None, experiment: Experiment
    ) -> None:
        super().__init__(dtype="float32")
        self.network = network
        self.features = features
        self.obfuscation = Obfuscation.parse(experiment.obfuscation)
        self.loss_weights_by_term = {
            "pixel": {"pixel": 1.0},
            "perceptual": {"perceptual": 1.0},
            "combined": {"pixel": experiment.rho, "perceptual": 1.0},  # paper, section 5.3
        }[experiment.loss]
        self.compile(FusedAdam(experiment.learning_rate, epsilon=ADAM_EPSILON), jit_compile=False)
        self.optimizer.build(network.trainable_weights)

    def call(self, truth: Tensor, training: bool = False) -> Tensor:
        hidden = obfuscate_tensor(ops.cast(truth, "float32"), self.obfuscation)
        return self.network(hidden, training=training)

    def train_step(self, truth: Tensor) -> Losses:
        weights = self.network.trainable_weights
        with tf.GradientTape() as tape:
            losses = self.loss_terms(truth, self.call(truth, training=True))
            # Gradients are summed across replicas.
            share = losses["loss"] / tf.distribute.get_strategy().num_replicas_in_sync
        self.optimizer.apply(tape.gradient(share, weights), weights)
        return losses

    def test_step(self, truth: Tensor) -> Losses:
        return self.loss_terms(truth, self.call(truth))

    def compiled_step(self) -> Callable[[Tensor], Losses]:
        """`train_step` as one graph. `fit` is no use: it fails on several workers."""
        strategy = self.distribute_strategy

        @tf.function(autograph=False)
        def step(truth: Tensor) -> Losses:
            losses = strategy.run(self.train_step, (truth,))
            return {name: strategy.reduce("mean", x, axis=None) for name, x in losses.items()}

        return step

    def loss_terms(self, truth: Tensor, output: Tensor) -> Losses:
        """The batch's `loss`, and each term before it is weighted."""
        truth, output = ops.cast(truth, "float32"), ops.cast(output, "float32")
        terms = {"pixel": ops.mean(pixel_loss(truth, output))}
        if "perceptual" in self.loss_weights_by_term:
            terms["perceptual"] = ops.mean(perceptual_loss(self.features, truth, output))
        total = sum(weight * terms[name] for name, weight in self.loss_weights_by_term.items())
        return {"loss": total, **terms}
