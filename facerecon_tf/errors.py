"""Failures that the user can act on. Each message is one line and says what to do."""


class FaceReconError(Exception):
    """The job cannot be done with these files, on this machine."""


class UsageError(FaceReconError, ValueError):
    """An argument is wrong."""
