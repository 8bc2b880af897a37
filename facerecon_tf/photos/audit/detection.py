"""Finding the faces of an original, tilted ones too."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from facerecon_tf.photos.box import Box
from facerecon_tf.recogniser import ALIGNED_SIZE, Recogniser

# The detector takes faces from 70 px and up to 20 degrees from upright. Each pass enlarges the
# photo as far as its share of pixels allows.
_UPRIGHT_PIXELS, _TILTED_PIXELS = 16e6, 1.5e6
_MAX_ZOOM_UPRIGHT, _MAX_ZOOM_TILTED = 2.5, 1.5
_TILTS = (-30, 30, -60, 60, -90, 90, 180)
_MIN_CONFIDENCE_TILTED = 0.5  # seven more passes would otherwise find faces in the wallpaper
_SAME_FACE = 0.3  # the share of the smaller box that two may have in common
_FACE_SHARE = 0.76  # of the aligned picture's side, from cheek to cheek


@functools.cache
def recogniser() -> Recogniser:
    return Recogniser()


@dataclass(frozen=True)
class Face:
    alignment: np.ndarray  # (2, 3), from the pixels of the aligned face to the photo's

    @property
    def box(self) -> Box:
        middle = self.alignment @ [ALIGNED_SIZE / 2, ALIGNED_SIZE / 2, 1]
        side = max(round(_FACE_SHARE * ALIGNED_SIZE * float(np.hypot(*self.alignment[0, :2]))), 1)
        return Box(round(middle[0] - side / 2), round(middle[1] - side / 2), side, side)

    def moved(self, transform: np.ndarray) -> Face:
        return Face(transform @ np.vstack([self.alignment, [0, 0, 1]]))

    def aligned(self, photo: np.ndarray) -> np.ndarray:
        """Upright, at the recogniser's size."""
        around = self.box.grown(self.box.width).within(photo)
        # Warping does not filter, so a large face is shrunk first.
        shrink = min(1, _FACE_SHARE * ALIGNED_SIZE / self.box.width)
        small = cv2.resize(
            photo[around.pixels], around.scaled(shrink, shrink)[2:], interpolation=cv2.INTER_AREA
        )
        local = self.moved(np.array([[1, 0, -around.x], [0, 1, -around.y]]))
        local = local.moved(scaling(photo[around.pixels], small))
        return cv2.warpAffine(
            small, local.alignment, (ALIGNED_SIZE, ALIGNED_SIZE),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE,
        )  # fmt: skip


def scaling(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The map between the pixels of two sizes of one picture."""
    down, across = np.divide(target.shape[:2], source.shape[:2])
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


def find_faces(photo: np.ndarray) -> list[Face]:
    """From left to right."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    found = _at_tilt(grey, _zoomed(grey, _UPRIGHT_PIXELS, _MAX_ZOOM_UPRIGHT), 0)
    small = _zoomed(grey, _TILTED_PIXELS, _MAX_ZOOM_TILTED)
    for tilt in _TILTS:
        for confidence, face in _at_tilt(grey, small, tilt):
            if confidence > _MIN_CONFIDENCE_TILTED:
                found.append((confidence - _MIN_CONFIDENCE_TILTED, face))
    faces: list[Face] = []
    for _, face in sorted(found, key=lambda x: -x[0]):
        box = face.box
        is_new = all(box.overlap(x.box) <= _SAME_FACE * min(box.area, x.box.area) for x in faces)
        if is_new and box.overlap(Box.around(photo)) > box.area / 4:
            faces.append(face)
    return sorted(faces, key=lambda face: face.box)


def _zoomed(grey: np.ndarray, pixels: float, max_zoom: float) -> np.ndarray:
    zoom = min((pixels / grey.size) ** 0.5, max_zoom)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return cv2.resize(grey, Box.around(grey).scaled(zoom, zoom)[2:], interpolation=method)


def _at_tilt(grey: np.ndarray, zoomed: np.ndarray, degrees: float) -> list[tuple[float, Face]]:
    size = np.array(zoomed.shape[::-1])
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    bounds = (np.abs(turn[:, :2]) @ size).round().astype(int)
    if bounds.prod() > 8 * zoomed.size:  # a thin strip, in which no face is that far tilted
        return []
    turn[:, 2] = (bounds - 1) / 2 - turn[:, :2] @ (size - 1) / 2
    turned = cv2.warpAffine(zoomed, turn, bounds.tolist())
    back = cv2.invertAffineTransform(turn)
    return [
        (confidence, Face(alignment).moved(back).moved(scaling(zoomed, grey)))
        for confidence, alignment in recogniser().detect(turned)
    ]
