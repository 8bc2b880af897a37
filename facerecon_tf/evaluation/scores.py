"""A model's mean scores on a split."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from facerecon_tf.faces import Split
from facerecon_tf.metrics import METRICS, image_scores
from facerecon_tf.networks.models import Model
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.picture_cache import Pictures, in_chunks
from facerecon_tf.progress import progress
from facerecon_tf.workers import map_chunks, worker_pool

Scores = dict[str, Any]

_CHUNK = 64


def reconstructions(
    model: Model, obfuscation: Obfuscation, crops: Pictures
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The truth, input and output of each face, holding only a few in memory."""
    for chunk in _chunks(model, obfuscation, crops):
        yield from zip(*chunk, strict=True)


def _chunks(
    model: Model, obfuscation: Obfuscation, crops: Pictures
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    for truth in in_chunks(crops, _CHUNK):
        hidden = map_chunks(obfuscation.apply, truth)
        yield truth, hidden, model.reconstruct(hidden, obfuscation)


def evaluate(model: Model, obfuscation: Obfuscation, split: Split) -> Scores:
    """Scores of the outputs and the inputs; under `unseen`, of people absent from training."""
    outputs: list[Scores] = []
    inputs: list[Scores] = []
    with progress("scoring", len(split.crops)) as bar, worker_pool() as pool:
        for truth, hidden, output in _chunks(model, obfuscation, split.crops):
            of_outputs = pool.submit(list, map(image_scores, truth, output, strict=True))
            inputs += map(image_scores, truth, hidden, strict=True)
            outputs += of_outputs.result()
            bar.update(len(truth))

    def summary(chosen: np.ndarray) -> Scores:
        return {
            "count": len(chosen),
            **_means([outputs[i] for i in chosen]),
            "input": _means([inputs[i] for i in chosen]),
        }

    unseen = np.flatnonzero(split.unseen)
    return {**summary(np.arange(len(outputs))), "unseen": summary(unseen) if len(unseen) else None}


def standard_error(values: list[float] | np.ndarray) -> float | None:
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None


def _means(images: list[dict[str, float]]) -> Scores:
    columns = {metric: [image[metric] for image in images] for metric in METRICS}
    return {
        **{metric: float(np.mean(values)) for metric, values in columns.items()},
        "standard_error": {metric: standard_error(values) for metric, values in columns.items()},
    }
