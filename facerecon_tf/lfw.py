"""Labeled Faces in the Wild: where to get it, and the paper's crop and split sizes."""

import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
from filelock import FileLock

from facerecon_tf import locations
from facerecon_tf.downloads import Download

ARCHIVE = Download(
    "lfw.tgz",
    "https://ndownloader.figshare.com/files/5976018",
    "sha256:055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0",
    "--data_dir",
)
# `Faces.digest` of the original release. The funneled ones have the same names and sizes.
DIGEST = "7a3d2ab132ce5d15d01eb57de1f880fa02449becbf8420525313f02da8989448"
SPLIT_SIZES = {"train": 8000, "validation": 2646, "test": 2587}
PHOTO_SHAPE = (250, 250, 3)
CROP = np.s_[69:181, 69:181]

# The lower-case letter rules out a camera's IMG_0001.jpg.
_PHOTO_NAME = re.compile(r"((?=.*[a-z].*_)[A-Z][A-Za-z_-]*)_\d{4}\.jpg")
_MEMBER = re.compile(r"(?:\./)?lfw/(\w[^/\\:]*/\w[^/\\:]*\.jpg)")


def person_in(path: Path) -> str | None:
    """`First_Last` for a file named as LFW's are, `First_Last_0001.jpg`, wherever it lies."""
    named = _PHOTO_NAME.fullmatch(path.name)
    return named[1] if named else None


def cached_folder() -> Path:
    return locations.cache_dir() / "lfw"


def download() -> Path:
    """The folder of photos, fetched and unpacked on first use."""
    folder = cached_folder()
    if folder.is_dir():
        return folder
    with locations.writing_to_cache(), FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            try:
                _unpack_photos(ARCHIVE.fetch(), partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
            ARCHIVE.path.unlink()
    return folder


def _unpack_photos(archive: Path, folder: Path) -> None:
    """Takes only plain files named like LFW's, so no member can lead outside `folder`."""
    with tarfile.open(archive) as tar:
        for member in tar:
            name = _MEMBER.fullmatch(member.name)
            if name and member.isfile() and (photo := tar.extractfile(member)):
                path = folder / name[1]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(photo.read())
