"""The committed records, weights and checkpoints agree."""

import shutil

import numpy as np
import pytest

from facerecon_tf import lfw, locations, obfuscate, reconstruct, vgg
from facerecon_tf.experiments import find_experiment, paper_experiments, ships_weights
from facerecon_tf.images import FACE_SHAPE
from facerecon_tf.metrics import psnr
from facerecon_tf.networks.weights import new_network
from facerecon_tf.records import read_record
from facerecon_tf.training.run_folder import Checkpoint
from facerecon_tf.training.trainer import Trainer

FINISHED = [x for x in paper_experiments() if locations.shipped_record(x.name).exists()]
UNFINISHED = sorted(locations.EXPERIMENTS.glob("unfinished/*.npz"))


def each(experiments):
    return pytest.mark.parametrize("experiment", experiments, ids=lambda x: x.name)


@each(FINISHED)
def test_is_a_whole_run_with_the_tables_settings(experiment):
    record = read_record(locations.shipped_record(experiment.name))
    assert record["settings"] == vars(experiment) and record["steps"] == 15_000
    assert [record[x]["count"] for x in ("train", "validation", "test")] == [8000, 2646, 2587]
    assert all(len(stage["commit"]) == 40 for stage in record["stages"])
    # The curve is of the float32 weights, and the scores are of the float16 ones.
    rounded = np.mean(record["per_face"]["psnr"][:200])
    assert rounded == pytest.approx(record["curves"]["validation"]["psnr"][-1], abs=0.01)


@each([x for x in FINISHED if ships_weights(x.name)])
def test_the_shipped_weights_score_as_recorded(experiment, lfw_faces):
    record = read_record(locations.shipped_record(experiment.name))
    truth = np.array(lfw_faces.splits["validation"].crops[:48])
    hidden = obfuscate(truth, experiment.obfuscation)
    scores = list(
        map(psnr, truth, reconstruct(hidden, experiment.obfuscation, experiment.name), strict=True)
    )
    # The records are of bfloat16, which many processors lack.
    assert scores == pytest.approx(record["per_face"]["psnr"][:48], abs=0.25)
    assert np.mean(scores) == pytest.approx(np.mean(record["per_face"]["psnr"][:48]), abs=0.1)


def test_the_shipped_compact_model_scores_as_recorded(lfw_faces):
    record = read_record(locations.shipped_record("compact"))
    assert record["settings"] == vars(find_experiment("compact"))
    assert ("test" in record) == (record["steps"] == record["settings"]["steps"])
    truth = lfw_faces.splits["validation"].crops[:48]
    scores = list(
        map(psnr, truth, reconstruct(obfuscate(truth, "pixelate:8"), "pixelate:8"), strict=True)
    )
    assert scores == pytest.approx(record["per_face"]["psnr"][:48], abs=0.03)


@pytest.mark.parametrize("path", UNFINISHED, ids=lambda x: x.stem)
def test_an_unfinished_run_resumes_with_the_tables_settings(path, tmp_path):
    experiment = find_experiment(path.stem)
    assert experiment not in FINISHED
    shutil.copy(path, tmp_path / locations.CHECKPOINT)
    trainer = Trainer(new_network(experiment, "float32", np.zeros(FACE_SHAPE)), None, experiment)
    sources = {
        "--data_dir": lfw.DIGEST,
        "--vgg_weights": vgg.DIGEST if experiment.uses_vgg else None,
        "--fine_tune": None,
    }
    history = Checkpoint(tmp_path, trainer, experiment, sources).restore()
    assert 0 < history.step == trainer.optimizer.iterations.numpy()
    assert all(len(stage["commit"]) == 40 for stage in history.stages)
