"""Writing files so that a reader, or a crash, never meets half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from facerecon_tf.errors import FaceReconError

PARTIAL_FILES = ".facerecon-*.partial"  # what a killed writer leaves behind


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that replaces `path` once it is whole and on disk."""
    with _partial_beside(path) as partial:
        with partial.open("xb") as file:
            yield file
            _to_disk(file)
        partial.replace(path)


def write_together(contents: dict[Path, bytes]) -> None:
    """Replaces none of the files unless there is room for all."""
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(atomic_write(path))
            file.write(content)
            _to_disk(file)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yields a folder that replaces `path`, with all that it held, once it is whole."""
    with _partial_beside(path) as former, scratch_beside(path) as partial:
        yield partial
        for written in filter(Path.is_file, partial.rglob("*")):
            with written.open("ab") as file:
                _to_disk(file)
        try:
            if path.exists():
                path.rename(former)
            partial.rename(path)
        finally:
            if former.exists() and not path.exists():
                former.rename(path)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yields an empty folder, for work towards `path`."""
    with _partial_beside(path) as partial:
        partial.mkdir()
        yield partial


def remove_partial_files(folder: Path) -> None:
    """Call only while holding the folder's lock: another writer's file looks the same."""
    for path in folder.glob(PARTIAL_FILES):
        _remove(path)


@contextmanager
def _partial_beside(path: Path) -> Iterator[Path]:
    partial = path.with_name(PARTIAL_FILES.replace("*", secrets.token_hex(8)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
        finally:
            _remove(partial)
    except OSError as error:
        raise FaceReconError(f"cannot write {path}: {error.strerror or error}") from error


def _to_disk(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
