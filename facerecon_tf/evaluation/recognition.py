"""How often a reconstruction is recognised as its own original."""

import numpy as np
from scipy.spatial.distance import cdist

from facerecon_tf.errors import FaceReconError
from facerecon_tf.evaluation.scores import Scores, reconstructions, standard_error
from facerecon_tf.faces import Split
from facerecon_tf.networks.models import Model
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.picture_cache import mean_picture
from facerecon_tf.progress import progress
from facerecon_tf.recogniser import Recogniser

SAMPLE_SIZE = 500
FALSE_MATCH_RATE = 0.01
STRICT_FALSE_MATCH_RATE = 0.001  # still tells models apart where nearly every face matches


def recognition(
    recogniser: Recogniser, model: Model, obfuscation: Obfuscation, split: Split
) -> Scores:
    """Match rates on the first faces of a split, for the outputs, the inputs and a control.

    The control is one average face, aligned like the others: it shows how much the original's
    landmarks alone give away, which should be no more than the false-match rate.
    """
    sample = split.first(SAMPLE_SIZE)
    average = mean_picture(sample.crops).round().astype(np.uint8)
    descriptors = []
    with progress("recognising", len(sample.crops)) as bar:
        for truth, hidden, output in reconstructions(model, obfuscation, sample.crops):
            faces = truth, hidden, output, average
            descriptors.append([recogniser.describe(face, truth) for face in faces])
            bar.update()
    truths, inputs, outputs, controls = np.swapaxes(descriptors, 0, 1)
    return {
        "count": len(truths),
        **match_rate(outputs, truths, sample.people),
        "input": match_rate(inputs, truths, sample.people),
        "control": match_rate(controls, truths, sample.people),
    }


def match_rate(candidates: np.ndarray, truths: np.ndarray, people: np.ndarray) -> Scores:
    """The share of candidates that match their truth, at a threshold set on other people's.

    Reconstructions drift towards an average face, so each set gets a threshold of its own.
    """
    distances, strangers = cdist(candidates, truths), people[:, None] != people
    if not strangers.any():
        raise FaceReconError("a match rate needs faces of at least two people: score more faces")
    own = np.diag(distances)

    def at(false_match_rate: float) -> Scores:
        threshold = float(np.quantile(distances[strangers], false_match_rate))
        return {
            "false_match_rate": false_match_rate,
            "threshold": threshold,
            "match_rate": float(np.mean(own < threshold)),
            "standard_error": standard_error(own < threshold),
        }

    return {
        **at(FALSE_MATCH_RATE),
        "strict": at(STRICT_FALSE_MATCH_RATE),
        "distances": own.round(4).tolist(),
    }
