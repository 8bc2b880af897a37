import numpy as np
import pytest

from facerecon_tf import FaceReconError, UsageError, obfuscate, reconstruct
from facerecon_tf.images import resize
from facerecon_tf.metrics import psnr

MODEL = "pixelate8_combined"


def test_a_pixelated_face_comes_back(portraits):
    hidden = obfuscate(portraits, "pixelate:8")
    faces = reconstruct(hidden, "pixelate:8", model=MODEL)
    assert (faces.shape, faces.dtype) == (portraits.shape, np.uint8)
    assert psnr(portraits[0], faces[0]) > psnr(portraits[0], hidden[0]) + 0.5
    assert psnr(faces[0], reconstruct(hidden[0], "pixelate:8", model=MODEL)) > 50
    assert reconstruct(hidden[:0], "pixelate:8", model=MODEL).shape == (0, 112, 112, 3)


@pytest.mark.parametrize("side", [56, 224, 250])
def test_other_sizes_are_taken_to_112_px(portraits, side):
    mosaic = f"pixelate:{side / 14}"
    face = reconstruct(obfuscate(resize(portraits[0], side, side), mosaic), mosaic, model=MODEL)
    direct = reconstruct(obfuscate(portraits[0], "pixelate:8"), "pixelate:8", model=MODEL)
    assert psnr(resize(direct, side, side), face) > 30


@pytest.mark.parametrize(
    ("shape", "obfuscation"),
    [
        ((112, 112), "blur:8"),
        ((224, 224), "pixelate:8"),
        ((112, 224), "pixelate:8"),
        *(((112, 112), f"pixelate:8,{x}") for x in ("offset=3", "sample=corner", "ellipse")),
    ],
)
def test_a_network_is_not_run_on_what_it_was_not_trained_for(shape, obfuscation):
    with pytest.raises(FaceReconError, match="use the model compact"):
        reconstruct(np.zeros((*shape, 3), np.uint8), obfuscation, model=MODEL)


@pytest.mark.parametrize("function", [obfuscate, reconstruct])
@pytest.mark.parametrize(
    "faces",
    [
        np.zeros((8, 8, 3)),
        *(np.zeros(x, np.uint8) for x in [(8, 8), (8, 8, 4), (0, 8, 3)]),
        "a.png",
    ],
)
def test_only_uint8_rgb_is_taken(function, faces):
    with pytest.raises(UsageError, match="uint8 RGB"):
        function(faces, "pixelate:8")
