"""Everything that a report could need from a finished run, since its weights may not be kept."""

import base64
import io
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from PIL import Image

from facerecon_tf.evaluation.recognition import recognition
from facerecon_tf.evaluation.scores import Scores, evaluate, reconstructions, standard_error
from facerecon_tf.experiments import PAPER_OBFUSCATIONS
from facerecon_tf.faces import Faces, Split
from facerecon_tf.losses import perceptual_loss, pixel_loss
from facerecon_tf.metrics import checkerboard_strength, image_scores, psnr
from facerecon_tf.networks.lone_faces import with_company
from facerecon_tf.networks.models import Model
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.picture_cache import Pictures
from facerecon_tf.portraits import portrait_crops
from facerecon_tf.progress import progress
from facerecon_tf.recogniser import Recogniser


def measure_for_record(
    model: Model,
    obfuscation: Obfuscation,
    faces: Faces,
    features: keras.Model,
    recogniser: Recogniser,
    is_final: bool,
) -> dict[str, Any]:
    """Weights that are not a run's last are scored on validation only."""
    validation = faces.splits["validation"]
    splits = faces.splits if is_final else {"validation": validation}
    record = {}
    if model.trained_for is None:
        held_out = {name: split for name, split in splits.items() if name != "train"}
        record["by_obfuscation"] = on_the_papers_obfuscations(model, held_out)
    scored = record.get("by_obfuscation", {}).get(str(obfuscation), {})
    return {
        **{name: scored.get(name) or evaluate(model, obfuscation, x) for name, x in splits.items()},
        "recognition": recognition(recogniser, model, obfuscation, validation),
        **_face_by_face(model, obfuscation, validation.crops, features),
        "portraits": _portraits(model, obfuscation),
        **record,
    }


def on_the_papers_obfuscations(model: Model, splits: dict[str, Split]) -> dict[str, Any]:
    return {
        text: {name: evaluate(model, Obfuscation.parse(text), x) for name, x in splits.items()}
        for text in PAPER_OBFUSCATIONS
    }


def _face_by_face(
    model: Model, obfuscation: Obfuscation, crops: Pictures, features: keras.Model
) -> dict[str, Scores]:
    @tf.function(autograph=False)
    def losses(truth: tf.Tensor, candidates: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return pixel_loss(truth, candidates), perceptual_loss(features, truth, candidates)

    pixel, perceptual, checkerboard, psnrs = [], [], [], []
    with progress("measuring losses", len(crops)) as bar:
        for truth, hidden, output in reconstructions(model, obfuscation, crops):
            trio = np.array([output, hidden, truth], np.float32)
            pixel_pair, perceptual_pair = losses(with_company(trio[2:]), trio[:2])
            pixel.append(pixel_pair.numpy())
            perceptual.append(perceptual_pair.numpy())
            checkerboard.append([checkerboard_strength(face) for face in trio])
            psnrs.append(round(psnr(truth, output), 3))
            bar.update()
    return {
        "pixel_loss": _summary(pixel),
        "perceptual_loss": _summary(perceptual),
        "checkerboard": _summary(checkerboard),
        # For paired comparisons, which show far smaller differences between runs than means do.
        "per_face": {
            "psnr": psnrs,
            "perceptual_loss": [round(float(row[0])) for row in perceptual],
            "checkerboard": [round(row[0], 3) for row in checkerboard],
        },
    }


def _summary(rows: list) -> Scores:
    """Each row holds a figure for the output, the input and, optionally, the truth."""
    columns = np.array(rows, np.float64).T
    means = zip(("output", "input", "truth"), columns.mean(axis=1).tolist(), strict=False)
    return {**dict(means), "standard_error": standard_error(columns[0])}


def _portraits(model: Model, obfuscation: Obfuscation) -> dict[str, Any]:
    crops = portrait_crops()
    faces = reconstructions(model, obfuscation, np.stack(list(crops.values())))
    return {
        name: {
            **image_scores(truth, output),
            "input": image_scores(truth, hidden),
            "truth_png": _png_text(truth),
            "output_png": _png_text(output),
        }
        for name, (truth, hidden, output) in zip(crops, faces, strict=True)
    }


def _png_text(rgb: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
