"""Failures that the user can act on. Each message is one line and says what to do."""

import re
from pathlib import Path


class FaceReconError(Exception):
    """The job cannot be done with these files, on this machine."""


class UsageError(FaceReconError, ValueError):
    """An argument is wrong."""


def too_new(path: Path, version: int) -> FaceReconError:
    return FaceReconError(
        f"{path} has format version {version}, newer than this facerecon-tf reads: upgrade it"
    )


def file_failure(error: Exception) -> str:
    """The system's own words in an error from TensorFlow's file code, as in `PATH; Disk full`."""
    return re.split(r"\n| \[Op:", str(error).rpartition("; ")[2])[0].strip()
