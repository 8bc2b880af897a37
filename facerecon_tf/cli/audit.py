"""Check whether the faces in a redacted photo, or a folder of them, can be brought back."""

import json
import sys
from pathlib import Path

from absl import flags

from facerecon_tf.cli import shared_flags
from facerecon_tf.errors import UsageError

USAGE = "ORIGINAL REDACTED [flags]"

_DOES_NOT_PASS = 3


def define_flags(values: flags.FlagValues) -> None:
    text = "a folder or .html file for a page that shows each face, and so holds the originals"
    flags.DEFINE_string("output", None, text, flag_values=values)
    shared_flags.define(values, "json")


def run(values: flags.FlagValues, *paths: str) -> int:
    if len(paths) != 2:
        raise UsageError(f"audit takes two pictures or two folders; usage: facerecon audit {USAGE}")

    from facerecon_tf.photos.audit.files import audit_files
    from facerecon_tf.photos.audit.page import page_path
    from facerecon_tf.photos.audit.pairs import unchecked_files
    from facerecon_tf.photos.audit.verdicts import PhotoAudit, faces_checked, summary

    def report(photo: PhotoAudit) -> None:
        lines = [f"{photo.redacted}: {'passed' if photo.passed else 'DOES NOT PASS'}"]
        lines += photo.problems
        for face in photo.faces:
            lines.append(f"{','.join(map(str, face.box))}: {face.verdict} ({face.explanation})")
        print(*lines, sep="\n  ", file=sys.stderr if values.json else sys.stdout, flush=True)

    output = Path(values.output) if values.output else None
    photos = audit_files(Path(paths[0]), Path(paths[1]), output, report)
    unchecked = list(map(str, unchecked_files(Path(paths[1]))))
    for path in unchecked:
        print(f"{path}: not checked, as it is not a picture", file=sys.stderr)
    passed = all(photo.passed for photo in photos)
    if values.json:
        totals = {"passed": passed, "faces_checked": faces_checked(photos), "unchecked": unchecked}
        print(json.dumps({**totals, "photos": [photo.as_json() for photo in photos]}, indent=2))
    else:
        print(summary(photos))
    if output:
        print(f"Wrote {page_path(output)}. It holds the originals.", file=sys.stderr)
    return 0 if passed else _DOES_NOT_PASS
