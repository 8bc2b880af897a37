"""The match threshold, and how many faces each kind and strength of redaction gave back."""

import functools
from dataclasses import dataclass

from facerecon_tf import locations
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.records import read_record

AT_RISK_FROM = 0.05
PARTIAL = "partial"
# Kernels with a sharp corner let far more through than a Gaussian of the same spread.
FAMILIES = {
    "pixelate": "pixelate", "blur": "blur", "box3": "blur",
    "box": "box", "box2": "box", "exponential": "box",
}  # fmt: skip


@dataclass(frozen=True)
class Calibration:
    threshold: float
    redactions: list[dict]  # each with a `family`, a `strength` and the share `exposed`

    def share_exposed(self, family: str, strength: float = 0) -> float:
        """Of the nearest calibrated redaction that is no stronger, or of any stronger one."""
        rows = [row for row in self.redactions if row["family"] == family]
        weakest = min(row["strength"] for row in rows)
        start = max((x["strength"] for x in rows if x["strength"] <= strength), default=weakest)
        return max(row["exposed"] for row in rows if row["strength"] >= start)


def strength(obfuscation: Obfuscation, face_width: int) -> float:
    """The filter's standard deviation, along its weaker axis, as a share of the face."""
    return min(obfuscation.across.spread, obfuscation.down.spread) / face_width


@functools.cache
def shipped_calibration() -> Calibration:
    record = read_record(locations.shipped_record("calibration"))
    return Calibration(record["threshold"], record["redactions"])
