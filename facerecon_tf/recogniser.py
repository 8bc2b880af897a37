"""dlib's face recogniser, used only to compare a face with its own original."""

import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

from facerecon_tf.errors import FaceReconError

# dlib aligns to a chip that is wider than the paper's crop; repeated edges fill the rest.
_MARGIN = 56
# Left, top, right, bottom of dlib's detector box in a typical LFW crop.
_FACE_BOX = (4, 12, 108, 116)


class Recogniser:
    def __init__(self) -> None:
        # Importing the models' package needs pkg_resources, so only its folder is looked up.
        package = importlib.util.find_spec("face_recognition_models")
        if not (package and package.origin and importlib.util.find_spec("dlib")):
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
        chip = self._dlib.get_face_chip(_padded(crop), landmarks)
        return np.array(self._network.compute_face_descriptor(chip))


def _padded(crop: np.ndarray) -> np.ndarray:
    return np.pad(crop, ((_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)), mode="edge")
