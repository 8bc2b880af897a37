"""The devices and machines that share a run. Only the chief reads and writes the run's folder."""

import math
import signal
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import keras
import numpy as np
import tensorflow as tf

from facerecon_tf.errors import FaceReconError
from facerecon_tf.tensors import Tensor
from facerecon_tf.training.tf_config import read_tf_config, wait_for_peers

_LOST_CONTACT = (
    tf.errors.AbortedError, tf.errors.CancelledError, tf.errors.DeadlineExceededError,
    tf.errors.InternalError, tf.errors.UnavailableError,
)  # fmt: skip


class Cluster:
    """The machines of `TF_CONFIG`, or else this one's GPUs, or else its processor."""

    def __init__(self) -> None:
        resolver, jobs = read_tf_config()
        addresses = [address for job in jobs.values() for address in job]
        self.machines = len(addresses) or 1
        self.is_chief = True
        if self.machines > 1:
            chief = "chief" if "chief" in jobs else "worker", 0
            self.is_chief = (resolver.task_type, resolver.task_id) == chief
            wait_for_peers(jobs[resolver.task_type][resolver.task_id], addresses)
            on_sigterm = signal.getsignal(signal.SIGTERM)
            with self.reporting_lost_contact():
                self.strategy = tf.distribute.MultiWorkerMirroredStrategy(resolver)
            signal.signal(signal.SIGTERM, on_sigterm)  # TensorFlow's own handler ignores it
            return
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        self.strategy = tf.distribute.get_strategy()
        if len(devices) > 1:
            self.strategy = tf.distribute.MirroredStrategy(devices)

    @property
    def replicas(self) -> int:
        return int(self.strategy.num_replicas_in_sync)

    def on_any_machine(self, is_true: bool) -> bool:
        """Like the next two, this waits until every machine has called it."""
        return bool(self._sum(np.array(is_true, np.int64)))

    def require_agreement(self, settings: str) -> None:
        own = np.array(zlib.crc32(settings.encode()), np.int64)
        if self.on_any_machine(self._from_chief(own) != own):
            raise FaceReconError(
                "the workers differ in their flags, data or --precision: give all the same"
            )

    def share_state(self, trainer: keras.Model) -> None:
        """Gives every machine the chief's weights and optimiser, so they need no shared disk."""
        if self.machines == 1:
            return
        steps = trainer.optimizer.iterations
        steps.assign(self._from_chief(np.array(steps.numpy(), np.int64)))
        state = [*trainer.network.weights, *trainer.optimizer.variables]
        state = [variable for variable in state if variable.dtype == "float32"]
        values = self._from_chief(np.concatenate([x.numpy().ravel() for x in state]))
        ends = np.cumsum([math.prod(x.shape) for x in state])
        for variable, part in zip(state, np.split(values, ends[:-1]), strict=True):
            variable.assign(part.reshape(variable.shape))

    @contextmanager
    def reporting_lost_contact(self) -> Iterator[None]:
        try:
            yield
        except _LOST_CONTACT as error:
            if self.machines == 1:
                raise
            raise FaceReconError(
                "lost contact with another worker: see its output, then start them all again "
                "to resume from the chief's checkpoint"
            ) from error

    def _from_chief(self, values: np.ndarray) -> np.ndarray:
        return self._sum(values if self.is_chief else np.zeros_like(values))

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return (
            values if self.machines == 1 else self._sum_over_machines(tf.constant(values)).numpy()
        )

    @tf.function(autograph=False)
    def _sum_over_machines(self, values: Tensor) -> Tensor:
        def once_a_machine() -> Tensor:
            replica = tf.distribute.get_replica_context().replica_id_in_sync_group
            is_first = replica % (self.replicas // self.machines) == 0
            return tf.where(is_first, values, tf.zeros_like(values))

        return self.strategy.reduce("sum", self.strategy.run(once_a_machine), axis=None)
