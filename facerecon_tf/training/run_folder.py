"""A run's folder: one process at a time, one set of settings, one checkpoint that is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
from filelock import FileLock, Timeout

from facerecon_tf import lfw, locations
from facerecon_tf.archives import damaged, read_archive, write_archive
from facerecon_tf.errors import FaceReconError
from facerecon_tf.experiments import Experiment
from facerecon_tf.files import remove_partial_files
from facerecon_tf.networks.weights import assign_all, named_weights
from facerecon_tf.training.history import History
from facerecon_tf.training.trainer import Trainer


def default_workdir(experiment: Experiment, data_digest: str) -> Path:
    """Whatever differs from the table is in the name, so no trial stands in for the experiment."""
    overrides = [f"{key}={value}".replace(":", "") for key, value in experiment.overrides().items()]
    if data_digest != lfw.DIGEST:
        overrides.append(f"data={data_digest[:8]}")
    return locations.runs_dir() / "-".join([experiment.name, *overrides])


@contextmanager
def exclusive_use(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise FaceReconError(
            f"another process is training in {folder}: wait for it, or choose another --workdir"
        ) from error
    try:
        remove_partial_files(folder)
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    trainer: Trainer
    experiment: Experiment
    sources: dict[str, str | None]  # digests of the data and of VGG16, by their flags

    @property
    def path(self) -> Path:
        return self.folder / locations.CHECKPOINT

    def save(self, history: History) -> None:
        arrays = {name: variable.numpy() for name, variable in self._variables().items()}
        # A loss is computed before its update, so it can be finite when the weights are not.
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self.diverged(history.step)
        arrays |= {f"losses/{name}": np.array(x, np.float32) for name, x in history.losses.items()}
        header = {
            "experiment": vars(self.experiment),
            "sources": self.sources,
            "history": {**vars(history), "losses": list(history.losses)},
        }
        write_archive(self.path, header, arrays)

    def restore(self) -> History:
        """Loads the folder's checkpoint into the trainer, if there is one."""
        if not self.path.exists():
            if any((self.folder / x).exists() for x in (locations.WEIGHTS, locations.RECORD)):
                raise FaceReconError(
                    f"{self.folder} holds a finished run without its checkpoint: "
                    "move or delete that folder, or choose another --workdir"
                )
            return History()
        header, arrays = read_archive(self.path)
        try:
            losses = {x: arrays[f"losses/{x}"].tolist() for x in header["history"]["losses"]}
            history = History(**{**header["history"], "losses": losses})
            self._refuse_other_settings(header["experiment"], header["sources"], history.step)
        except (KeyError, TypeError) as error:
            raise damaged(self.path) from error
        assign_all(self._variables(), arrays, self.path)
        return history

    def diverged(self, step: int) -> FaceReconError:
        return FaceReconError(
            f"the loss or the weights are not finite at step {step}; the last good checkpoint is "
            f"kept in {self.folder}: try a lower --learning_rate in a new --workdir"
        )

    def _refuse_other_settings(self, stored: dict, sources: dict, step: int) -> None:
        wanted = vars(self.experiment)
        # The rate is constant, so a run may go on for longer, unless a record describes it.
        if wanted["steps"] >= step and not (self.folder / locations.RECORD).exists():
            stored = {**stored, "steps": wanted["steps"]}
        differences = [
            f"--{'experiment' if key == 'name' else key} {stored[key]}"
            for key in wanted
            if stored[key] != wanted[key]
        ] or [f"another {flag}" for flag, digest in self.sources.items() if sources[flag] != digest]
        if differences:
            raise FaceReconError(
                f"{self.folder} holds a run with {', '.join(differences)}: "
                "use the same settings to resume it, or choose another --workdir"
            )

    def _variables(self) -> dict[str, keras.Variable]:
        optimizer = self.trainer.optimizer
        weights = named_weights(self.trainer.network)
        slots = {
            f"adam/{name}/{slot}": variable
            for name, weight in weights.items()
            if weight.trainable
            for slot, variable in optimizer.slots(weight).items()
        }
        return {**weights, **slots, "adam/iterations": optimizer.iterations}
