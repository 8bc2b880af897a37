"""Redacting a photo with the tools that people use: the real ones, never imitations."""

import functools
import io
import math
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from facerecon_tf.photos.box import Box

_DEFACE_GROWTH = 1.3  # its default --mask-scale
_DEFACE_THRESHOLD = 0.2


@dataclass(frozen=True)
class Redacted:
    """A photo, and what was done to it, as `--box` and `--obfuscation` would say."""

    photo: np.ndarray
    box: Box
    obfuscation: str


# A photo, the face in it, and a strength from 0 to 1.
Tool = Callable[[np.ndarray, Box, float], Redacted]


def _blocks(strength: float) -> int:
    return round(18 - 10 * strength)


def _sigma(face: Box, strength: float) -> float:
    return round(face.width * (0.035 + 0.035 * strength), 1)


def _pasted(photo: np.ndarray, face: Box, crop: Any, obfuscation: str) -> Redacted:
    photo = photo.copy()
    photo[face.pixels] = crop
    return Redacted(photo, face, obfuscation)


@functools.cache
def _centerface() -> Any:
    from deface.centerface import CenterFace

    return CenterFace(backend="opencv")


def _deface(photo: np.ndarray, face: Box, _: float, style: str) -> Redacted:
    """With its own detector. Of several faces, only the nearest to `face` is redacted."""
    from deface import deface

    found = _centerface()(photo, threshold=_DEFACE_THRESHOLD)[0]
    middle = face.x + face.width / 2, face.y + face.height / 2
    nearest = min(found, key=lambda x: math.dist((x[:2] + x[2:4]) / 2, middle))
    photo = photo.copy()
    deface.anonymize_frame([nearest], photo, _DEFACE_GROWTH, style, True, False, None, 20)
    left, top, right, bottom = deface.scale_bb(*nearest[:4].astype(int), _DEFACE_GROWTH).tolist()
    box = Box(left, top, right - left, bottom - top).within(photo[:-1, :-1])
    if style == "mosaic":
        return Redacted(photo, box, "pixelate:20,sample=corner")
    return Redacted(photo, box, f"box:{box.width // 2}x{box.height // 2},ellipse")


def _opencv_gaussian(photo: np.ndarray, face: Box, _: float) -> Redacted:
    sides = face.width // 3 | 1, face.height // 3 | 1
    across, down = (0.15 * side + 0.35 for side in sides)
    blurred = cv2.GaussianBlur(photo[face.pixels], sides, 0)
    return _pasted(photo, face, blurred, f"blur:{across:.2f}x{down:.2f},edge=mirror")


def _opencv_resize(photo: np.ndarray, face: Box, strength: float) -> Redacted:
    count, size = _blocks(strength), (face.width, face.height)
    method, sample = [(cv2.INTER_LINEAR, "opencv"), (cv2.INTER_AREA, "mean")][count % 2]
    small = cv2.resize(photo[face.pixels], (count, count), interpolation=method)
    sizes = f"{face.width / count}x{face.height / count}"
    mosaic = cv2.resize(small, size, interpolation=cv2.INTER_NEAREST)
    return _pasted(photo, face, mosaic, f"pixelate:{sizes},offset=0.499,sample={sample}")


def _pillow_resize(photo: np.ndarray, face: Box, strength: float) -> Redacted:
    count, nearest = _blocks(strength), Image.Resampling.NEAREST
    method, sample = [(nearest, "centre"), (Image.Resampling.BILINEAR, "triangle")][count % 2]
    small = Image.fromarray(photo[face.pixels]).resize((count, count), method)
    sizes = f"{face.width / count}x{face.height / count}"
    mosaic = small.resize((face.width, face.height), nearest)
    return _pasted(photo, face, mosaic, f"pixelate:{sizes},sample={sample}")


def _pillow_blur(photo: np.ndarray, face: Box, strength: float) -> Redacted:
    sigma = _sigma(face, strength)
    blurred = Image.fromarray(photo[face.pixels]).filter(ImageFilter.GaussianBlur(sigma))
    return _pasted(photo, face, blurred, f"box3:{2 * sigma}")


def _pillow_masked_blur(photo: np.ndarray, face: Box, strength: float) -> Redacted:
    sigma, image = _sigma(face, strength), Image.fromarray(photo)
    mask = Image.new("L", image.size)
    corners = face.x, face.y, face.x + face.width - 1, face.y + face.height - 1
    ImageDraw.Draw(mask).ellipse(corners, 255)
    image.paste(image.filter(ImageFilter.GaussianBlur(sigma)), mask=mask)
    return Redacted(np.array(image), face, f"box3:{2 * sigma},edge=photo,ellipse")


def _through(command: list[str], photo: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(photo).save(file, "PPM")
    output = subprocess.run(command, input=file.getvalue(), capture_output=True, check=True).stdout
    return np.array(Image.open(io.BytesIO(output)).convert("RGB"))


def imagemagick_program() -> str | None:
    return next(filter(None, map(shutil.which, ("magick", "convert-im6", "convert"))), None)


def _imagemagick(photo: np.ndarray, *operations: str) -> np.ndarray:
    return _through(
        [str(imagemagick_program()), "ppm:-", *operations, "-depth", "8", "ppm:-"], photo
    )


def _imagemagick_scale(photo: np.ndarray, face: Box, strength: float) -> Redacted:
    count, size = _blocks(strength), f"{face.width}x{face.height}!"
    mosaic = _imagemagick(photo[face.pixels], "-scale", f"{count}x{count}!", "-scale", size)
    sizes = f"{face.width / count}x{face.height / count}"
    return _pasted(photo, face, mosaic, f"pixelate:{sizes},sample=area")


def _imagemagick_blur(photo: np.ndarray, face: Box, strength: float) -> Redacted:
    sigma, region = _sigma(face, strength), f"{face.width}x{face.height}+{face.x}+{face.y}"
    blurred = _imagemagick(photo, "-region", region, "-blur", f"0x{sigma}")
    return Redacted(blurred, face, f"blur:{sigma},edge=clamp")


def _imagemagick_circle(photo: np.ndarray, face: Box, strength: float) -> Redacted:
    sigma, radius = _sigma(face, strength), face.height // 2
    x, y = face.x + face.width // 2, face.y + radius
    blurred = _imagemagick(
        photo, "(", "+clone", "-blur", f"0x{sigma}", ")", "(", "+clone", "-evaluate", "set", "0",
        "-fill", "white", "-draw", f"circle {x},{y} {x},{y - radius}", ")", "-composite",
    )  # fmt: skip
    box = Box(x - radius, y - radius, 2 * radius + 1, 2 * radius + 1)
    return Redacted(blurred, box, f"blur:{sigma},edge=photo,ellipse")


def _ffmpeg(photo: np.ndarray, face: Box, strength: float, effect: str) -> Redacted:
    """In YUV 4:2:0, as a video is, so the box lies on even pixels."""
    box, sigma = Box(*(side // 2 * 2 for side in face)), _sigma(face, strength)
    radius = round(1.2 * sigma)
    effect, obfuscation = {
        "pixelize": ("pixelize", "pixelate:16"),
        "boxblur": (f"boxblur={radius}:cr={radius // 2}", f"box2:{2 * radius + 1}"),
        "gblur": (f"gblur={sigma}", f"exponential:{sigma}"),
    }[effect]
    graph = (
        f"format=yuv420p,split[a][b];[b]crop={box.width}:{box.height}:{box.x}:{box.y},{effect}[c];"
        f"[a][c]overlay={box.x}:{box.y}"
    )
    # Left to guess the format, it takes the pixels of some photos for another one.
    command = f"ffmpeg -f ppm_pipe -i - -filter_complex {graph} -c:v ppm -f image2pipe -".split()
    return Redacted(_through(command, photo), box, obfuscation)


TOOLS: dict[str, Tool] = {
    "deface": functools.partial(_deface, style="blur"),
    "deface mosaic": functools.partial(_deface, style="mosaic"),
    "OpenCV GaussianBlur": _opencv_gaussian,
    "OpenCV resize": _opencv_resize,
    "Pillow resize": _pillow_resize,
    "Pillow GaussianBlur": _pillow_blur,
    "Pillow GaussianBlur, ellipse": _pillow_masked_blur,
    "ImageMagick -scale": _imagemagick_scale,
    "ImageMagick -blur": _imagemagick_blur,
    "ImageMagick -blur, circle": _imagemagick_circle,
    **{
        f"ffmpeg {x}": functools.partial(_ffmpeg, effect=x)
        for x in ("pixelize", "boxblur", "gblur")
    },
}


def as_jpeg(photo: np.ndarray, quality: int) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(photo).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))
