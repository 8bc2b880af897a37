"""The format of result records: JSON, with a version."""

import json
import re
from pathlib import Path
from typing import Any

from facerecon_tf.errors import FaceReconError, too_new
from facerecon_tf.files import atomic_write

FORMAT_VERSION = 1

_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.enul\d,\s]+\]")


def write_record(path: Path, record: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **record}, indent=1, allow_nan=False)
    text = _LIST_OF_NUMBERS.sub(lambda curve: "".join(curve[0].split()), text)  # one line each
    with atomic_write(path) as file:
        file.write(f"{text}\n".encode())


def read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        is_newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise damaged_record(path) from error
    if is_newer:
        raise too_new(path, record["format_version"])
    return record


def damaged_record(path: Path) -> FaceReconError:
    return FaceReconError(
        f"{path} is damaged: restore it from a copy, or delete it and train again"
    )
