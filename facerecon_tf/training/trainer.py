"""The training step, with the paper's inputs, losses and optimiser."""

from collections.abc import Callable

import keras
import tensorflow as tf
from keras import ops

from facerecon_tf.experiments import Experiment
from facerecon_tf.faces import Faces
from facerecon_tf.losses import perceptual_loss, pixel_loss
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.tensors import Tensor, obfuscate_tensor
from facerecon_tf.training.adam import FusedAdam
from facerecon_tf.training.batches import training_batches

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
        self.experiment = experiment
        self.obfuscation = Obfuscation.parse(experiment.scored_on)
        self.compile(self._make_optimizer(), jit_compile=False)
        self.optimizer.build(network.trainable_weights)

    def call(self, batch: Tensor, training: bool = False) -> Tensor:
        hidden = obfuscate_tensor(ops.cast(batch, "float32"), self.obfuscation)
        return self.network(hidden, training=training)

    def truth_in(self, batch: Tensor) -> Tensor:
        return batch

    def train_step(self, batch: Tensor) -> Losses:
        """Takes one replica's part of a batch, and returns the losses of the whole."""
        weights, truth = self.network.trainable_weights, self.truth_in(batch)
        count = ops.cast(ops.shape(truth)[0], "float32")
        share = count / _summed_over_replicas(count)  # gradients are summed too
        with tf.GradientTape() as tape:
            terms = self.loss_terms(truth, self.call(batch, training=True))
            losses = {name: share * term for name, term in terms.items()}
        self.optimizer.apply(tape.gradient(losses["loss"], weights), weights)
        return _summed_over_replicas(losses)

    def test_step(self, batch: Tensor) -> Losses:
        return self.loss_terms(self.truth_in(batch), self.call(batch))

    def compiled_step(self, copies: int = 1) -> Callable[[Tensor], Losses]:
        """`train_step` as one graph, of a whole batch. `fit` fails on several workers.

        Each replica takes its faces `copies` times: see `lone_faces`.
        """
        strategy = self.distribute_strategy

        def on_own_part(batch: Tensor) -> Losses:
            def part(whole: Tensor) -> Tensor:
                return ops.concatenate([_own_rows(whole)] * copies)

            return self.train_step(keras.tree.map_structure(part, batch))

        @tf.function(autograph=False)
        def step(batch: Tensor) -> Losses:
            return strategy.experimental_local_results(strategy.run(on_own_part, (batch,)))[0]

        return step

    def loss_terms(self, truth: Tensor, output: Tensor) -> Losses:
        """The batch's `loss`, and each term before it is weighted."""
        truth, output = ops.cast(truth, "float32"), ops.cast(output, "float32")
        terms = {"pixel": pixel_loss(truth, output)}
        if self.experiment.uses_vgg:
            terms["perceptual"] = perceptual_loss(self.features, truth, output)
        return {"loss": self.weighted_loss(terms), **{k: ops.mean(x) for k, x in terms.items()}}

    def weighted_loss(self, terms: Losses) -> Tensor:
        """From each face's terms to the batch's loss."""
        weights = {
            "pixel": {"pixel": 1.0},
            "perceptual": {"perceptual": 1.0},
            "combined": {"pixel": self.experiment.rho, "perceptual": 1.0},  # paper, section 5.3
        }[self.experiment.loss]
        return sum(weight * ops.mean(terms[name]) for name, weight in weights.items())

    def batches(self, faces: Faces, start: int, stop: int) -> tf.data.Dataset:
        run = self.experiment
        return training_batches(faces.splits["train"].crops, run.batch_size, run.seed, start, stop)

    def end_stage(self) -> None:
        """The paper's runs have one stage, and end with their last step's weights."""

    def _make_optimizer(self) -> FusedAdam:
        return FusedAdam(self.experiment.learning_rate, epsilon=ADAM_EPSILON)


def _own_rows(whole: Tensor) -> Tensor:
    """As evenly as can be. TensorFlow's own split gives 4 faces to 3 workers as 2, 2 and 0."""
    replica = tf.distribute.get_replica_context()
    if (count := replica.num_replicas_in_sync) == 1:
        return whole
    return whole[replica.replica_id_in_sync_group :: count]


def _summed_over_replicas(values: Tensor) -> Tensor:
    replica = tf.distribute.get_replica_context()
    return replica.all_reduce("sum", values) if replica.num_replicas_in_sync > 1 else values
