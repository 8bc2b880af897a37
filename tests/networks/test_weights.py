import numpy as np
import pytest

from facerecon_tf import FaceReconError
from facerecon_tf.archives import read_archive, write_archive
from facerecon_tf.experiments import find_experiment
from facerecon_tf.networks.paper import paper_network
from facerecon_tf.networks.weights import load_network, save_network


def test_float16_weights_give_the_same_faces_and_must_be_whole(portraits, tmp_path):
    experiment = find_experiment("blur4_pixel").with_overrides(
        residual_blocks=1, precision="float32"
    )
    network = paper_network(portraits[1], 1, seed=5)
    for _ in range(30):  # so that the statistics fit, and the output is not flat
        network(np.float32(portraits), training=True)
    network.get_layer("residual1b_norm").moving_variance.assign(np.full(256, 1e6))
    path = tmp_path / "weights.npz"
    save_network(path, network, experiment)

    loaded, settings = load_network(path)
    assert settings == experiment
    expected = network(np.float32(portraits)).numpy()
    assert expected.std() > 5
    np.testing.assert_allclose(loaded(np.float32(portraits)), expected, atol=0.5)

    header, arrays = read_archive(path)
    assert arrays.pop("up2/kernel").dtype == np.float16
    write_archive(path, header, arrays)
    with pytest.raises(FaceReconError, match="damaged"):
        load_network(path)
