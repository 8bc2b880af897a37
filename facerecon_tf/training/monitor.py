"""What TensorBoard shows."""

from pathlib import Path

import numpy as np
import tensorflow as tf

from facerecon_tf.evaluation.scores import Scores, evaluate, reconstructions
from facerecon_tf.faces import Split
from facerecon_tf.metrics import METRICS
from facerecon_tf.networks.inference import compile_inference
from facerecon_tf.networks.models import Model
from facerecon_tf.training.history import LOSS_INTERVAL, History
from facerecon_tf.training.trainer import Trainer

SAMPLE_SIZE = 200
SCORE_INTERVAL = 500
_PICTURES = 8


class Monitor:
    """Logs the training losses, and scores and pictures of a fixed validation sample."""

    def __init__(self, trainer: Trainer, validation: Split, folder: Path) -> None:
        infer = compile_inference(trainer.network)
        self._model = Model(lambda hidden, _: infer(hidden))
        self._obfuscation = trainer.obfuscation
        self._sample = validation.first(SAMPLE_SIZE)
        self._writer = tf.summary.create_file_writer(str(folder / "tensorboard"))

    def after_step(self, history: History, is_last: bool) -> None:
        step = history.step
        if step % LOSS_INTERVAL == 0 or is_last:
            self._write_scalars("train", history.mean_losses(step), step)
        if step % SCORE_INTERVAL == 0 or is_last:
            scores = evaluate(self._model, self._obfuscation, self._sample, quiet=True)
            means: Scores = {metric: scores[metric] for metric in METRICS}
            history.monitoring.append({"step": step, **means})
            self._write_pictures(step)
            self._write_scalars("validation", means, step)

    def close(self) -> None:
        self._writer.close()

    def _write_scalars(self, group: str, values: dict[str, float], step: int) -> None:
        with self._writer.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(f"{group}/{name}", value)
        self._writer.flush()

    def _write_pictures(self, step: int) -> None:
        faces = reconstructions(self._model, self._obfuscation, self._sample.crops[:_PICTURES])
        sheet = np.hstack([np.vstack(trio) for trio in faces])
        with self._writer.as_default(step):
            tf.summary.image("validation/truth_input_output", sheet[None])
