import numpy as np

from facerecon_tf.training.batches import training_batches

CROPS = np.arange(10, dtype=np.uint8).reshape(10, 1, 1, 1)


def order(seed, start, stop):
    return np.ravel(list(training_batches(CROPS, 4, seed, start, stop))).tolist()


def test_each_epoch_is_every_face_once_in_a_new_order():
    faces = order(0, 0, 5)
    assert sorted(faces[:10]) == sorted(faces[10:]) == list(range(10))
    assert faces[:10] != faces[10:] and faces != order(1, 0, 5)


def test_can_start_at_any_step():
    assert order(0, 3, 9) == order(0, 0, 9)[12:]
