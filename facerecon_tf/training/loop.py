"""Steps from a checkpoint to the end, saving on the way."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from facerecon_tf.errors import FaceReconError
from facerecon_tf.faces import Faces
from facerecon_tf.progress import progress
from facerecon_tf.training.batches import training_batches
from facerecon_tf.training.history import History
from facerecon_tf.training.monitor import Monitor
from facerecon_tf.training.run_folder import Checkpoint

CHECKPOINT_SECONDS = 60


def train_to_the_end(checkpoint: Checkpoint, history: History, faces: Faces) -> None:
    trainer, experiment = checkpoint.trainer, checkpoint.experiment
    crops = faces.splits["train"].crops
    batches = training_batches(
        crops, experiment.batch_size, experiment.seed, history.step, experiment.steps
    )
    step = trainer.compiled_step()
    with (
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
            is_last = history.step == experiment.steps
            monitor.after_step(history, is_last)
            bar.set_postfix(loss=f"{losses['loss']:.0f}", refresh=False)
            bar.update()

            now, stopping = time.monotonic(), bool(stop_requests)
            if is_last or stopping or now - saved_at >= CHECKPOINT_SECONDS:
                history.seconds += now - saved_at
                saved_at = now
                checkpoint.save(history)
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
