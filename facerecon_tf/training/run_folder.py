"""A run's folder: one process at a time, one set of settings, one checkpoint that is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
from filelock import FileLock, Timeout

from facerecon_tf import lfw, locations
from facerecon_tf.archives import Arrays, damaged, read_archive, write_archive
from facerecon_tf.errors import FaceReconError
from facerecon_tf.experiments import CompactExperiment, Experiment
from facerecon_tf.files import remove_partial_files
from facerecon_tf.networks.weights import (
    assign_all,
    named_weights,
    save_network,
    stored_experiment,
    stored_weights,
)
from facerecon_tf.training.history import History
from facerecon_tf.training.trainer import Trainer


def default_workdir(experiment: Experiment, data_digest: str, start_digest: str | None) -> Path:
    """Whatever differs from the table is in the name, so no trial stands in for the experiment."""
    overrides = [f"{key}={value}".replace(":", "") for key, value in experiment.overrides().items()]
    if data_digest != lfw.DIGEST:
        overrides.append(f"data={data_digest[:8]}")
    if start_digest:
        overrides.append(f"fine_tune={start_digest[:8]}")
    return locations.runs_dir() / "-".join([experiment.name, *overrides])


@contextmanager
def exclusive_use(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise FaceReconError(
            f"another process is training in {folder}: wait for it, or choose another --workdir"
        ) from error
    except OSError as error:
        raise FaceReconError(
            f"cannot write {folder} ({error.strerror}): choose another --workdir"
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
    sources: dict[str, str | None]  # digests of what the run was given, by their flags

    @property
    def path(self) -> Path:
        return self.folder / locations.CHECKPOINT

    def save(self, history: History) -> None:
        arrays = {name: variable.numpy() for name, variable in self._variables().items()}
        # A loss is computed before its update, so it can be finite when the weights are not.
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self.diverged(history.step)
        self._write(self.path, history, arrays)

    def save_weights(self, history: History) -> None:
        """At the end of a stage. Until the last, the file also holds what the next one needs."""
        path, network = self.folder / locations.WEIGHTS, self.trainer.network
        if history.step < self.experiment.steps:
            self._write(path, history, stored_weights(network))
        else:
            save_network(path, network, self.experiment)

    def restore(self, start_from: Path | None = None) -> History:
        """Loads the folder's checkpoint into the trainer, or else the weights of a stage."""
        if self.path.exists():
            history, arrays = self._read(self.path)
            assign_all(self._variables(), arrays, self.path)
            return history
        if any((self.folder / x).exists() for x in (locations.WEIGHTS, locations.RECORD)):
            raise FaceReconError(
                f"{self.folder} holds a finished run without its checkpoint: "
                "move or delete that folder, or choose another --workdir"
            )
        if start_from is None:
            return History()
        history, arrays = self._read(start_from)
        if history.step not in self.experiment.stage_ends()[:-1]:
            raise _no_stage(start_from)
        network, optimizer = self.trainer.network, self.trainer.optimizer
        assign_all(named_weights(network), arrays, start_from)
        optimizer.restart(network.trainable_weights)
        optimizer.iterations.assign(history.step)
        self.save(history)
        return history

    def diverged(self, step: int) -> FaceReconError:
        return FaceReconError(
            f"the loss or the weights are not finite at step {step}; the last good checkpoint is "
            f"kept in {self.folder}: try a lower --learning_rate in a new --workdir"
        )

    def _write(self, path: Path, history: History, arrays: Arrays) -> None:
        losses = {f"losses/{name}": np.array(x, np.float32) for name, x in history.losses.items()}
        header = {
            "experiment": vars(self.experiment),
            "sources": self.sources,
            "history": {**vars(history), "losses": list(history.losses)},
        }
        write_archive(path, header, arrays | losses)

    def _read(self, path: Path) -> tuple[History, Arrays]:
        header, arrays = read_archive(path)
        if "history" not in header and path != self.path:
            raise _no_stage(path)
        try:
            losses = {x: arrays[f"losses/{x}"].tolist() for x in header["history"]["losses"]}
            history = History(**{**header["history"], "losses": losses})
            run = stored_experiment(header, path)
            self._refuse_other_settings(path, run, header["sources"], history.step)
        except (KeyError, TypeError, AttributeError) as error:
            raise damaged(path) from error
        return history, arrays

    def _refuse_other_settings(self, path: Path, run: Experiment, sources: dict, step: int) -> None:
        stored, wanted = vars(run), vars(self.experiment)
        if self._can_change_length(run, step):
            stored = stored | {x: wanted[x] for x in ("steps", "decay_steps") if x in wanted}
        differences = [
            f"--{'experiment' if key == 'name' else key} {stored[key]}"
            for key in wanted
            if stored.get(key, wanted[key]) != wanted[key]
        ] or [
            f"another {flag}"
            for flag, digest in self.sources.items()
            if sources.get(flag) != digest
        ]
        if differences:
            raise FaceReconError(
                f"{path} holds a run with {', '.join(differences)}: "
                "use the same settings to resume it, or choose another --workdir"
            )

    def _can_change_length(self, stored: Experiment, step: int) -> bool:
        wanted = self.experiment
        if isinstance(wanted, CompactExperiment) and isinstance(stored, CompactExperiment):
            return wanted.falls_like(stored, step)
        # The paper's rate is constant, so its runs may go on, unless a record describes them.
        return wanted.steps >= step and not (self.folder / locations.RECORD).exists()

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


def _no_stage(path: Path) -> FaceReconError:
    return FaceReconError(
        f"--start_from takes the weights of an unfinished run, which {path} is not"
    )
