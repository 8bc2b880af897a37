"""What the compact model changes in the training step: its inputs, loss and optimiser."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from facerecon_tf.experiments import CompactExperiment
from facerecon_tf.faces import Faces
from facerecon_tf.networks.face_prior import FacePrior
from facerecon_tf.networks.refinement import Consistency
from facerecon_tf.networks.weights import as_stored, named_weights
from facerecon_tf.tensors import Tensor
from facerecon_tf.training.adam import FusedAdam
from facerecon_tf.training.batches import training_batches
from facerecon_tf.training.examples import Examples
from facerecon_tf.training.muon import Muon
from facerecon_tf.training.trainer import ADAM_EPSILON, Losses, Trainer

_WARM_UP_STEPS = 100
_BETA_2 = 0.99  # forgets within the warm-up that each stage starts from zero
_MSE_FLOOR = 4  # so that the logarithm does not dwell on faces that are already near perfect


class StagedRate(keras.optimizers.schedules.LearningRateSchedule):
    """Falls evenly towards zero at `decay_steps`, and in the last stage to zero at its end.

    Each stage starts with a warm-up.
    """

    def __init__(self, experiment: CompactExperiment) -> None:
        self._experiment = experiment

    def __call__(self, step: Tensor) -> Tensor:
        run = self._experiment
        warmth = ops.cast(step % run.stage_steps + 1, "float32") / _WARM_UP_STEPS
        done, start = ops.cast(step, "float32"), run.last_stage_start
        left = 1 - done / run.horizon
        if run.steps < run.horizon:
            cooled = (1 - start / run.horizon) * (1 - (done - start) / (run.steps - start))
            left = ops.where(done < start, left, cooled)
        return run.learning_rate * ops.minimum(warmth, 1) * left


class CompactTrainer(Trainer):
    """Takes the batches of `Examples`, and trains the refiner through the consistency step."""

    experiment: CompactExperiment

    def __init__(
        self, network: keras.Model, features: keras.Model | None, experiment: CompactExperiment
    ) -> None:
        super().__init__(network, features, experiment)
        self.prior = FacePrior.shipped()

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        change = self.network({name: batch[name] for name in self.network.input}, training=training)
        consistency = Consistency(*(batch[name] for name in Consistency._fields))
        planes = batch["estimate"] + consistency.allowed(change)
        return ops.transpose(planes, (0, 2, 3, 1)) @ np.float32(self.prior.colour_axes.T)

    def truth_in(self, batch: dict[str, Tensor]) -> Tensor:
        return batch["truth"]

    def weighted_loss(self, terms: Losses) -> Tensor:
        """The logarithm weighs each face as mean PSNR does, whatever its obfuscation."""
        if self.experiment.loss == "pixel":
            return ops.mean(terms["pixel"])
        loss = ops.log(terms["pixel"] + _MSE_FLOOR)
        if "perceptual" in terms:
            loss += ops.log(terms["perceptual"] + _MSE_FLOOR) / self.experiment.rho
        return ops.mean(loss)

    def batches(self, faces: Faces, start: int, stop: int) -> tf.data.Dataset:
        run = self.experiment
        examples = Examples(self.prior, run.seed, run.paper_share)
        return training_batches(
            faces.training_photos(), run.batch_size, run.seed, start, stop, examples
        )

    def end_stage(self) -> None:
        """Leaves only what a weights file holds, so that the next stage can start from one."""
        self.optimizer.finalize_variable_values(self.network.trainable_weights)
        for name, weight in named_weights(self.network).items():
            weight.assign(as_stored(name, weight.numpy()).astype(np.float32))
        self.optimizer.restart(self.network.trainable_weights)

    def _make_optimizer(self) -> FusedAdam:
        run = self.experiment
        settings = {
            "learning_rate": StagedRate(run), "beta_2": _BETA_2, "epsilon": ADAM_EPSILON,
            "use_ema": run.averaged_steps > 1, "ema_momentum": 1 - 1 / run.averaged_steps,
        }  # fmt: skip
        if run.optimizer == "adam":
            return FusedAdam(**settings)
        dtype = self.network.get_layer("last").compute_dtype
        return Muon(kernel_decay=run.weight_decay, product_dtype=dtype, **settings)
