"""dlib's face detector and recogniser, used only to compare a face with its own original."""

import functools
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

from facerecon_tf.errors import FaceReconError

ALIGNED_SIZE = 150

# dlib aligns to a chip that is wider than the paper's crop; repeated edges fill the rest.
_MARGIN = 56
# Left, top, right, bottom of dlib's detector box in a typical LFW crop.
_FACE_BOX = (4, 12, 108, 116)


def is_recogniser_installed() -> bool:
    return all(map(importlib.util.find_spec, ("dlib", "face_recognition_models")))


class Recogniser:
    def __init__(self) -> None:
        # Importing the models' package needs pkg_resources, so only its folder is looked up.
        package = importlib.util.find_spec("face_recognition_models")
        if not (package and package.origin and is_recogniser_installed()):
            raise FaceReconError(
                'the face recogniser is not installed: run pip install ".[audit]" in the project'
            )
        import dlib

        models = Path(package.origin).parent / "models"
        self._dlib: Any = dlib
        self._predictor = self._dlib.shape_predictor(
            str(models / "shape_predictor_5_face_landmarks.dat")
        )
        self._network = self._dlib.face_recognition_model_v1(
            str(models / "dlib_face_recognition_resnet_model_v1.dat")
        )

    def describe(self, crop: np.ndarray, original: np.ndarray) -> np.ndarray:
        """128 numbers for a 112 px crop, aligned by the landmarks of its original."""
        box = self._dlib.rectangle(*(side + _MARGIN for side in _FACE_BOX))
        landmarks = self._predictor(_padded(original), box)
        return self.describe_aligned(self._dlib.get_face_chip(_padded(crop), landmarks))

    def describe_aligned(self, face: np.ndarray) -> np.ndarray:
        return np.array(self._network.compute_face_descriptor(face))

    def detect(self, grey: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """Each upright face of 70 px or more: a confidence, and the map from its aligned pixels."""
        boxes, scores, _ = self._detector.run(grey, 0, 0)
        found = []
        for box, score in zip(boxes, scores, strict=True):
            chip = self._dlib.get_face_chip_details(self._predictor(grey, box), ALIGNED_SIZE, 0.25)
            scale = (chip.rect.width() - 1) / (ALIGNED_SIZE - 1)
            cos, sin = scale * np.cos(chip.angle), scale * np.sin(chip.angle)
            turn, middle = np.array([[cos, -sin], [sin, cos]]), chip.rect.dcenter()
            origin = (middle.x, middle.y) - turn @ np.full(2, (ALIGNED_SIZE - 1) / 2)
            found.append((score, np.column_stack([turn, origin])))
        return found

    @functools.cached_property
    def _detector(self) -> Any:
        return self._dlib.get_frontal_face_detector()


def _padded(crop: np.ndarray) -> np.ndarray:
    return np.pad(crop, ((_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)), mode="edge")
