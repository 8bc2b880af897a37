"""Whether a user's record has all that a report reads from it."""

import base64
import io
from numbers import Real
from typing import Any

import numpy as np
from PIL import Image

from facerecon_tf.evaluation.recognition import SAMPLE_SIZE
from facerecon_tf.experiments import COMPACT, PAPER_OBFUSCATIONS
from facerecon_tf.images import FACE_SIZE
from facerecon_tf.metrics import METRICS
from facerecon_tf.portraits import FACES

_MEANS = dict.fromkeys(METRICS, Real)
_SCORES = {**_MEANS, "standard_error": _MEANS, "input": _MEANS}
_HELD_OUT = {**_SCORES, "unseen": _MEANS}
_RATE = dict.fromkeys(("threshold", "match_rate", "standard_error"), Real)
_MATCHES = {**_RATE, "strict": _RATE, "distances": [Real] * SAMPLE_SIZE}


def stored_face(text: str) -> np.ndarray:
    return np.array(Image.open(io.BytesIO(base64.b64decode(text))))


def is_whole(record: dict[str, Any]) -> bool:
    try:
        faces = [record["portraits"][x][y] for x in FACES for y in ("truth_png", "output_png")]
        return _fits(record, _shape(record)) and all(
            stored_face(face).shape == (FACE_SIZE, FACE_SIZE, 3) for face in faces
        )
    except KeyError, TypeError, ValueError, OSError, SyntaxError:  # the last is Pillow's
        return False


def _shape(record: dict[str, Any]) -> dict[str, Any]:
    def curve(split: str, *columns: str) -> dict[str, list]:
        points = len(record["curves"][split]["step"])
        return {"step": [int] * points, **{x: [(Real, type(None))] * points for x in columns}}

    is_final = record["steps"] == record["settings"]["steps"]
    held_out = dict.fromkeys(("validation", "test") if is_final else ("validation",), _HELD_OUT)
    terms = ("pixel", "perceptual") if "perceptual" in record["curves"]["train"] else ("pixel",)
    stage = {"first_step": int, "hardware": str, "precision": str}
    stages = record["stages"] or [{}]  # at least one
    shape = {
        "experiment": str,
        "steps": int,
        "settings": {"steps": int},
        "stages": [stage | {"replicas": int} if "replicas" in x else stage for x in stages],
        "curves": {"train": curve("train", *terms), "validation": curve("validation", *METRICS)},
        **held_out,
        "recognition": {**_MATCHES, "input": _MATCHES, "control": _MATCHES},
        "perceptual_loss": dict.fromkeys(("output", "input"), Real),
        "checkerboard": dict.fromkeys(("output", "input", "truth"), Real),
        "per_face": {"checkerboard": [Real] * record["validation"]["count"]},
    }
    if record["experiment"] == COMPACT:
        return shape | {"by_obfuscation": dict.fromkeys(PAPER_OBFUSCATIONS, held_out)}
    return shape | {"train": _SCORES, "test": _HELD_OUT}


def _fits(value: Any, shape: Any) -> bool:
    """A dictionary may have more keys than its shape; a list has the same length."""
    if isinstance(shape, dict):
        return all(_fits(value[key], part) for key, part in shape.items())
    if isinstance(shape, list):
        return len(value) == len(shape) and all(map(_fits, value, shape, strict=True))
    return isinstance(value, shape)
