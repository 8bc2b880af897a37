"""Estimate the face behind an obfuscated face crop."""

import functools
import json
import sys
from pathlib import Path

from absl import flags

from facerecon_tf.cli import shared_flags
from facerecon_tf.errors import FaceReconError
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box

USAGE = "PHOTO_OR_FOLDER... --obfuscation O --output FILE_OR_FOLDER [flags]"


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define(values, "obfuscation", "model", "box")
    flags.DEFINE_string("output", None, "a picture, or a folder for several", flag_values=values)
    shared_flags.define(values, "json")


def run(values: flags.FlagValues, *photos: str) -> None:
    shared_flags.require(values, "obfuscation", "output")
    obfuscation = str(Obfuscation.parse(values.obfuscation))
    box = None if values.box is None else Box.parse(values.box)

    from facerecon_tf.api import reconstruct
    from facerecon_tf.networks.models import load_model
    from facerecon_tf.photos.editing import ESTIMATE_NOTICE, edit_region
    from facerecon_tf.photos.outputs import plan_outputs

    plan = plan_outputs([Path(photo) for photo in photos], values.output)
    if values.model:
        load_model(values.model)  # so that a bad one is reported once, not per picture
    estimate = functools.partial(reconstruct, obfuscation=obfuscation, model=values.model)
    done = []
    for source, output in plan.items():
        try:
            used = edit_region(source, output, box, estimate, ESTIMATE_NOTICE)
        except FaceReconError as error:
            if len(plan) == 1:
                raise
            print(f"skipped {source}: {error}", file=sys.stderr)
            continue
        region = {"box": list(used), "obfuscation": obfuscation}
        done.append({"path": str(source), "output": str(output), "regions": [region]})
        if not values.json:
            print(output)
    if values.json:
        print(json.dumps({"photos": done}, indent=2))
    if len(done) < len(plan):
        raise FaceReconError(f"{len(plan) - len(done)} of {len(plan)} pictures failed, named above")
