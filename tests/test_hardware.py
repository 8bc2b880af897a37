import gc
import os
import subprocess
import sys

import numpy as np
import pytest

from facerecon_tf import hardware
from facerecon_tf.networks.lone_faces import with_company

LONE_FACES = """
import sys
from facerecon_tf import hardware
from facerecon_tf.cli.main import run

hardware._cpu_flags = lambda: ["avx2"]
data, vgg, folder = sys.argv[1:]
flags = "--steps=1", "--batch_size=1", "--precision=float32", "--data_dir", data
compact = "--experiment=compact", "--width=8", "--residual_blocks=1"
compact += "--loss=log_combined", "--vgg_weights", vgg
paper = "--experiment=pixelate8_pixel", "--residual_blocks=0"
for i, model in enumerate((compact, paper)):
    assert run(["train", *model, *flags, "--workdir", f"{folder}/{i}"]) == 0
    export = "export", "--format=savedmodel", "--obfuscation=pixelate:8"
    assert run([*export, "--model", f"{folder}/{i}", "--output", f"{folder}/saved"]) == 0

    import tensorflow as tf

    tf.saved_model.load(f"{folder}/saved")(tf.zeros((1, 112, 112, 3), tf.uint8))
"""


@pytest.mark.skipif("avx2" not in hardware._cpu_flags(), reason="needs AVX2")
def test_one_face_gets_onednns_fast_convolutions_on_avx2(crops_dir, vgg_weights, tmp_path):
    """In training, monitoring, scoring and an export. Three pictures leave one to each split."""
    (data := tmp_path / "data").mkdir()
    for picture in sorted(crops_dir.iterdir())[:3]:
        (data / picture.name).write_bytes(picture.read_bytes())
    env = os.environ | {"ONEDNN_VERBOSE": "1", "ONEDNN_MAX_CPU_ISA": "AVX2"}
    env["CUDA_VISIBLE_DEVICES"] = ""
    del env["TF_ENABLE_ONEDNN_OPTS"]  # the command must set it
    command = [sys.executable, "-c", LONE_FACES, data, vgg_weights, tmp_path]
    log = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert ",convolution," in log and ",convolution,ref" not in log


@pytest.mark.parametrize("setting", [gc.enable, gc.disable, gc.freeze])
def test_starting_tensorflow_leaves_the_callers_garbage_collector_as_it_was(setting):
    try:
        setting()
        before = gc.isenabled(), gc.get_freeze_count() > 0
        hardware.start_tensorflow.__wrapped__()
        assert (gc.isenabled(), gc.get_freeze_count() > 0) == before
    finally:
        gc.unfreeze()
        gc.enable()


def test_turning_onednn_off_is_respected_and_rules_out_bfloat16(monkeypatch):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")
    monkeypatch.setattr(hardware, "gpu_details", list)
    monkeypatch.setattr(hardware, "_cpu_flags", lambda: ["avx2", "avx512_bf16"])
    hardware.prefer_onednn()
    assert hardware.dtype_policy() == "float32"
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    assert hardware.dtype_policy() == "mixed_bfloat16"


@pytest.mark.parametrize(
    ("flags", "switch", "is_padded"),
    [
        ("avx2", None, False),
        ("avx2", "1", True),
        ("avx2 avx_vnni", None, True),
        ("avx2 avx_vnni", "0", False),
        ("avx2 avx_vnni avx512f", "1", False),
        ("", None, True),
    ],
)
def test_a_lone_face_is_doubled_only_where_it_may_be_slow(monkeypatch, flags, switch, is_padded):
    monkeypatch.setattr(os, "environ", {"TF_ENABLE_ONEDNN_OPTS": switch} if switch else {})
    monkeypatch.setattr(hardware, "gpu_details", list)
    monkeypatch.setattr(hardware, "_cpu_flags", flags.split)
    assert len(with_company(np.zeros((1, 4)))) == 1 + is_padded
    assert len(with_company(np.zeros((3, 4)))) == 3
