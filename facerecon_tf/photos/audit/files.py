"""Auditing files and folders, one photo in memory at a time."""

import dataclasses
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.experiments import COMPACT
from facerecon_tf.images import read_picture
from facerecon_tf.networks.models import load_model
from facerecon_tf.photos.audit.checks import check_photo
from facerecon_tf.photos.audit.detection import recogniser
from facerecon_tf.photos.audit.page import Page, page_path, writing_page
from facerecon_tf.photos.audit.pairs import pair_files
from facerecon_tf.photos.audit.thumbnails import has_unredacted_preview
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
    recogniser(), load_model(COMPACT)  # so that a missing part is reported once, not per photo
    photos: list[PhotoAudit] = []
    with ExitStack() as stack:
        page = stack.enter_context(writing_page(page_path(output), photos)) if output else None
        for copy, candidates in pairs.items():
            photos.append(_audit_file(candidates, copy, page))
            report(photos[-1])
    return photos


def _audit_file(candidates: list[Path], copy: Path, page: Page | None) -> PhotoAudit:
    source = str(candidates[0]) if len(candidates) == 1 else None
    try:
        if source is None:
            names = " or ".join(map(str, candidates))
            raise FaceReconError(f"its original may be {names}" if names else "it has no original")
        original, redacted = (read_picture(path).rgb for path in (candidates[0], copy))
    except FaceReconError as error:
        photo = PhotoAudit([], [str(error)], source, str(copy))
        if page:
            page.add(photo)
        return photo
    photo, views = check_photo(original, redacted)
    photo = dataclasses.replace(photo, original=source, redacted=str(copy))
    if has_unredacted_preview(copy, original, redacted):
        photo.problems.append("its metadata holds an unredacted thumbnail")
    if page:
        page.add(photo, original, views)
    return photo
