"""Reconstructing Obfuscated Human Faces (Trinidad, 2017).

A reconstruction is an estimate, never evidence of who someone is.
"""

from typing import TYPE_CHECKING, Any

from facerecon_tf.errors import FaceReconError, UsageError

if TYPE_CHECKING:
    from facerecon_tf.api import audit, audit_photo, obfuscate, reconstruct, reconstruct_photo

__all__ = [
    "FaceReconError",
    "UsageError",
    "audit",
    "audit_photo",
    "obfuscate",
    "reconstruct",
    "reconstruct_photo",
]


def __getattr__(name: str) -> Any:
    """Imports the functions on first use, so that `facerecon --help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from facerecon_tf import api

    return getattr(api, name)
