"""Previews and further frames in a file, which may still show the original."""

import base64
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facerecon_tf.photos.box import Box

_JPEG_START = re.compile(rb"\xff\xd8\xff")
_XMP_IMAGE = re.compile(rb"GImg:image(?:>|=\")([^<\"]+)")
_MAX_PREVIEWS = 16
_FRAMES_ARE_PREVIEWS = ("MPO", "TIFF")
_AGREES_FROM = 0.7
_SIDE = 160
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


def hidden_pictures(
    path: Path, original: np.ndarray, redacted: np.ndarray, faces: list[Box]
) -> list[str]:
    """What is wrong with the other pictures in a file. `faces` are in the original's pixels."""
    with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
        frames = getattr(image, "n_frames", 1)
        if frames > (_MAX_PREVIEWS if image.format in _FRAMES_ARE_PREVIEWS else 1):
            return [f"it has {frames} frames, and only the first was checked"]
        previews = list(_previews(image, frames))
    if not previews:
        return []
    before, after = (_square(cv2.cvtColor(x, cv2.COLOR_RGB2GRAY)) for x in (original, redacted))
    change, whole = after - before, Box.around(before)
    scale = _SIDE / original.shape[1], _SIDE / original.shape[0]
    parts = [whole.pixels, *(face.scaled(*scale).pixels for face in faces)]
    for preview in previews:
        shown = min(_framings(preview, redacted), key=lambda x: np.median(np.abs(x - after)))
        # 0 where it shows the original, and the change squared where it shows the redaction.
        agreement = (shown - before) * change
        if any(agreement[part].sum() < _AGREES_FROM * np.sum(change[part] ** 2) for part in parts):
            return ["its metadata holds an unredacted thumbnail"]
    return []


def _previews(image: Image.Image, frames: int) -> Iterator[np.ndarray]:
    image.load()
    blobs = [image.info.get("exif", b""), *image.info.get("photoshop", {}).values()]
    for text in _XMP_IMAGE.findall(bytes(image.info.get("xmp") or b"")):
        with suppress(ValueError):
            blobs.append(base64.b64decode(text.replace(b"&#xA;", b"")))
    for name, text in image.info.items():
        if str(name).startswith("Raw profile type"):  # metadata in a PNG, as a name, size and hex
            with suppress(ValueError):
                blobs.append(bytes.fromhex("".join(text.split()[2:])))
    for blob in (x for x in blobs if isinstance(x, bytes)):
        for start in list(_JPEG_START.finditer(blob))[:_MAX_PREVIEWS]:
            with suppress(*_UNREADABLE):
                yield _grey(Image.open(io.BytesIO(blob[start.start() :])))
    for number in range(1, frames):
        with suppress(*_UNREADABLE):
            image.seek(number)
            yield _grey(image)


def _grey(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("L"))


def _framings(preview: np.ndarray, photo: np.ndarray) -> Iterator[np.ndarray]:
    """Each way that it may be turned, stretched or set between black bars."""
    for turned in (np.rot90(x, turns) for x in (preview, preview.T) for turns in range(4)):
        fit = min(np.divide(turned.shape, photo.shape[:2]))
        top, left = ((turned.shape - fit * np.array(photo.shape[:2])) / 2).astype(int)
        for part in turned, turned[top : len(turned) - top, left : turned.shape[1] - left]:
            yield _square(np.ascontiguousarray(part))


def _square(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(float)
