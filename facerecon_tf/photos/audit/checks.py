"""A verdict for each face of one photo."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facerecon_tf.images import rescaled
from facerecon_tf.photos.audit.calibration import (
    AT_RISK_FROM,
    FAMILIES,
    PARTIAL,
    shipped_calibration,
    strength,
)
from facerecon_tf.photos.audit.changes import Changes
from facerecon_tf.photos.audit.covers import FaceChange, stretched
from facerecon_tf.photos.audit.detection import Face, find_faces, recogniser, scaling
from facerecon_tf.photos.audit.operators import fit_region
from facerecon_tf.photos.audit.verdicts import FaceAudit, PhotoAudit
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import with_regions_reconstructed
from facerecon_tf.photos.regions import Region
from facerecon_tf.photos.shapes import Shape

MIN_FACE_WIDTH = 24  # in the redacted copy
_PARTIAL_FROM = 0.02  # the share of a face that is left as it was
_ANOTHER_PHOTO_FROM = 0.85  # the share of pixels that changed


class Views(NamedTuple):
    """One face, aligned."""

    original: np.ndarray
    redacted: np.ndarray
    reconstructed: np.ndarray | None = None


def check_photo(
    original: np.ndarray, redacted: np.ndarray
) -> tuple[PhotoAudit, list[Views | None]]:
    """With the pictures of each face. A changed area with no face has none."""
    return check_faces(original, redacted, find_faces(original))


def check_faces(
    original: np.ndarray, redacted: np.ndarray, faces: list[Face]
) -> tuple[PhotoAudit, list[Views | None]]:
    problems = [] if faces else ["no face was found in the original"]
    if min(redacted.shape[:2]) < MIN_FACE_WIDTH or not _has_the_same_shape(original, redacted):
        reason = "the copy is tiny, or has another shape than the original: cropped or turned?"
        verdicts = [FaceAudit(x.box.within(original), "undetermined", reason) for x in faces]
        return PhotoAudit(verdicts, problems), [None] * len(faces)

    pair = _Pair(original, redacted)
    checked = [pair.check(face) for face in faces]
    verdicts, views = [x[0] for x in checked], [x[1] for x in checked]
    strays = pair.changes_beside(verdicts)
    if PhotoAudit(verdicts + strays, problems).passed:  # searching the copy too is slow
        strays = pair.faces_beside(verdicts, views)
    return PhotoAudit(verdicts + strays, problems), [*views, *[None] * len(strays)]


def distance(descriptors: np.ndarray, aligned: np.ndarray) -> float:
    """To a descriptor, or to the nearest of several."""
    apart = np.linalg.norm(recogniser().describe_aligned(aligned) - descriptors, axis=-1)
    return round(float(apart.min()), 3)


def _has_the_same_shape(original: np.ndarray, redacted: np.ndarray) -> bool:
    """But for the rounding of a resized copy's sides."""
    (height, width), (other_height, other_width) = original.shape[:2], redacted.shape[:2]
    return abs(height * other_width - width * other_height) <= 1.5 * max(height, width)


class _Pair:
    def __init__(self, original: np.ndarray, redacted: np.ndarray) -> None:
        self._original, self._redacted = original, redacted
        self._scaling = scaling(original, redacted)
        self._resized = rescaled(original, *Box.around(redacted)[2:])
        self._changes = Changes(self._resized, redacted)

    def check(self, face: Face) -> tuple[FaceAudit, Views]:
        copy = face.moved(self._scaling)
        views = Views(face.aligned(self._original), copy.aligned(self._redacted))
        audit = FaceAudit(face.box.within(self._original), "unredacted")
        change = FaceChange(self._resized, self._redacted, copy.box)
        if change.is_untouched():
            return audit, views
        if copy.box.width < MIN_FACE_WIDTH:
            reason = f"the face is under {MIN_FACE_WIDTH} px wide"
            return replace(audit, verdict="undetermined", reason=reason), views

        if region := fit_region(self._resized, self._redacted, copy.box, self._changes):
            estimate = with_regions_reconstructed(self._redacted, [region])
            views = views._replace(reconstructed=copy.aligned(estimate))
            audit = replace(audit, region=region.box, obfuscation=str(region.obfuscation))
        else:
            views = views._replace(reconstructed=stretched(views.redacted))
        descriptor = recogniser().describe_aligned(views.original)
        as_it_is, after = (None if x is None else distance(descriptor, x) for x in views[1:])
        audit = replace(audit, distance=as_it_is, distance_reconstructed=after)
        for verdict, apart in ("recognisable", as_it_is), ("recovered", after):
            if apart is not None and apart < shipped_calibration().threshold:
                return replace(audit, verdict=verdict), views
        verdict, why = self._without_a_match(change, region, copy.box)
        return replace(audit, verdict=verdict, reason=why), views

    def changes_beside(self, faces: list[FaceAudit]) -> list[FaceAudit]:
        """The changed areas that belong to none of these faces."""
        boxes = [face.box.scaled(*np.diag(self._scaling)) for face in faces]
        outlines = []
        for face, box in zip(faces, boxes, strict=True):
            outlines.append(Shape.of(face.region or box))
            if not (face.region or face.verdict == "unredacted" or self._is_filled(box)):
                outlines += self._changes.cover_over(box)
        reason = "a changed area in which no face was found"
        return [self._stray(x, reason) for x in self._changes.areas_beside(outlines, boxes)]

    def faces_beside(self, faces: list[FaceAudit], views: list[Views]) -> list[FaceAudit]:
        """Faces that show in the copy all the same: moved, turned, or missed in the original."""
        strays = []
        originals = functools.cache(
            lambda: np.array([recogniser().describe_aligned(x.original) for x in views])
        )
        for found in find_faces(self._redacted):
            stray = self._stray(found.box, "a face shows in the copy where the original has none")
            apart = distance(originals(), found.aligned(self._redacted))
            if apart < shipped_calibration().threshold:
                reason = "it shows in the copy, moved or turned"
                strays.append(FaceAudit(stray.box, "recognisable", reason, distance=apart))
            elif all(stray.box.overlap(face.box) < stray.box.area / 3 for face in faces):
                strays.append(stray)
        return strays

    def _is_filled(self, face: Box) -> bool:
        return self._changes.fill_over(face) is not None

    def _stray(self, box: Box, reason: str) -> FaceAudit:
        in_original = box.within(self._redacted).scaled(*1 / np.diag(self._scaling))
        return FaceAudit(in_original, "undetermined", reason)

    def _without_a_match(
        self, change: FaceChange, region: Region | None, face: Box
    ) -> tuple[str, str | None]:
        calibration = shipped_calibration()
        is_all_new = self._changes.share > _ANOTHER_PHOTO_FROM
        if is_all_new and not (region or self._is_filled(face)):
            return "undetermined", "nearly all of the copy differs: is it of another photo?"
        if (visible := change.visible_beside(region)) is None:
            return "undetermined", "no known blur, mosaic or cover fits what was done to it"
        if region:
            family = FAMILIES[region.obfuscation.kind]
            share = calibration.share_exposed(family, strength(region.obfuscation, face.width))
            if share >= AT_RISK_FROM:
                return "at_risk", f"up to {share:.0%} of them, at this kind and strength"
        if visible > _PARTIAL_FROM and calibration.share_exposed(PARTIAL) >= AT_RISK_FROM:
            return "at_risk", f"{visible:.0%} of this face is left as it was"
        if change.shows_through(region):
            return "undetermined", "the face shows through, so the redaction is not opaque"
        return "not_recovered", None
