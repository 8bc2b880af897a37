"""The faces that the figures show, with each experiment's output for them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from facerecon_tf import lfw
from facerecon_tf.errors import FaceReconError
from facerecon_tf.evaluation.report.record_shape import stored_face
from facerecon_tf.evaluation.report.sources import Results
from facerecon_tf.experiments import Experiment
from facerecon_tf.faces import load_faces
from facerecon_tf.networks.models import load_model
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.portraits import FACES


@dataclass(frozen=True)
class Example:
    label: str
    split: str  # whose mean scores stand under this face's own
    truth: np.ndarray
    output: Callable[[Experiment], np.ndarray | None]  # None if it cannot be had


def portrait_examples(results: Results) -> list[Example]:
    """From the pictures in the records, so no weights are needed."""

    def example(name: str, split: str) -> Example:
        def stored(experiment: str, key: str) -> np.ndarray:
            return stored_face(results.records[experiment]["portraits"][name][key])

        def output(experiment: Experiment) -> np.ndarray | None:
            return (
                stored(experiment.name, "output_png")
                if experiment.name in results.records
                else None
            )

        truth = stored(next(iter(results.records)), "truth_png")
        return Example("portrait,\nnot in LFW", split, truth, output)

    return list(map(example, FACES, ("train", "validation"), strict=True))


def dataset_examples(results: Results, data_dir: str) -> list[Example]:
    """The first training face and the first validation face."""
    faces = load_faces(data_dir)
    if faces.digest() != lfw.DIGEST:
        raise FaceReconError(
            f"{data_dir} is not the original LFW, which the records are of: "
            "leave out --data_dir to show the portraits"
        )

    def example(label: str, split: str) -> Example:
        truth = faces.splits[split].crops[0]

        def output(experiment: Experiment) -> np.ndarray | None:
            if experiment.name not in results.weights:
                return None
            model = load_model(results.weights[experiment.name])
            obfuscation = Obfuscation.parse(experiment.obfuscation)
            return model.reconstruct(obfuscation.apply(truth[None]), obfuscation)[0]

        return Example(f"{label}\nexample", split, truth, output)

    return [example("training", "train"), example("validation", "validation")]
