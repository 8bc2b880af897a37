"""Find the pixelated or blurred regions of photos, and estimate what they hide."""

import json
import sys
from pathlib import Path
from typing import Any

from absl import flags

from facerecon_tf.cli import shared_flags
from facerecon_tf.errors import FaceReconError
from facerecon_tf.experiments import COMPACT
from facerecon_tf.networks.names import weights_path
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box

USAGE = "PHOTO_OR_FOLDER... --output FILE_OR_FOLDER [flags]"

_HELP = {
    "output": "a picture, or a folder for several",
    "box": "X,Y,W,H in pixels of the upright picture (default: search for regions)",
    "obfuscation": "KIND:SIZE in pixels, such as pixelate:8 or blur:4 (default: work it out)",
}


def define_flags(values: flags.FlagValues) -> None:
    for name, text in _HELP.items():
        flags.DEFINE_string(name, None, text, flag_values=values)
    shared_flags.define(values, "model")
    flags.DEFINE_bool("compare", False, "also write before beside after", flag_values=values)
    shared_flags.define(values, "json")


def run(values: flags.FlagValues, *photos: str) -> None:
    shared_flags.require(values, "output")
    obfuscation = None if values.obfuscation is None else Obfuscation.parse(values.obfuscation)
    box = None if values.box is None else Box.parse(values.box)

    weights_path(values.model or COMPACT)

    from facerecon_tf.photos.outputs import comparison_path, plan_outputs

    plan = plan_outputs([Path(photo) for photo in photos], values.output, values.compare)

    from facerecon_tf.networks.models import load_model
    from facerecon_tf.photos.jobs import reconstruct_file

    if values.model:
        load_model(values.model)  # so that a bad one is reported once, not per picture
    done: list[dict[str, Any]] = []
    for source, output in plan.outputs.items():
        try:
            regions = reconstruct_file(
                source, output, box, obfuscation, values.model, values.compare
            )
        except FaceReconError as error:
            if len(plan.outputs) == 1:
                raise
            print(f"skipped {source}: {error}", file=sys.stderr)
            continue
        found = [{"box": list(x.box), "obfuscation": str(x.obfuscation)} for x in regions]
        written = str(output) if regions else None
        done.append({"path": str(source), "output": written, "regions": found})
        _describe(done[-1])
        if written and not values.json:
            print(output, *[comparison_path(output)] * values.compare, sep="\n")
    if plan.skipped:
        files = "1 file that is not a picture"
        files = files if plan.skipped == 1 else f"{plan.skipped} files that are not pictures"
        print(f"skipped {files}", file=sys.stderr)
    if values.json:
        print(json.dumps({"photos": done, "skipped": plan.skipped}, indent=2))
    if failed := len(plan.outputs) - len(done):
        raise FaceReconError(f"{failed} of {len(plan.outputs)} pictures failed, named above")


def _describe(photo: dict[str, Any]) -> None:
    """As the flags that would say the same."""
    lines = [
        f"--box {','.join(map(str, region['box']))} --obfuscation {region['obfuscation']}"
        for region in photo["regions"]
    ]
    for line in lines or ["no pixelated or blurred region found, so nothing was written"]:
        print(f"{photo['path']}: {line}", file=sys.stderr)
