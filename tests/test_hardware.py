import os
import subprocess
import sys

import pytest

from facerecon_tf import hardware

LONE_FACES = """
import sys
from facerecon_tf.cli.main import run

data, vgg, folder = sys.argv[1:]
flags = "--steps=1", "--batch_size=1", "--precision=float32", "--data_dir", data
compact = "--experiment=compact", "--width=8", "--loss=log_combined", "--vgg_weights", vgg
assert run(["train", *compact, *flags, "--workdir", f"{folder}/compact"]) == 0
paper = "--experiment=blur4_pixel", "--residual_blocks=1"
assert run(["train", *paper, *flags, "--workdir", f"{folder}/paper"]) == 0
export = "export", "--format=savedmodel", "--obfuscation=pixelate:8", "--output", f"{folder}/saved"
assert run([*export, "--model", f"{folder}/compact"]) == 0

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
    del env["TF_ENABLE_ONEDNN_OPTS"]
    command = [sys.executable, "-c", LONE_FACES, data, vgg_weights, tmp_path]
    log = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert ",convolution," in log and ",convolution,ref" not in log


def test_turning_onednn_off_is_respected_and_rules_out_bfloat16(monkeypatch):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")
    monkeypatch.setattr(hardware, "gpu_details", list)
    monkeypatch.setattr(hardware, "_cpu_flags", lambda: ["avx2", "avx512_bf16"])
    hardware.start_tensorflow.__wrapped__()
    assert hardware.dtype_policy() == "float32"
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    assert hardware.dtype_policy() == "mixed_bfloat16"
