"""Previews that editors leave in a file's metadata, which may still show the original."""

import base64
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageSequence

_JPEG_START = re.compile(rb"\xff\xd8\xff")
_XMP_IMAGE = re.compile(rb"GImg:image(?:>|=\")([^<\"]+)")
_MAX_PREVIEWS = 16
_SIDE = 160
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


def has_unredacted_preview(path: Path, original: np.ndarray, redacted: np.ndarray) -> bool:
    """Whether any other picture in the file is not plainly of the redacted photo."""
    previews = list(_previews(path))
    if not previews:
        return False
    before, after = (
        cv2.cvtColor(_square(photo), cv2.COLOR_RGB2GRAY).astype(float)
        for photo in (original, redacted)
    )
    change = after - before
    for preview in previews:
        shown = min(_framings(preview, redacted), key=lambda x: np.median(np.abs(x - after)))
        # 0 where it shows the original, and 1 where it shows the redaction.
        if np.sum((shown - before) * change) < 0.75 * np.sum(change**2):
            return True
    return False


def _previews(path: Path) -> Iterator[np.ndarray]:
    with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
        image.load()
        blobs = [image.info.get("exif", b""), *image.info.get("photoshop", {}).values()]
        for text in _XMP_IMAGE.findall(bytes(image.info.get("xmp") or b"")):
            with suppress(ValueError):
                blobs.append(base64.b64decode(text.replace(b"&#xA;", b"")))
        for blob in (x for x in blobs if isinstance(x, bytes)):
            for start in list(_JPEG_START.finditer(blob))[:_MAX_PREVIEWS]:
                with suppress(*_UNREADABLE):
                    yield _grey(Image.open(io.BytesIO(blob[start.start() :])))
        # Cameras store a large preview as a second frame.
        for number in range(1, _MAX_PREVIEWS if image.format in ("MPO", "TIFF") else 0):
            with suppress(IndexError, *_UNREADABLE):
                yield _grey(ImageSequence.Iterator(image)[number])


def _grey(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("L"))


def _framings(preview: np.ndarray, photo: np.ndarray) -> Iterator[np.ndarray]:
    """Each way that it may be turned, stretched or set between black bars."""
    for turned in (np.rot90(x, turns) for x in (preview, preview.T) for turns in range(4)):
        fit = min(np.divide(turned.shape, photo.shape[:2]))
        top, left = ((turned.shape - fit * np.array(photo.shape[:2])) / 2).astype(int)
        for part in turned, turned[top : len(turned) - top, left : turned.shape[1] - left]:
            yield _square(np.ascontiguousarray(part)).astype(float)


def _square(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
