"""Reading and writing pictures as upright, 8-bit RGB."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, PngImagePlugin

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.files import atomic_write

FACE_SIZE = 112
FACE_SHAPE = (FACE_SIZE, FACE_SIZE, 3)
MAX_PIXELS = 200_000_000

_EXIF_DESCRIPTION, _EXIF_ORIENTATION = 0x010E, 0x0112
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Pillow also registers extensions that are not photos, such as .h5 and .pdf.
_PHOTO_FORMATS = {"AVIF", "BMP", "GIF", "HEIF", "JPEG", "JPEG2000", "PNG", "PPM", "TIFF", "WEBP"}
_FORMAT_OPTIONS: dict[str, dict] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
    "PNG": {"compress_level": 3},
}

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS:
    # Pillow refuses at twice this number, which by default is under our limit.
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)


@dataclass
class Picture:
    """Pixels, and the only other things that are carried from an input to an output."""

    rgb: np.ndarray
    alpha: np.ndarray | None = None
    colour_profile: bytes | None = None


def files_below(folder: Path, hidden: bool = False) -> list[Path]:
    """In sorted order. A folder that cannot be read is an error."""

    def fail(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if hidden or not name.startswith(".")]
        found += [Path(parent, name) for name in names if hidden or not name.startswith(".")]
    return sorted(found)


def has_picture_name(path: Path) -> bool:
    return Image.registered_extensions().get(path.suffix.lower()) in _PHOTO_FORMATS


def is_picture(path: Path) -> bool:
    """By its name, so that a damaged one is not passed over, or else by its content."""
    if has_picture_name(path) or not path.is_file():
        return has_picture_name(path)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            return image.format in _PHOTO_FORMATS | {"MPO", "PSD", "QOI", "TGA"}
    except Image.DecompressionBombError:
        return True
    except OSError, ValueError, SyntaxError:
        return False


def read_picture(path: Path) -> Picture:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            # Not ImageOps.exif_transpose, which rewrites the EXIF and fails on any odd tag in it.
            turn = _UPRIGHT.get(image.getexif().get(_EXIF_ORIENTATION, 1))
            return _to_picture(image if turn is None else image.transpose(turn))
    except Image.DecompressionBombError as error:
        limit = MAX_PIXELS // 10**6
        raise FaceReconError(f"{path} is over the limit of {limit} megapixels") from error
    except Image.UnidentifiedImageError as error:
        raise FaceReconError(f"cannot read {path}: it is not a picture") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        reason = getattr(error, "strerror", None) or error
        raise FaceReconError(f"cannot read {path}: {reason}") from error


def _to_picture(image: Image.Image) -> Picture:
    profile = image.info.get("icc_profile")
    if profile and profile[16:20] != b"RGB ":  # a grey or CMYK profile cannot describe the result
        profile = None
    if image.mode == "F":
        raise ValueError("floating-point pixels have no fixed scale; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
        image = Image.fromarray(np.rint(np.asarray(image) / 257).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        rgba = np.array(image.convert("RGBA"))
        return Picture(rgba[..., :3], rgba[..., 3], profile)
    return Picture(np.array(image.convert("RGB")), None, profile)


def is_described_as(path: Path, description: str) -> bool:
    try:
        with Image.open(path) as image:
            return image.info.get("Description") == description
    except OSError:
        return False


def output_format(path: Path) -> str:
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in _PHOTO_FORMATS:
        raise UsageError(f"cannot tell a picture format from the name {path}: end it in .png")
    return kind


def write_picture(path: Path, picture: Picture, description: str | None = None) -> None:
    kind = output_format(path)
    image = Image.fromarray(picture.rgb)
    if picture.alpha is not None and picture.alpha.min() < 255:
        if kind in ("JPEG", "BMP", "PPM"):
            raise FaceReconError(f"{path} cannot hold the picture's transparency: end it in .png")
        image.putalpha(Image.fromarray(picture.alpha))
    options = {**_FORMAT_OPTIONS.get(kind, {}), "icc_profile": picture.colour_profile}
    if description:
        exif, text = Image.Exif(), PngImagePlugin.PngInfo()
        exif[_EXIF_DESCRIPTION] = description
        text.add_text("Description", description)
        options |= {"exif": exif.tobytes(), "pnginfo": text}
    with atomic_write(path) as file:
        try:
            image.save(file, kind, **options)
        except (ValueError, RuntimeError) as error:  # such as a side too long for the format
            raise FaceReconError(f"cannot write {path} ({error}): end it in .png") from error


def resize(rgb: np.ndarray, width: int, height: int) -> np.ndarray:
    return np.asarray(Image.fromarray(rgb).resize((width, height), Image.Resampling.BICUBIC))


def rescaled(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Quicker than `resize`, and for floats too: by area to shrink, and cubic to enlarge."""
    if image.shape[:2] == (height, width):
        return image
    shrinks = height * width < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=method)
