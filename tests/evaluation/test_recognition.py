import numpy as np
import pytest

from facerecon_tf import FaceReconError
from facerecon_tf.evaluation.recognition import match_rate, recognition
from facerecon_tf.networks.models import Model
from facerecon_tf.obfuscation import Obfuscation


def test_unrelated_faces_match_at_the_false_match_rate():
    truths, strangers = np.random.default_rng(0).normal(size=(2, 2000, 8))
    people = np.arange(2000)
    assert match_rate(strangers, truths, people)["match_rate"] == pytest.approx(0.01, abs=0.006)
    assert match_rate(truths, truths, people)["match_rate"] == 1


def test_other_photos_of_the_same_person_do_not_set_the_threshold():
    truths = np.repeat([[0.0], [10.0]], 5, axis=0)
    result = match_rate(truths + 1, truths, np.repeat(["a", "b"], 5))
    assert (result["threshold"], result["match_rate"]) == (9, 1)


def test_one_person_cannot_set_a_threshold():
    with pytest.raises(FaceReconError, match="two people"):
        match_rate(np.eye(2), np.eye(2), np.array(["a", "a"]))


def test_dlib_knows_the_truth_and_not_a_coarse_mosaic(recogniser, lfw_faces):
    sample = lfw_faces.splits["validation"].first(20)
    oracle = Model(lambda hidden, _: sample.crops[:])
    scores = recognition(recogniser, oracle, Obfuscation.parse("pixelate:16"), sample)
    assert (scores["count"], scores["match_rate"]) == (20, 1)
    assert scores["input"]["match_rate"] <= 0.1 and scores["control"]["match_rate"] <= 0.1
