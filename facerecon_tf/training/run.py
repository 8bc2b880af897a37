"""One experiment from its data to its weights and scores."""

import functools
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tensorflow as tf

from facerecon_tf import lfw, locations, vgg
from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.evaluation.record import measure_for_record
from facerecon_tf.evaluation.scores import Scores, evaluate
from facerecon_tf.experiments import CompactExperiment, Experiment
from facerecon_tf.faces import load_faces
from facerecon_tf.hardware import dtype_policy, gpu_details
from facerecon_tf.networks.models import load_model
from facerecon_tf.networks.weights import new_network
from facerecon_tf.recogniser import Recogniser
from facerecon_tf.records import read_record, write_record
from facerecon_tf.training import monitor
from facerecon_tf.training.cluster import Cluster
from facerecon_tf.training.compact_trainer import CompactTrainer
from facerecon_tf.training.fine_tuning import adopt_weights
from facerecon_tf.training.history import History
from facerecon_tf.training.loop import assist_until, train_until
from facerecon_tf.training.run_folder import Checkpoint, default_workdir, exclusive_use
from facerecon_tf.training.trainer import Trainer


@dataclass(frozen=True)
class Outcome:
    folder: Path
    validation: Scores  # of the whole split in a full run, else of the monitoring sample
    record: dict[str, Any] | None = None


def run_experiment(
    experiment: Experiment,
    workdir: str | None,
    data_dir: str | None,
    vgg_weights: str | None,
    last_stage: int | None = None,
    start_from: str | None = None,
    fine_tune: str | None = None,
) -> Outcome | None:
    """Trains, or resumes. Only the table's settings on LFW earn a record.

    A worker that is not the chief has no outcome.
    """
    last_step = experiment.stage_ends()[:last_stage][-1]
    if gpu_details():
        tf.config.experimental.enable_op_determinism()  # or a resumed run would drift
        tf.config.experimental.enable_tensor_float_32_execution(False)  # it misrounds obfuscations

    # Before the machines meet, so that none waits in a collective while another downloads.
    faces = load_faces(data_dir)
    data_digest = faces.digest()
    cluster, policy = Cluster(), dtype_policy(experiment.precision)
    if experiment.batch_size < cluster.replicas:
        raise UsageError(
            f"--batch_size {experiment.batch_size} cannot be shared by {cluster.replicas} devices: "
            "raise it, or hide some with CUDA_VISIBLE_DEVICES"
        )
    load_vgg = functools.partial(vgg.vgg_features, vgg_weights, experiment.vgg_layer)
    features = load_vgg(policy) if experiment.uses_vgg else None
    sources = {
        "--data_dir": data_digest,
        "--vgg_weights": vgg.weights_digest(features) if features else None,
    }
    with cluster.reporting_lost_contact():
        cluster.require_agreement(repr((experiment, last_step, policy, sources)))
        with cluster.strategy.scope():
            network = new_network(experiment, policy, faces.mean_training_face())
            trainer = (
                CompactTrainer(network, features, experiment)
                if isinstance(experiment, CompactExperiment)
                else Trainer(network, features, experiment)
            )
        if not cluster.is_chief:
            cluster.share_state(trainer)
            assist_until(last_step, trainer, faces, cluster)
            return None

    start = adopt_weights(network, experiment, fine_tune) if fine_tune else None
    sources["--fine_tune"] = start
    folder = Path(workdir or default_workdir(experiment, data_digest, start)).expanduser()
    with exclusive_use(folder), cluster.reporting_lost_contact():
        # What the record needs is loaded now, so that nothing turns out missing after the run.
        judges = None
        departures = [f"--{setting}" for setting in experiment.overrides()]
        if fine_tune:
            departures.append("--fine_tune")
        if data_digest != lfw.DIGEST:
            departures.append(f"the data ({len(faces.paths)} pictures, not the original LFW)")
        if not departures:
            exact_features = load_vgg("float32")
            vgg.require_original(exact_features)
            judges = exact_features, Recogniser()

        checkpoint = Checkpoint(folder, trainer, experiment, sources)
        history = checkpoint.restore(Path(start_from).expanduser() if start_from else None)
        if history.step > last_step:
            raise FaceReconError(f"the run in {folder} is already past --last_stage {last_stage}")
        cluster.share_state(trainer)
        if history.step < last_step:
            _announce(folder, history.step, departures)
            history.begin_stage(policy, cluster.replicas)
            train_until(last_step, checkpoint, history, faces, cluster)
        else:
            checkpoint.save_weights(history)

        # Scores are those of the stored float16 weights, which is what users run.
        model, obfuscation = load_model(folder), trainer.obfuscation
        if judges is None:
            sample = faces.splits["validation"].first(monitor.SAMPLE_SIZE)
            return Outcome(folder, evaluate(model, obfuscation, sample))
        path = folder / locations.RECORD
        if not path.exists() or read_record(path)["steps"] != history.step:
            is_final = history.step == experiment.steps
            measured = measure_for_record(model, obfuscation, faces, *judges, is_final)
            write_record(path, {**_provenance(experiment, history), **measured})
        record = read_record(path)
        return Outcome(folder, record["validation"], record)


def _announce(folder: Path, step: int, departures: list[str]) -> None:
    start = f"Resuming after step {step}" if step else "Training"
    kind = "This is a full run: it ends by scoring the weights for its record."
    if departures:
        kind = f"No result record: this run departs from the table in {', '.join(departures)}."
    print(f"{start} in {folder}", kind, sep="\n", file=sys.stderr)


def _provenance(experiment: Experiment, history: History) -> dict[str, Any]:
    last_stage = history.stages[-1]
    return {
        "experiment": experiment.name,
        "settings": vars(experiment),
        "steps": history.step,
        "seed": experiment.seed,
        "seconds": round(history.seconds, 1),
        **{key: last_stage[key] for key in ("commit", "precision", "hardware")},
        "stages": history.stages,
        "curves": history.curves(),
    }
