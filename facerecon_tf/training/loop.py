"""The run loop: steps, checkpoints, and stopping safely."""

import math
import signal
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

from facerecon_tf.errors import FaceReconError
from facerecon_tf.faces import Faces
from facerecon_tf.hardware import may_use_onednn_without_avx512
from facerecon_tf.progress import progress
from facerecon_tf.training.cluster import Cluster
from facerecon_tf.training.history import History
from facerecon_tf.training.monitor import Monitor
from facerecon_tf.training.run_folder import Checkpoint
from facerecon_tf.training.trainer import Trainer
from facerecon_tf.workers import single_threaded_blas

CHECKPOINT_SECONDS = 60


def train_until(
    last_step: int, checkpoint: Checkpoint, history: History, faces: Faces, cluster: Cluster
) -> None:
    """The chief's loop."""
    trainer, experiment = checkpoint.trainer, checkpoint.experiment
    stage_ends = set(experiment.stage_ends())
    with (
        closing(_steps(trainer, faces, history.step, last_step, cluster)) as steps,
        closing(Monitor(trainer, faces.splits["validation"], checkpoint.folder)) as monitor,
        progress(experiment.name, experiment.steps, "step", history.step) as bar,
    ):
        checkpoint.save(history)  # claims the folder for these settings
        saved_at = time.monotonic()
        for losses, stopping in steps:
            if not math.isfinite(losses["loss"]):
                raise checkpoint.diverged(history.step + 1)
            history.add_step(losses)
            is_last = history.step in stage_ends
            monitor.after_step(history, is_last)
            bar.set_postfix(loss=f"{losses['loss']:.5g}", refresh=False)
            bar.update()

            now = time.monotonic()
            if is_last or stopping or now - saved_at >= CHECKPOINT_SECONDS:
                history.seconds += now - saved_at
                saved_at = now
                checkpoint.save(history)
            if is_last:
                checkpoint.save_weights(history)
            if stopping:
                raise FaceReconError(
                    f"stopped and saved at step {history.step} of {experiment.steps}: "
                    "run the same command to resume"
                )


def assist_until(last_step: int, trainer: Trainer, faces: Faces, cluster: Cluster) -> None:
    """Any other worker's loop."""
    start = int(trainer.optimizer.iterations.numpy())
    if start >= last_step:
        return
    with closing(_steps(trainer, faces, start, last_step, cluster)) as steps:
        for losses, stopping in steps:
            if stopping or not math.isfinite(losses["loss"]):
                raise FaceReconError("the run has stopped: the chief's output says at which step")


def _steps(
    trainer: Trainer, faces: Faces, start: int, stop: int, cluster: Cluster
) -> Generator[tuple[dict[str, float], bool]]:
    """Takes each step, and yields its losses and whether any machine was asked to stop."""
    has_lone_faces = trainer.experiment.batch_size < 2 * cluster.replicas
    # On all machines or none, so that each face still counts alike.
    doubles = has_lone_faces and cluster.on_any_machine(may_use_onednn_without_avx512())
    step, batches = trainer.compiled_step(2 if doubles else 1), trainer.batches(faces, start, stop)
    stage_ends = set(trainer.experiment.stage_ends())
    with single_threaded_blas(), _deferred_signals() as stop_requests:
        for number, batch in enumerate(batches, start + 1):
            losses = {name: float(value) for name, value in step(batch).items()}
            if number in stage_ends:
                trainer.end_stage()
            yield losses, cluster.on_any_machine(bool(stop_requests))


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, so that the step under way can finish and be saved."""
    received: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
