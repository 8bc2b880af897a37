"""Auditing files and folders, one photo in memory at a time."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.experiments import COMPACT
from facerecon_tf.images import read_picture
from facerecon_tf.networks.models import load_model
from facerecon_tf.photos.audit.checks import Views, check_photo
from facerecon_tf.photos.audit.detection import recogniser, scaling
from facerecon_tf.photos.audit.page import page_path, writing_page
from facerecon_tf.photos.audit.pairs import pair_files
from facerecon_tf.photos.audit.thumbnails import hidden_pictures
from facerecon_tf.photos.audit.verdicts import PhotoAudit


def audit_files(
    originals: Path,
    copies: Path,
    output: Path | None = None,
    report: Callable[[PhotoAudit], None] = lambda photo: None,
) -> list[PhotoAudit]:
    """`report` hears of each photo as it is done."""
    pairs = pair_files(originals, copies)
    if output and page_path(output).resolve() in (originals.resolve(), copies.resolve()):
        raise UsageError(f"{output} is an input, and is never overwritten: choose another --output")
    if output and copies.resolve() in page_path(output).resolve().parents:
        raise UsageError(f"the page holds the originals: choose an --output outside {copies}")
    recogniser(), load_model(COMPACT)  # so that a missing part is reported once, not per photo
    photos: list[PhotoAudit] = []
    with ExitStack() as stack:
        page = stack.enter_context(writing_page(page_path(output), photos)) if output else None
        for copy, candidates in pairs.items():
            photo, original, views = _audit_file(candidates, copy)
            if page:
                page.add(photo, original, views)
            photos.append(photo)
            report(photo)
    return photos


def _audit_file(
    candidates: list[Path], copy: Path
) -> tuple[PhotoAudit, np.ndarray | None, list[Views | None]]:
    """With the pictures that the page shows."""
    source = str(candidates[0]) if len(candidates) == 1 else None
    try:
        if source is None:
            names = " or ".join(map(str, candidates))
            raise FaceReconError(f"its original may be {names}" if names else "it has no original")
        original, redacted = read_picture(candidates[0]).rgb, read_picture(copy)
        photo, views = check_photo(original, redacted.rgb)
        boxes = [face.box for face in photo.faces]
        problems = [*photo.problems, *hidden_pictures(copy, original, redacted.rgb, boxes)]
    except (FaceReconError, OSError) as error:
        return PhotoAudit([], [str(error)], source, str(copy)), None, []
    if redacted.alpha is not None:
        scale = np.diag(scaling(original, redacted.rgb))
        middles = (redacted.alpha[box.scaled(*scale).middle().pixels] for box in boxes)
        if any(np.unique(middle).size > 2 for middle in middles):
            problems.append("its transparency varies over a face, and may show it")
    return PhotoAudit(photo.faces, problems, source, str(copy)), original, views
