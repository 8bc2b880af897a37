"""Reconstructing Obfuscated Human Faces (Trinidad, 2017).

A reconstruction is an estimate, never evidence of who someone is.
"""

from typing import TYPE_CHECKING, Any

from facerecon_tf.errors import FaceReconError, UsageError

if TYPE_CHECKING:
    from facerecon_tf.api import obfuscate, reconstruct

__all__ = ["FaceReconError", "UsageError", "obfuscate", "reconstruct"]


def __getattr__(name: str) -> Any:
    """Imports the two functions on first use, so that `facerecon --help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from facerecon_tf import api

    return getattr(api, name)
