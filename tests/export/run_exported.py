"""Runs exports as their users would, where this package cannot be imported.

Each argument is an export, with its input beside it. Its output is saved there too.
A second processor stands for a GPU, and TensorFlow prints where each operation runs.
"""

import sys

import numpy as np

sys.modules["facerecon_tf"] = None


def run_litert(path, hidden):
    from ai_edge_litert.interpreter import Interpreter

    return Interpreter(path).get_signature_runner()(hidden=hidden)["faces"]


def run_saved_model(path, hidden):
    import tensorflow as tf

    (processor,) = tf.config.list_physical_devices("CPU")
    two = [tf.config.LogicalDeviceConfiguration()] * 2
    tf.config.set_logical_device_configuration(processor, two)
    tf.debugging.set_log_device_placement(True)
    with tf.device("CPU:1"):
        model = tf.saved_model.load(path)
        faces = model(hidden).numpy()
        served = model.signatures["serving_default"](tf.constant(hidden))["faces"]
    assert np.array_equal(served, faces)
    return faces


for path in sys.argv[1:]:
    run = run_litert if path.endswith("tflite") else run_saved_model
    np.save(f"{path}.out.npy", run(path, np.load(f"{path}.in.npy")))
