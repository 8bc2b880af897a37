import numpy as np
import pytest
from scipy import stats
from skimage.metrics import peak_signal_noise_ratio

from facerecon_tf import obfuscate
from facerecon_tf.evaluation.scores import evaluate
from facerecon_tf.faces import Split
from facerecon_tf.networks.models import Model
from facerecon_tf.obfuscation import Obfuscation


def test_means_and_standard_errors_for_everyone_and_for_the_unseen():
    random = np.random.default_rng(0)
    crops = np.uint8(random.random((70, 16, 16, 3)) * random.integers(50, 256, (70, 1, 1, 1)))
    split = Split(crops, np.arange(70), random.random(70) < 0.3)
    halve, blur = Model(lambda hidden, _: hidden // 2), Obfuscation.parse("blur:2")
    scores = evaluate(halve, blur, split)

    hidden = obfuscate(crops, "blur:2")
    for group, chosen in (scores, slice(None)), (scores["unseen"], split.unseen):
        assert group["count"] == len(crops[chosen])
        for actual, images in (group, hidden // 2), (group["input"], hidden):
            psnrs = list(map(peak_signal_noise_ratio, crops[chosen], images[chosen], strict=True))
            assert actual["psnr"] == pytest.approx(np.mean(psnrs))
            assert actual["standard_error"]["psnr"] == pytest.approx(stats.sem(psnrs))

    alone = evaluate(halve, blur, Split(crops[:1], np.arange(1), np.array([False])))
    assert alone["unseen"] is None and alone["standard_error"]["psnr"] is None
