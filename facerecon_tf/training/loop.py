"""Steps from a checkpoint to the end of a stage, saving on the way."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from facerecon_tf.errors import FaceReconError
from facerecon_tf.faces import Faces
from facerecon_tf.progress import progress
from facerecon_tf.training.history import History
from facerecon_tf.training.monitor import Monitor
from facerecon_tf.training.run_folder import Checkpoint
from facerecon_tf.workers import single_threaded_blas

CHECKPOINT_SECONDS = 60


def train_until(last_step: int, checkpoint: Checkpoint, history: History, faces: Faces) -> None:
    trainer, experiment = checkpoint.trainer, checkpoint.experiment
    batches = trainer.batches(faces, history.step, last_step)
    stage_ends = set(experiment.stage_ends())
    step = trainer.compiled_step()
    with (
        single_threaded_blas(),
        _deferred_signals() as stop_requests,
        closing(Monitor(trainer, faces.splits["validation"], checkpoint.folder)) as monitor,
        progress(experiment.name, experiment.steps, "step", history.step) as bar,
    ):
        checkpoint.save(history)  # claims the folder for these settings
        saved_at = time.monotonic()
        for batch in trainer.distribute_strategy.experimental_distribute_dataset(batches):
            losses = {name: float(value) for name, value in step(batch).items()}
            if not math.isfinite(losses["loss"]):
                raise checkpoint.diverged(history.step + 1)
            history.add_step(losses)
            if is_last := history.step in stage_ends:
                trainer.end_stage()
            monitor.after_step(history, is_last)
            bar.set_postfix(loss=f"{losses['loss']:.5g}", refresh=False)
            bar.update()

            now, stopping = time.monotonic(), bool(stop_requests)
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
