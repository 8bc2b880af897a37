"""What TensorBoard shows."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import tensorflow as tf

from facerecon_tf.errors import FaceReconError, file_failure
from facerecon_tf.evaluation.scores import reconstructions
from facerecon_tf.faces import Split
from facerecon_tf.metrics import image_scores
from facerecon_tf.networks.inference import BATCH_SIZE
from facerecon_tf.networks.lone_faces import with_company
from facerecon_tf.networks.models import network_as_model
from facerecon_tf.training.history import LOSS_INTERVAL, History
from facerecon_tf.training.trainer import Trainer

SAMPLE_SIZE = 200
SCORE_INTERVAL = 500
_PICTURES = 8


class Monitor:
    """Logs the training losses, and losses, scores and pictures of a fixed validation sample."""

    def __init__(self, trainer: Trainer, validation: Split, folder: Path) -> None:
        self._model = network_as_model(trainer.network, trainer.experiment)
        self._losses = tf.function(trainer.loss_terms, autograph=False)
        self._obfuscation = trainer.obfuscation
        self._sample = validation.crops[:SAMPLE_SIZE]
        self._folder = folder / "tensorboard"
        with self._writing():
            self._writer = tf.summary.create_file_writer(str(self._folder))

    def after_step(self, history: History, is_last: bool) -> None:
        step = history.step
        with self._writing(), self._writer.as_default(step):
            if step % LOSS_INTERVAL == 0 or is_last:
                self._write_scalars("train", history.mean_losses(step))
            if step % SCORE_INTERVAL == 0 or is_last:
                history.monitoring.append({"step": step, **self._validate()})

    def close(self) -> None:
        with suppress(tf.errors.OpError):  # each write was flushed, and any failure reported
            self._writer.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except tf.errors.OpError as error:
            if self._folder.name not in error.message:
                raise
            raise FaceReconError(f"cannot write {self._folder}: {file_failure(error)}") from error

    def _validate(self) -> dict[str, float]:
        faces = list(reconstructions(self._model, self._obfuscation, self._sample))
        sheet = np.hstack([np.vstack(trio) for trio in faces[:_PICTURES]])
        tf.summary.image("validation/truth_input_output", sheet[None])
        rows = []
        for start in range(0, len(faces), BATCH_SIZE):
            truth, _, output = map(np.stack, zip(*faces[start : start + BATCH_SIZE], strict=True))
            losses = self._losses(*with_company((truth, output)))
            rows += [scores | losses for scores in map(image_scores, truth, output, strict=True)]
        means = {name: float(np.mean([float(row[name]) for row in rows])) for name in rows[0]}
        self._write_scalars("validation", means)
        return means

    def _write_scalars(self, group: str, values: dict[str, float]) -> None:
        for name, value in values.items():
            tf.summary.scalar(f"{group}/{name}", value)
        self._writer.flush()
