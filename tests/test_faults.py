"""A full disk, a read-only folder and a rival process lose nothing, and leave nothing half done."""

import json
import os
import pickle
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from PIL import Image

from facerecon_tf import FaceReconError, locations, obfuscate, vgg
from facerecon_tf.archives import read_archive, write_archive
from facerecon_tf.faces import load_faces
from facerecon_tf.files import write_together
from facerecon_tf.records import read_record
from tests.disks import full_disk, read_only

TINY_RUN = (
    "train", "--experiment", "compact", "--steps", 2, "--stage_steps", 1, "--batch_size", 1,
    "--width", 8, "--residual_blocks", 0,
)  # fmt: skip


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


faults = pytest.mark.parametrize("fault", [full_disk, read_only])


@faults
@pytest.mark.parametrize("job", ["obfuscate", "reconstruct", "audit", "savedmodel", "tflite"])
def test_an_earlier_output_is_kept(fault, job, tmp_path, portraits, facerecon, refusal, request):
    face, hidden, out = tmp_path / "face.png", tmp_path / "hidden.png", tmp_path / "out"
    Image.fromarray(portraits[0]).save(face)
    Image.fromarray(obfuscate(portraits[0], "blur:2")).save(hidden)
    blur = "--obfuscation", "blur:2"
    command = {
        "obfuscate": ("obfuscate", face, *blur, "--output", out / "a.png"),
        "reconstruct": ("reconstruct", hidden, *blur, "--compare", "--output", out),
        "audit": ("audit", face, face, "--json", "--output", out),
    }.get(job, ("export", "--model", "linear", *blur, "--format", job, "--output", out / "a"))
    if job == "audit":
        request.getfixturevalue("recogniser")
    assert facerecon(*command)[0] in (0, 3)
    before = contents(tmp_path)
    with fault(out):
        line = refusal(1, *command)
    assert f"cannot write {out}" in line and contents(tmp_path) == before


def test_a_run_keeps_its_checkpoint_and_goes_on(tmp_path, crops_dir, facerecon, refusal):
    train = *TINY_RUN, "--data_dir", crops_dir, "--workdir", tmp_path
    assert facerecon(*train, "--last_stage", 1)[0] == 0

    def saved():
        return {path: x for path, x in contents(tmp_path).items() if path.parent == tmp_path}

    before = saved()
    # With no room at all, TensorBoard's file is the first to fail.
    for fault in read_only(tmp_path), full_disk(), full_disk(room=0):
        with fault:
            line = refusal(1, *train)
        assert f"cannot write {tmp_path}" in line and saved() == before
    assert "Resuming after step 1" in facerecon(*train)[2]


@faults
def test_a_cache_that_cannot_be_filled_is_named(fault, tmp_path, crops_dir, monkeypatch):
    monkeypatch.setenv("FACERECON_CACHE", str(tmp_path))
    with fault(tmp_path), pytest.raises(FaceReconError, match=f"cannot write.*{tmp_path}"):
        load_faces(crops_dir)
    assert not any(contents(tmp_path).values())
    crops = load_faces(crops_dir).splits["test"].crops[:]
    with fault(tmp_path):
        assert np.array_equal(load_faces(crops_dir).splits["test"].crops[:], crops)


def test_a_record_is_not_replaced_without_its_weights(tmp_path):
    old = {tmp_path / "record": b"old", tmp_path / "weights": b"old"}
    write_together(old)
    with full_disk(), pytest.raises(FaceReconError, match="weights"):
        write_together(dict(zip(old, (b"new", bytes(5000)), strict=True)))
    assert contents(tmp_path) == old


def test_two_processes_fill_one_cache_once(tmp_path, crops_dir):
    program = """
import sys, time, zlib
from facerecon_tf import faces
read = faces.read_crop
faces.read_crop = lambda path: (print("read"), time.sleep(0.05), read(path))[2]
print("ready", flush=True), input()
print(zlib.crc32(faces.load_faces(sys.argv[1]).splits["train"].crops[:]))
"""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"FACERECON_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", program, crops_dir]
    rivals = [subprocess.Popen(command, env=environment, **options) for _ in range(2)]
    assert [rival.stdout.readline() for rival in rivals] == ["ready\n"] * 2
    for rival in rivals:
        print(file=rival.stdin, flush=True)
    waiter, filler = sorted((rival.communicate()[0].split() for rival in rivals), key=len)
    assert filler == ["read"] * 10 + waiter and len(waiter) == 1
    assert sorted(path.suffix for path in tmp_path.rglob("*.*")) == [".rgb"]


def test_a_run_keeps_its_crops_when_another_process_rebuilds_the_cache(crops_dir, tmp_path):
    folder = shutil.copytree(crops_dir, tmp_path / "faces")
    first = load_faces(folder)
    crop = first.splits["train"].crops[0]
    Image.new("RGB", (112, 112)).save(first.paths[0])
    assert not load_faces(folder).splits["train"].crops[0].any()
    assert crop.any() and np.array_equal(first.splits["train"].crops[0], crop)


def test_sigterm_leaves_no_partial_file(tmp_path, crops_dir):
    program = (
        "import os, signal; os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)\n"
        "from facerecon_tf.cli.main import main; main()"
    )
    command = "obfuscate", crops_dir / "0.png", "--obfuscation", "blur:2", "--output=~/a/a.png"
    done = subprocess.run(
        [sys.executable, "-c", program, *command], env=os.environ | {"HOME": str(tmp_path)}
    )
    assert done.returncode == 1 and list(tmp_path.rglob("*")) == [tmp_path / "a"]


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_no_weights_file_runs_code(tmp_path, refusal):
    trap = MakesAFolder(tmp_path / "ran")
    header, arrays = read_archive(locations.shipped_weights("compact"))
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(tmp_path / "a.npz", header=text, **arrays | {"last/bias": np.array([trap])})
    (tmp_path / "b.npz").write_bytes(pickle.dumps(trap))
    for name in "a.npz", "b.npz":
        assert "damaged" in refusal(1, "demo", "--model", tmp_path / name)
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file.attrs["layer_names"] = file.attrs["model_config"] = np.void(pickle.dumps(trap))
    for name in "a.npz", "b.npz", "c.h5":
        with pytest.raises(FaceReconError, match="VGG16"):
            vgg.vgg_features(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_newer_formats_are_refused_and_kept(tmp_path, crops_dir, refusal):
    for name in locations.CHECKPOINT, locations.WEIGHTS:
        write_archive(tmp_path / name, {"format_version": 2}, {})
    (tmp_path / locations.RECORD).write_text('{"format_version": 2}')
    before = contents(tmp_path)
    train = *TINY_RUN, "--data_dir", crops_dir, "--workdir", tmp_path
    for command in train, ("demo", "--model", tmp_path):
        assert "version 2, newer than" in refusal(1, *command)
    with pytest.raises(FaceReconError, match="version 2, newer than"):
        read_record(tmp_path / locations.RECORD)
    assert before.items() <= contents(tmp_path).items()
