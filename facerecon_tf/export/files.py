"""Writing a SavedModel folder or a LiteRT file."""

from pathlib import Path

import tensorflow as tf

from facerecon_tf.errors import file_failure
from facerecon_tf.export.graphs import Reconstruction
from facerecon_tf.files import atomic_folder, atomic_write, scratch_beside


def write_saved_model(model: Reconstruction, path: Path) -> None:
    with atomic_folder(path) as folder:
        _save(model, folder)


def write_litert(model: Reconstruction, path: Path) -> None:
    with atomic_write(path) as file, scratch_beside(path) as folder:
        _save(model, folder)
        file.write(tf.lite.TFLiteConverter.from_saved_model(str(folder)).convert())


def _save(model: Reconstruction, folder: Path) -> None:
    try:
        tf.saved_model.save(model, str(folder), model.signature)
    except tf.errors.OpError as error:
        raise OSError(file_failure(error)) from error
