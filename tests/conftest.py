import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facerecon_tf import hardware

hardware.prefer_onednn()  # as training does
hardware.start_tensorflow()

from facerecon_tf import faces, lfw, locations, vgg  # noqa: E402
from facerecon_tf.cli import main  # noqa: E402
from facerecon_tf.portraits import portrait_crops, portrait_photos  # noqa: E402
from facerecon_tf.workers import single_threaded_blas  # noqa: E402

# Looked up before the cache is moved. Tests never download.
LFW = Path(os.environ.get("DATA_DIR") or lfw.cached_folder()).resolve()
VGG = Path(os.environ.get("VGG_WEIGHTS") or vgg.WEIGHTS.path).resolve()


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACERECON_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Its idle threads would spin on the other test process's core."""
    with single_threaded_blas():
        yield


@pytest.fixture(autouse=True)
def scratch_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(locations, "runs_dir", lambda: tmp_path / "runs")


@pytest.fixture(scope="session")
def lfw_dir():
    if not LFW.is_dir():
        pytest.skip("needs LFW: set DATA_DIR, or train once to download it")
    return LFW


@pytest.fixture(scope="session")
def lfw_faces(lfw_dir):
    return faces.load_faces(lfw_dir)


@pytest.fixture(scope="session")
def vgg_weights():
    if not VGG.is_file():
        pytest.skip("needs VGG16: set VGG_WEIGHTS, or train once to download it")
    return VGG


@pytest.fixture(scope="session")
def recogniser():
    pytest.importorskip("dlib", reason="needs the audit extra")
    from facerecon_tf.recogniser import Recogniser

    return Recogniser()


@pytest.fixture
def native_bfloat16():
    if hardware.dtype_policy() == "float32":
        pytest.skip("needs a processor with bfloat16")


@pytest.fixture(scope="session")
def portraits():
    return np.stack(list(portrait_crops().values()))


@pytest.fixture(scope="session")
def photos():
    return portrait_photos()


@pytest.fixture(scope="session")
def crops_dir(tmp_path_factory, portraits):
    """Ten shifted portraits: six for training, and two each for validation and test."""
    folder = tmp_path_factory.mktemp("crops")
    for i in range(10):
        Image.fromarray(np.roll(portraits[i % 2], i, axis=1)).save(folder / f"{i}.png")
    return folder


@pytest.fixture
def facerecon(capsys):
    """Runs the command line in this process and returns its status, stdout and stderr."""

    def run(*arguments):
        status = main.run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def refusal(facerecon):
    """Runs a command that must fail with `status` and one line, and returns that line."""

    def run(status, *arguments):
        actual, out, err = facerecon(*arguments)
        assert (actual, out) == (status, ""), err
        assert err.count("facerecon: ") == 1
        return err.splitlines()[-1]

    return run
