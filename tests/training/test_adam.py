import keras
import numpy as np

from facerecon_tf.training.adam import FusedAdam


def test_follows_kerass_adam():
    random = np.random.default_rng(0)
    start = random.normal(size=50).astype(np.float32)
    # Gradients down to the size of epsilon, where its place in the formula shows.
    gradients = (random.normal(size=(30, 50)) * np.logspace(-9, 3, 50)).astype(np.float32)
    ends = []
    for adam in FusedAdam, keras.optimizers.Adam:
        weight, optimizer = keras.Variable(start), adam(1e-3, epsilon=1e-8)
        for gradient in gradients:
            optimizer.apply([keras.ops.convert_to_tensor(gradient)], [weight])
        ends.append(weight.numpy())
    assert np.abs(ends[1] - start).mean() > 1e-3
    np.testing.assert_allclose(*ends, rtol=0, atol=2e-6)
