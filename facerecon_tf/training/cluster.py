"""The devices and machines that share a run. Only the chief reads and writes the run's folder."""

import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import keras
import numpy as np
import tensorflow as tf

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.tensors import Tensor

_JOBS = {"chief", "worker"}
_LOST_CONTACT = (
    tf.errors.AbortedError, tf.errors.CancelledError, tf.errors.DeadlineExceededError,
    tf.errors.InternalError, tf.errors.UnavailableError,
)  # fmt: skip


class Cluster:
    """The machines of `TF_CONFIG`, or else this one's GPUs, or else its processor."""

    def __init__(self) -> None:
        resolver, jobs = _read_tf_config()
        self.machines = sum(map(len, jobs.values())) or 1
        self.is_chief = True
        if self.machines > 1:
            chief = "chief" if "chief" in jobs else "worker", 0
            self.is_chief = (resolver.task_type, resolver.task_id) == chief
            self.strategy = tf.distribute.MultiWorkerMirroredStrategy(resolver)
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
            raise FaceReconError("the workers differ in their flags or data: give all the same")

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
                "lost contact with another worker: start them all again, "
                "and the run resumes from the chief's checkpoint"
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


def _read_tf_config() -> tuple[tf.distribute.cluster_resolver.ClusterResolver, dict[str, list]]:
    resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    if os.environ.get("TF_CONFIG", "").strip() in ("", "{}"):
        return resolver, {}
    try:
        jobs = resolver.cluster_spec().as_dict()
        addresses = [address for job in jobs.values() for address in job]
        is_valid = len(addresses) == 1 or (
            jobs.keys() <= _JOBS
            and len(jobs.get("chief", ())) <= 1
            and 0 <= resolver.task_id < len(jobs[resolver.task_type])
            and all(address.rpartition(":")[2].isdigit() for address in addresses)
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        is_valid = False
    if not is_valid:
        raise UsageError(
            'TF_CONFIG must be JSON such as {"cluster": {"worker": ["HOST:PORT", "HOST:PORT"]}, '
            '"task": {"type": "worker", "index": 0}}, with no jobs but worker and one chief'
        )
    return resolver, jobs
