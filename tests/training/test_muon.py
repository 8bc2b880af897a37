import keras
import numpy as np
import pytest
from scipy import linalg

from facerecon_tf.training.muon import Muon, orthogonalise


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_orthogonalise_is_close_to_the_polar_factor(dtype):
    random = np.random.default_rng(0)
    matrix = np.float32(random.normal(size=(288, 32)) * np.geomspace(1, 30, 32))
    result = np.float32(orthogonalise(matrix, dtype))
    in_polar_terms = linalg.polar(matrix)[0].T @ result
    assert np.abs(in_polar_terms - in_polar_terms.T).max() < 0.05
    assert np.abs(np.linalg.eigvalsh(in_polar_terms) - 1).max() < 0.35


def test_only_kernels_decay_and_the_rest_is_adam():
    kernel, bias, reference = (keras.Variable(np.ones(x, "f")) for x in [(1, 1, 2, 2), 2, 2])
    gradient = np.float32([3, -1])
    muon = Muon(0.1, kernel_decay=0.5, product_dtype="float32")
    muon.apply([np.zeros((1, 1, 2, 2), "f"), gradient], [kernel, bias])
    keras.optimizers.Adam(0.1).apply([gradient], [reference])
    np.testing.assert_allclose(kernel, 0.95)
    np.testing.assert_allclose(bias, reference, rtol=1e-5)
