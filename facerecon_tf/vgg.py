"""VGG16, cut at one layer, as the perceptual loss's frozen feature extractor."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np

from facerecon_tf.downloads import Download
from facerecon_tf.errors import FaceReconError
from facerecon_tf.images import FACE_SHAPE

# The file, address and checksum that keras.applications.VGG16 uses.
WEIGHTS = Download(
    "vgg16_notop.h5",
    "https://storage.googleapis.com/tensorflow/keras-applications/vgg16/"
    "vgg16_weights_tf_dim_ordering_tf_kernels_notop.h5",
    "md5:6d6bbae143d832006294945121d1f1fc",
    "--vgg_weights",
)
# `weights_digest` of the original ImageNet weights, up to block2_conv2.
DIGEST = "12540ef274d559d8e954053b32b7408a18870c56c16057373bdcf2d778588c61"


def vgg_features(
    weights: str | Path | None = None, layer: str = "block2_conv2", policy: str = "float32"
) -> keras.Model:
    """A model from RGB faces in [0, 255] to the activations of `layer`, after its ReLU."""
    path = Path(weights).expanduser() if weights else WEIGHTS.fetch()
    with _default_policy(policy):
        whole = keras.applications.VGG16(include_top=False, weights=None, input_shape=FACE_SHAPE)
        cut = keras.Model(whole.input, whole.get_layer(layer).output)
    _load_every_layer(cut, path)
    faces = keras.Input(FACE_SHAPE)
    features = keras.Model(faces, cut(keras.applications.vgg16.preprocess_input(faces)), name="vgg")
    features.trainable = False
    return features


def weights_digest(features: keras.Model) -> str:
    return hashlib.sha256(b"".join(w.tobytes() for w in features.get_weights())).hexdigest()


def require_original(features: keras.Model) -> None:
    if weights_digest(features) != DIGEST:
        raise FaceReconError(
            "--vgg_weights is not the original ImageNet VGG16, which the paper's experiments "
            "need: leave it out to download that"
        )


def _load_every_layer(model: keras.Model, path: Path) -> None:
    advice = "give --vgg_weights Keras's VGG16 .h5 file, or leave it out to download that"
    if not path.is_file():
        raise FaceReconError(f"{path} does not exist: {advice}")
    # Loading by name passes over layers that the file lacks; those keep this marker.
    model.set_weights([np.full(weight.shape, np.nan) for weight in model.weights])
    try:
        model.load_weights(path, by_name=True)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise FaceReconError(f"{path} is damaged or is not VGG16: {advice}") from error
    for layer in model.layers:
        if not all(np.isfinite(weight).all() for weight in layer.get_weights()):
            raise FaceReconError(f"{path} has no weights for {layer.name}: {advice}")


@contextmanager
def _default_policy(policy: str) -> Iterator[None]:
    """keras.applications takes its precision from the global policy only."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
