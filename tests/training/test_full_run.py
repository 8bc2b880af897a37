"""A full run, in a project whose table and "LFW" are made tiny."""

import base64
import dataclasses
import io
import json
import re
import sys

import numpy as np
import pytest
from PIL import Image

from facerecon_tf import experiments, lfw, locations, reconstruct
from facerecon_tf.faces import load_faces
from facerecon_tf.metrics import psnr
from facerecon_tf.obfuscation import Obfuscation

NAME = "pixelate8_combined"


@pytest.fixture
def train(monkeypatch, tmp_path, crops_dir, vgg_weights, recogniser):
    table = [dataclasses.replace(x, steps=2, batch_size=2) for x in experiments.all_experiments()]
    monkeypatch.setattr(experiments, "all_experiments", lambda: table)
    monkeypatch.setattr(lfw, "DIGEST", load_faces(crops_dir).digest())
    monkeypatch.setattr(locations, "shipped_record", lambda name: tmp_path / f"{name}.json")
    monkeypatch.setattr(locations, "shipped_weights", lambda name: tmp_path / f"{name}.npz")
    return "train", "--experiment", NAME, "--data_dir", crops_dir, "--vgg_weights", vgg_weights


def test_writes_a_record_and_overwrites_nothing_unasked(train, facerecon, refusal, crops_dir):
    record_path, weights_path = locations.shipped_record(NAME), locations.shipped_weights(NAME)
    status, out, err = facerecon(*train)
    assert status == 0, err
    assert "23.18" in out
    record = json.loads(record_path.read_text())

    assert (record["format_version"], record["steps"], record["seed"]) == (1, 2, 0)
    assert record["commit"] is None or re.fullmatch("[0-9a-f]{40}(-dirty)?", record["commit"])
    assert record["seconds"] > 0 and "cores" in record["hardware"]
    assert record["precision"] in ("float32", "mixed_bfloat16")
    for split in "train", "validation", "test":
        evaluate = "evaluate", "--model", NAME, "--split", split, "--data_dir", crops_dir, "--json"
        assert record[split].items() <= json.loads(facerecon(*evaluate)[1]).items()
    assert record["recognition"]["count"] == 2
    assert record["perceptual_loss"]["input"] > 50 * record["pixel_loss"]["input"] > 0
    assert record["checkerboard"]["input"] == 0 < record["checkerboard"]["truth"]
    assert set(record["curves"]["train"]) == {"step", "loss", "pixel", "perceptual"}
    last = {name: curve[-1] for name, curve in record["curves"]["validation"].items()}
    assert last["step"] == 2 and last["loss"] == pytest.approx(last["pixel"] + last["perceptual"])
    assert last["perceptual"] == pytest.approx(record["perceptual_loss"]["output"], rel=0.02)
    assert np.mean(record["per_face"]["psnr"]) == pytest.approx(record["validation"]["psnr"], 1e-3)
    assert len(record["recognition"]["distances"]) == 2
    portrait = record["portraits"]["astronaut"]
    truth, output = (
        np.asarray(Image.open(io.BytesIO(base64.b64decode(portrait[key]))))
        for key in ("truth_png", "output_png")
    )
    again = reconstruct(Obfuscation.parse("pixelate:8").apply(truth), "pixelate:8", model=NAME)
    assert psnr(output, again) > 45
    assert portrait["psnr"] == psnr(truth, output)

    weights = weights_path.read_bytes()
    record_path.write_text("another run's")
    weights_path.unlink()
    assert "--overwrite" in facerecon(*train)[2]
    assert record_path.read_text() == "another run's" and not weights_path.exists()
    assert facerecon(*train, "--overwrite")[0] == 0
    assert (json.loads(record_path.read_text()), weights_path.read_bytes()) == (record, weights)

    longer = "--steps", 3, "--workdir", locations.runs_dir() / NAME
    assert "--steps 2" in refusal(1, *train, *longer)


def test_other_settings_write_no_record(train, facerecon, tmp_path):
    status, _, err = facerecon(*train, "--seed", 1, "--overwrite")
    assert status == 0 and "departs from the table in --seed" in err
    assert (locations.runs_dir() / f"{NAME}-seed=1" / "weights.npz").exists()
    assert not list(tmp_path.rglob("*.json")) and locations.trained_weights(NAME) is None


def test_other_data_writes_no_record(train, facerecon, tmp_path, monkeypatch):
    monkeypatch.setattr(lfw, "DIGEST", "another")
    assert facerecon(*train)[0] == 0
    assert not list(tmp_path.rglob("*.json")) and locations.trained_weights(NAME) is None


def test_a_missing_recogniser_stops_the_run_before_it_trains(train, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "dlib", None)
    assert ".[audit]" in refusal(1, *train)
    assert not list(locations.runs_dir().rglob("checkpoint.npz"))
