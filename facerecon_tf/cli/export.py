"""Write a model as a SavedModel or a LiteRT file, for one obfuscation of 112 px faces."""

import itertools
from pathlib import Path

from absl import flags

from facerecon_tf.cli import shared_flags
from facerecon_tf.errors import UsageError
from facerecon_tf.hardware import silenced_stderr, start_tensorflow
from facerecon_tf.networks.names import weights_path
from facerecon_tf.obfuscation import Obfuscation

USAGE = "--model M --format savedmodel|tflite --output PATH [--obfuscation O]"

_SAVED_MODEL_FILES = {
    "saved_model.pb", "fingerprint.pb", "assets", "variables", "variables/variables.index",
    "variables/variables.data-00000-of-00001",
}  # fmt: skip


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define(values, "model", "obfuscation")
    formats = ["savedmodel", "tflite"]
    flags.DEFINE_enum("format", None, formats, "a folder, or a file", flag_values=values)
    flags.DEFINE_string("output", None, "the folder or file to write", flag_values=values)


def run(values: flags.FlagValues) -> None:
    shared_flags.require(values, "model", "format", "output")
    obfuscation = Obfuscation.parse(values.obfuscation) if values.obfuscation else None
    if values.model == "bicubic":
        raise UsageError("bicubic is only a resize, which every runtime has: export another model")
    shared_flags.require_obfuscation_for(values.model, obfuscation)
    weights, output = weights_path(values.model), Path(values.output).resolve()
    is_folder = values.format == "savedmodel"
    if output == Path.cwd() or (not is_folder and values.output.endswith("/")):
        raise UsageError(
            f"--output names the export itself, such as {Path(values.output, 'faces')}"
        )
    if output.exists() and not (_is_saved_model(output) if is_folder else _is_litert(output)):
        raise UsageError(f"{values.output} is not an earlier export: choose another --output")

    start_tensorflow()
    from facerecon_tf.export.files import write_litert, write_saved_model
    from facerecon_tf.export.graphs import reconstruction

    model = reconstruction(values.model, weights, obfuscation)
    with silenced_stderr():
        (write_saved_model if is_folder else write_litert)(model, output)
    print(values.output)


def _is_saved_model(path: Path) -> bool:
    """Or an empty folder."""
    if not path.is_dir():
        return False
    names = {file.relative_to(path).as_posix() for file in itertools.islice(path.rglob("*"), 20)}
    return not names or ("saved_model.pb" in names and names <= _SAVED_MODEL_FILES)


def _is_litert(path: Path) -> bool:
    """Or an empty file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(8)
    return not start or start[4:] == b"TFL3"
