import h5py
import numpy as np
import pytest

from facerecon_tf import FaceReconError, obfuscate, vgg
from facerecon_tf.losses import perceptual_loss


def test_is_frozen_and_can_be_cut_earlier(vgg_weights):
    features = vgg.vgg_features(vgg_weights, "block1_conv2")
    assert features.output_shape == (None, 112, 112, 64)
    assert not features.trainable_weights


@pytest.mark.usefixtures("native_bfloat16")
def test_the_loss_in_bfloat16_is_that_of_float32(vgg_weights, portraits):
    pair = np.float32(portraits), np.float32(obfuscate(portraits, "blur:4"))
    fast, exact = (
        perceptual_loss(vgg.vgg_features(vgg_weights, policy=policy), *pair).numpy()
        for policy in ("mixed_bfloat16", "float32")
    )
    assert fast.dtype == np.float32
    assert fast == pytest.approx(exact, rel=0.01)


def test_a_file_without_a_layer_is_refused(vgg_weights, tmp_path):
    path = tmp_path / "vgg.h5"
    path.write_bytes(vgg_weights.read_bytes())
    with h5py.File(path, "r+") as file:
        names = [x for x in file.attrs["layer_names"] if "block2_conv2" not in str(x)]
        file.attrs["layer_names"] = names
    with pytest.raises(FaceReconError, match="no weights for block2_conv2"):
        vgg.vgg_features(path)


def test_other_weights_are_not_taken_for_the_original(vgg_weights):
    features = vgg.vgg_features(vgg_weights)
    vgg.require_original(features)
    features.weights[0].assign(features.weights[0] * 2)
    with pytest.raises(FaceReconError, match="not the original"):
        vgg.require_original(features)


@pytest.mark.parametrize("content", [None, b"", b"<html>Not found</html>"])
def test_a_missing_or_damaged_file_is_refused(tmp_path, content):
    path = tmp_path / "vgg.h5"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(FaceReconError, match="--vgg_weights"):
        vgg.vgg_features(path)
