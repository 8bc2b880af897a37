"""Pixelate or blur a picture, or a box in it."""

from pathlib import Path

from absl import flags

from facerecon_tf.cli import shared_flags
from facerecon_tf.errors import UsageError
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box

USAGE = "PHOTO --obfuscation O --output FILE [flags]"


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define(values, "obfuscation", "box")
    flags.DEFINE_string("output", None, "the picture to write", flag_values=values)


def run(values: flags.FlagValues, *photos: str) -> None:
    shared_flags.require(values, "obfuscation", "output")
    obfuscation = Obfuscation.parse(values.obfuscation)
    box = None if values.box is None else Box.parse(values.box)
    if len(photos) > 1 or Path(photos[0]).is_dir():
        raise UsageError("obfuscate takes one picture at a time")

    from facerecon_tf.photos.jobs import obfuscate_file
    from facerecon_tf.photos.outputs import plan_outputs

    [(source, output)] = plan_outputs([Path(photos[0])], values.output).outputs.items()
    obfuscate_file(source, output, box, obfuscation)
    print(output)
