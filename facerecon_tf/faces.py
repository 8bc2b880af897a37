"""A folder of faces as three splits of 112 px crops, read from a cache on disk."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from facerecon_tf import lfw
from facerecon_tf.errors import FaceReconError
from facerecon_tf.images import FACE_SHAPE, files_below, has_picture_name, read_picture
from facerecon_tf.picture_cache import CachedPictures, cached_pictures, mean_picture, text_digest


@dataclass(frozen=True)
class Split:
    crops: CachedPictures  # (N, 112, 112, 3)
    people: np.ndarray  # a label per crop
    unseen: np.ndarray  # whether that person is absent from the training split

    def first(self, count: int | None) -> Split:
        return Split(self.crops.part(slice(count)), self.people[:count], self.unseen[:count])


@dataclass(frozen=True)
class Faces:
    paths: list[Path]  # in split order
    splits: dict[str, Split]
    folder: Path

    def digest(self) -> str:
        """Identifies the files' names and contents, wherever the folder lies."""
        digest = hashlib.sha256()
        for path in self.paths:
            digest.update(os.fsencode(path.name) + path.read_bytes())
        return digest.hexdigest()

    def mean_training_face(self) -> np.ndarray:
        return np.asarray(mean_picture(self.splits["train"].crops), np.float32)

    def training_photos(self) -> CachedPictures:
        """(N, 250, 250, 3): the training faces with their surroundings."""
        paths = self.paths[: len(self.splits["train"].crops)]
        return cached_pictures("photos", self.folder, paths, read_photo, lfw.PHOTO_SHAPE)


def load_faces(data_dir: str | Path | None = None) -> Faces:
    """The faces in `data_dir`, or LFW, split in the paper's proportions."""
    folder = Path(data_dir).expanduser().resolve() if data_dir else lfw.download()
    if not folder.is_dir():
        raise FaceReconError(
            f"{data_dir} is not a folder: give --data_dir a folder of faces, "
            "or leave it out to download LFW"
        )
    paths = sorted(
        filter(has_picture_name, files_below(folder)), key=lambda path: text_digest(path.name)
    )
    if len(paths) < len(lfw.SPLIT_SIZES):
        raise FaceReconError(
            f"{data_dir} holds {len(paths)} pictures: give --data_dir a folder with at least 3"
        )
    crops = cached_pictures("crops", folder, paths, read_crop, FACE_SHAPE)
    people = np.array([_person(path, folder) for path in paths])
    ranges = _split_ranges(len(paths))
    unseen = ~np.isin(people, people[ranges["train"]])
    splits = {name: Split(crops.part(x), people[x], unseen[x]) for name, x in ranges.items()}
    return Faces(paths, splits, folder)


def read_crop(path: Path) -> np.ndarray:
    """The paper's crop of an LFW photo; of any other picture, its central square."""
    rgb = read_picture(path).rgb
    if rgb.shape == lfw.PHOTO_SHAPE and lfw.person_in(path):
        return rgb[lfw.CROP]
    return np.asarray(ImageOps.fit(Image.fromarray(rgb), FACE_SHAPE[:2]))


def read_photo(path: Path) -> np.ndarray:
    """An LFW photo whole. Any other picture is a crop, whose edges are repeated to that size."""
    if lfw.person_in(path) and (rgb := read_picture(path).rgb).shape == lfw.PHOTO_SHAPE:
        return rgb
    margin = lfw.CROP[0].start
    return np.pad(read_crop(path), ((margin, margin), (margin, margin), (0, 0)), mode="edge")


def _person(path: Path, folder: Path) -> str:
    """Outside LFW, a subfolder is a person and a loose file is a person of its own."""
    return lfw.person_in(path) or str(path if path.parent == folder else path.parent)


def _split_ranges(count: int) -> dict[str, slice]:
    share = count / sum(lfw.SPLIT_SIZES.values())
    validation, test = (max(1, round(lfw.SPLIT_SIZES[x] * share)) for x in ("validation", "test"))
    train = count - validation - test
    return {
        "train": slice(train),
        "validation": slice(train, train + validation),
        "test": slice(train + validation, count),
    }
