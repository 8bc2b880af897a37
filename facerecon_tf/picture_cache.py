"""Pictures of one size in a file on disk, which takes no memory however many it holds."""

import hashlib
import math
import os
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from facerecon_tf import locations
from facerecon_tf.files import atomic_write, remove_partial_files
from facerecon_tf.progress import progress

_CACHE_VERSION = 1  # raise it when `read_crop` or `read_photo` changes
_CHUNK = 200


class _OpenFile:
    """Held open, so that it stays readable if another process replaces it."""

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        self._file, self._shape = path.open("rb"), shape
        weakref.finalize(self, self._file.close)

    def read(self, rows: np.ndarray) -> np.ndarray:
        """Mapped anew each time, or every page that was ever read would count as ours."""
        return np.asarray(np.memmap(self._file, np.uint8, "r", shape=self._shape)).take(rows, 0)


@dataclass(frozen=True)
class CachedPictures:
    """Indexing it along its first axis reads uint8 pictures into a new array."""

    _file: _OpenFile
    _rows: np.ndarray

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> np.ndarray:
        return self._file.read(self._rows[index])

    def part(self, rows: slice) -> CachedPictures:
        """Without reading them."""
        return replace(self, _rows=self._rows[rows])


Pictures = CachedPictures | np.ndarray


def in_chunks(pictures: Pictures, size: int = _CHUNK) -> Iterator[np.ndarray]:
    return (pictures[start : start + size] for start in range(0, len(pictures), size))


def mean_picture(pictures: Pictures) -> np.ndarray:
    total = sum(chunk.sum(axis=0, dtype=np.uint32).astype(float) for chunk in in_chunks(pictures))
    return np.divide(total, len(pictures))


def cached_pictures(
    name: str, folder: Path, paths: list[Path], read: Callable, picture_shape: tuple[int, ...]
) -> CachedPictures:
    """`read` of each of these files of `folder`, done again only if one of them changes."""
    listing = [(str(path), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in paths]
    cache = locations.cache_dir() / name / text_digest(str(folder))[:16]
    file = cache / f"{text_digest(repr((_CACHE_VERSION, listing)))[:16]}.rgb"
    shape = (len(paths), *picture_shape)

    def is_whole() -> bool:
        return file.exists() and file.stat().st_size == math.prod(shape)

    if not is_whole():  # a whole one needs no lock, so it may lie in a read-only folder
        with locations.writing_to_cache(), FileLock(cache / "lock"):
            if not is_whole():
                _fill(file, f"caching {name}", paths, read)
    return CachedPictures(_OpenFile(file, shape), np.arange(len(paths)))


def text_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def _fill(file: Path, task: str, paths: list[Path], read: Callable) -> None:
    remove_partial_files(file.parent)
    for outdated in file.parent.glob("*.rgb"):
        outdated.unlink()
    with atomic_write(file) as output, progress(task, len(paths)) as bar:
        for path in paths:
            output.write(read(path).tobytes())
            bar.update()
