"""Writing files so that a reader, or a crash, never meets half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from facerecon_tf.errors import FaceReconError

PARTIAL_FILES = ".facerecon-*.partial"  # what a killed writer leaves behind


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that replaces `path` once it is whole and on disk."""
    partial = path.with_name(PARTIAL_FILES.replace("*", secrets.token_hex(8)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise FaceReconError(f"cannot write {path}: {error.strerror or error}") from error


def remove_partial_files(folder: Path) -> None:
    """Call only while holding the folder's lock: another writer's file looks the same."""
    for path in folder.glob(PARTIAL_FILES):
        path.unlink()
