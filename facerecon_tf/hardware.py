"""Starts TensorFlow quietly and says what this machine can do."""

import functools
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_ONEDNN_SWITCH = "TF_ENABLE_ONEDNN_OPTS"


@functools.cache
def start_tensorflow() -> None:
    """Imports TensorFlow without its start-up messages, some of which ignore the log level."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    with silenced_stderr(), _paused_collector():
        import tensorflow as tf

        tf.config.list_physical_devices()


def prefer_onednn() -> None:
    """For large batches, before TensorFlow starts. It would use oneDNN on new processors only.

    This holds for the whole process, so the Python functions leave it to their caller.
    """
    if "avx2" in _cpu_flags():
        os.environ.setdefault(_ONEDNN_SWITCH, "1")


def may_use_onednn_without_avx512() -> bool:
    flags = _cpu_flags()
    is_on = _onednn_is_on(by_default="avx_vnni" in flags or not flags)  # only Linux lists them
    return is_on and "avx512f" not in flags and not gpu_details()


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """For what native code writes, too."""
    sys.stderr.flush()
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as sink:
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        sys.stderr.flush()
        os.dup2(stderr, 2)
        os.close(stderr)


def dtype_policy(precision: str = "auto") -> str:
    """The Keras policy for `bfloat16`, `float32`, or `auto`: bfloat16 where it is native."""
    if precision == "auto":
        precision = "bfloat16" if _has_bfloat16() else "float32"
    return {"bfloat16": "mixed_bfloat16", "float32": "float32"}[precision]


def describe_hardware() -> str:
    processor = _cpu_info().get("model name") or platform.processor() or platform.machine()
    if family := _cpu_info().get("cpu family"):
        processor += f" (family {family})"
    gpus = [gpu.get("device_name", "GPU") for gpu in gpu_details()]
    return ", ".join([*gpus, processor, f"{os.process_cpu_count()} cores"])


def gpu_details() -> list[dict]:
    import tensorflow as tf

    gpus = tf.config.list_physical_devices("GPU")
    return [tf.config.experimental.get_device_details(gpu) for gpu in gpus]


@contextmanager
def _paused_collector() -> Iterator[None]:
    """For an import, whose many objects all stay, and would be searched again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # else the caller's frozen objects would thaw
            gc.freeze()
            gc.unfreeze()  # into the oldest generation, unsearched
        if was_enabled:
            gc.enable()


def _has_bfloat16() -> bool:
    if gpus := gpu_details():
        return all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in gpus)
    # Without oneDNN, TensorFlow emulates bfloat16, far more slowly than float32.
    return _onednn_is_on(by_default=True) and "avx512_bf16" in _cpu_flags()


def _onednn_is_on(by_default: bool) -> bool:
    return os.environ.get(_ONEDNN_SWITCH, str(by_default)).lower() not in ("0", "false")


def _cpu_flags() -> list[str]:
    return _cpu_info().get("flags", "").split()


@functools.cache
def _cpu_info() -> dict[str, str]:
    path = Path("/proc/cpuinfo")
    lines = path.read_text().splitlines() if path.exists() else []
    return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
