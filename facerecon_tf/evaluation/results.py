"""Copying a run's results into the project."""

from pathlib import Path

from facerecon_tf import locations
from facerecon_tf.experiments import ships_weights
from facerecon_tf.files import write_together


def publish(name: str, run: Path, overwrite: bool) -> list[Path]:
    """Copies a full run's record, and its weights if they ship, and returns the copies.

    Without `overwrite`, any other run's file stops both, so the two always belong together.
    """
    if not locations.IN_CHECKOUT:
        return []
    contents = {locations.shipped_record(name): (run / locations.RECORD).read_bytes()}
    if ships_weights(name):
        contents[locations.shipped_weights(name)] = (run / locations.WEIGHTS).read_bytes()
    if not overwrite and any(x.exists() and x.read_bytes() != contents[x] for x in contents):
        return []
    write_together(contents)
    return list(contents)
