"""The format of weights and checkpoints: named arrays and a JSON header in one .npz file."""

import json
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from facerecon_tf.errors import FaceReconError, too_new
from facerecon_tf.files import atomic_write

FORMAT_VERSION = 1

Arrays = dict[str, np.ndarray]


def write_archive(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **header})
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_archive(path: Path) -> tuple[dict[str, Any], Arrays]:
    """Never unpickles, so never runs code from the file. The zip's checksums catch damage."""
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        header = json.loads(bytes(arrays.pop("header")))
        is_newer = header["format_version"] > FORMAT_VERSION
    except PermissionError:
        raise
    except (
        OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError,
        TokenError, zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise damaged(path) from error
    if is_newer:
        raise too_new(path, header["format_version"])
    return header, arrays


def damaged(path: Path) -> FaceReconError:
    return FaceReconError(
        f"{path} is damaged or was not written by facerecon-tf: "
        "restore it from a copy, or delete it and train again"
    )
