"""The main face of a photo, another person's face in its place, and a bar over its eyes."""

import cv2
import numpy as np

from facerecon_tf.photos.audit.detection import Face, find_faces
from facerecon_tf.recogniser import ALIGNED_SIZE

# In the pixels of an aligned face.
_OVAL = (75, 72), (54, 68)
_EYE_BAR = (22, 37), (128, 65)
_FEATHER = 3


def main_face(photo: np.ndarray) -> Face | None:
    """The face at the middle of the photo, as in LFW."""
    middle = np.array(photo.shape[1::-1]) / 2

    def offset(face: Face) -> float:
        return float(np.abs(np.add(face.box[:2], face.box.width / 2) - middle).max())

    face = min(find_faces(photo), key=offset, default=None)
    return face if face and offset(face) < face.box.width / 3 else None


def with_another_face(
    photo: np.ndarray, face: Face, other: np.ndarray, its_face: Face
) -> np.ndarray:
    """From the brow to the chin. The hair, clothes and background stay."""
    to_photo = Face(cv2.invertAffineTransform(its_face.alignment)).moved(face.alignment).alignment
    pasted = cv2.warpAffine(other, to_photo, photo.shape[1::-1], flags=cv2.INTER_CUBIC)
    oval = cv2.ellipse(_blank(), *_OVAL, 0, 0, 360, 1, -1)
    weight = _placed(cv2.GaussianBlur(oval, (0, 0), _FEATHER), face, photo)
    return (photo + weight * (pasted.astype(float) - photo)).round().astype(np.uint8)


def with_eye_bar(photo: np.ndarray, face: Face) -> np.ndarray:
    return photo * (_placed(cv2.rectangle(_blank(), *_EYE_BAR, 1, -1), face, photo) < 0.5)


def _blank() -> np.ndarray:
    return np.zeros((ALIGNED_SIZE, ALIGNED_SIZE), np.float32)


def _placed(aligned: np.ndarray, face: Face, photo: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(aligned, face.alignment, photo.shape[1::-1])[..., None]
