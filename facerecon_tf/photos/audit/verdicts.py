"""What an audit says."""

from dataclasses import dataclass, field
from typing import Any

from facerecon_tf.photos.box import Box

EXPOSED = ("unredacted", "recognisable", "recovered")
MEANINGS = {
    "unredacted": "nothing was done to it",
    "recognisable": "matches the original as it is",
    "recovered": "matches the original after reconstruction",
    "at_risk": "no match, but such a redaction gave back other faces",
    "undetermined": "could not be checked",
    "not_recovered": "not brought back here, though a stronger method may exist",
}


@dataclass(frozen=True)
class FaceAudit:
    """`box` is in the original's pixels; `region` and `obfuscation` are in the redacted copy's."""

    box: Box
    verdict: str
    reason: str | None = None
    region: Box | None = None
    obfuscation: str | None = None
    distance: float | None = None
    distance_reconstructed: float | None = None

    @property
    def explanation(self) -> str:
        return ": ".join(filter(None, [MEANINGS[self.verdict], self.reason]))


@dataclass(frozen=True)
class PhotoAudit:
    faces: list[FaceAudit] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each fails the photo
    original: str | None = None
    redacted: str | None = None

    @property
    def passed(self) -> bool:
        all_hidden = all(face.verdict == "not_recovered" for face in self.faces)
        return bool(self.faces) and all_hidden and not self.problems

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "passed": self.passed, "faces": [vars(face) for face in self.faces]}


def summary(photos: list[PhotoAudit]) -> str:
    verdicts = [face.verdict for photo in photos for face in photo.faces]
    return (
        f"Photos passed: {sum(photo.passed for photo in photos)} of {len(photos)}. "
        f"Faces checked: {faces_checked(photos)}; exposed: {sum(x in EXPOSED for x in verdicts)}; "
        f"at risk: {verdicts.count('at_risk')}. Undetermined: {verdicts.count('undetermined')}."
    )


def faces_checked(photos: list[PhotoAudit]) -> int:
    return sum(face.verdict != "undetermined" for photo in photos for face in photo.faces)
