"""Which original each redacted file is a copy of."""

import unicodedata
from collections import defaultdict
from pathlib import Path

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.images import files_below, is_picture


def pair_files(originals: Path, copies: Path) -> dict[Path, list[Path]]:
    """For each redacted file, the originals that it may be of. Only one is an answer."""
    for path in originals, copies:
        if not path.exists():
            raise FaceReconError(f"{path} does not exist")
    if originals.is_dir() != copies.is_dir():
        raise UsageError("audit takes two pictures or two folders, not one of each")
    if not copies.is_dir():
        return {copies: [originals]}
    by_name = defaultdict(list)
    for path in _pictures(originals):
        by_name[_name(path, originals)].append(path)

    def candidates(copy: Path) -> list[Path]:
        """Those of its name, or else of the longest name that it adds a suffix to."""
        name = _name(copy, copies)
        start = name.rfind("/") + 1
        ends = [i for i in range(len(name) - 1, start, -1) if not name[i].isalnum()]
        for end in len(name), *ends:
            if others := [x for x in by_name.get(name[:end], []) if x.resolve() != copy.resolve()]:
                return others
        return []

    return {copy: candidates(copy) for copy in _pictures(copies)}


def unchecked_files(copies: Path) -> list[Path]:
    return (
        [x for x in files_below(copies, hidden=True) if not _counts(x)] if copies.is_dir() else []
    )


def _counts(path: Path) -> bool:
    """Hidden pictures get published too. macOS's `._` files only have a picture's name."""
    return not path.name.startswith("._") and is_picture(path)


def _pictures(folder: Path) -> list[Path]:
    if pictures := list(filter(_counts, files_below(folder, hidden=True))):
        return pictures
    raise FaceReconError(f"{folder} holds no pictures")


def _name(path: Path, folder: Path) -> str:
    return unicodedata.normalize("NFC", path.relative_to(folder).with_suffix("").as_posix())
