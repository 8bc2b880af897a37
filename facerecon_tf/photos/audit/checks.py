"""A verdict for each face of one photo."""

import dataclasses
from typing import NamedTuple

import cv2
import numpy as np

from facerecon_tf.photos.audit.calibration import (
    AT_RISK_FROM,
    FAMILIES,
    PARTIAL,
    shipped_calibration,
    strength,
)
from facerecon_tf.photos.audit.changes import Changes
from facerecon_tf.photos.audit.detection import Face, find_faces, recogniser, scaling
from facerecon_tf.photos.audit.operators import fit_region
from facerecon_tf.photos.audit.verdicts import FaceAudit, PhotoAudit
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import with_regions_reconstructed
from facerecon_tf.photos.regions import Region
from facerecon_tf.photos.shapes import Shape

MIN_FACE_WIDTH = 24  # in the redacted copy
_PARTIAL_FROM = 0.15  # the share of a face that is left as it was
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
    if not _has_the_same_shape(original, redacted):
        reason = "the copy has another shape than the original, so was cropped or turned"
        verdicts = [FaceAudit(x.box.within(original), "undetermined", reason) for x in faces]
        return PhotoAudit(verdicts, problems), [None] * len(faces)

    pair = _Pair(original, redacted)
    checked = [pair.check(face) for face in faces]
    back = np.diag(scaling(redacted, original))
    verdicts, views = [x[0] for x in checked], [x[1] for x in checked]
    strays = [
        FaceAudit(area.scaled(*back), "undetermined", "a changed area in which no face was found")
        for area in pair.areas_beside(verdicts)
    ]
    return PhotoAudit(verdicts + strays, problems), [*views, *[None] * len(strays)]


def distance(descriptor: np.ndarray, aligned: np.ndarray) -> float:
    return round(float(np.linalg.norm(recogniser().describe_aligned(aligned) - descriptor)), 3)


def _has_the_same_shape(original: np.ndarray, redacted: np.ndarray) -> bool:
    """But for the rounding of a resized copy's sides."""
    (height, width), (other_height, other_width) = original.shape[:2], redacted.shape[:2]
    return abs(height * other_width - width * other_height) <= 1.5 * max(height, width)


class _Pair:
    def __init__(self, original: np.ndarray, redacted: np.ndarray) -> None:
        self._original, self._redacted = original, redacted
        self._scaling = scaling(original, redacted)
        self._resized = original
        if original.shape != redacted.shape:
            method = cv2.INTER_AREA if redacted.size < original.size else cv2.INTER_CUBIC
            self._resized = cv2.resize(original, Box.around(redacted)[2:], interpolation=method)
        self._changes = Changes(self._resized, redacted)

    def areas_beside(self, faces: list[FaceAudit]) -> list[Box]:
        """The changed areas that belong to none of these faces."""
        boxes = [face.box.scaled(*np.diag(self._scaling)) for face in faces]
        owned = [*map(self._changes.fill_over, boxes), *(face.region for face in faces)]
        boxes = [box.grown(box.width // 4) for box in boxes] + [box for box in owned if box]
        return [area for area in self._changes.areas if not any(map(area.overlap, boxes))]

    def check(self, face: Face) -> tuple[FaceAudit, Views]:
        copy = face.moved(self._scaling)
        views = Views(face.aligned(self._original), copy.aligned(self._redacted))
        audit = FaceAudit(face.box.within(self._original), "unredacted")
        if self._changes.is_untouched(copy.box):
            return audit, views
        if copy.box.width < MIN_FACE_WIDTH:
            reason = f"the face is under {MIN_FACE_WIDTH} px wide"
            return dataclasses.replace(audit, verdict="undetermined", reason=reason), views

        descriptor = recogniser().describe_aligned(views.original)
        audit = dataclasses.replace(audit, distance=distance(descriptor, views.redacted))
        visible = self._changes.visible_beside_a_cover(copy.box)
        # A very strong blur looks like a fill, so an operator is tried in any case.
        if region := fit_region(self._resized, self._redacted, copy.box, self._changes):
            estimate = with_regions_reconstructed(self._redacted, [region])
            views = views._replace(reconstructed=(aligned := copy.aligned(estimate)))
            audit = dataclasses.replace(
                audit, region=region.box, obfuscation=str(region.obfuscation),
                distance_reconstructed=distance(descriptor, aligned),
            )  # fmt: skip
            inside = copy.box.within(self._redacted)
            visible = float(
                np.mean(~region.shape.mask(inside)[Shape.of(copy.box, True).mask(inside)])
            )
        verdict, why = self._verdict(audit, region, visible, copy.box)
        return dataclasses.replace(audit, verdict=verdict, reason=why), views

    def _verdict(
        self, audit: FaceAudit, region: Region | None, visible: float | None, face: Box
    ) -> tuple[str, str | None]:
        calibration = shipped_calibration()
        for verdict, apart in (
            ("recognisable", audit.distance), ("recovered", audit.distance_reconstructed)
        ):  # fmt: skip
            if apart is not None and apart < calibration.threshold:
                return verdict, None
        is_all_new = self._changes.share > _ANOTHER_PHOTO_FROM
        if is_all_new and not (region or self._changes.fill_over(face)):
            return "undetermined", "nearly all of the copy differs: is it of another photo?"
        if visible is None:
            return "undetermined", "no known blur, mosaic or cover fits what was done to it"
        if region:
            family = FAMILIES[region.obfuscation.kind]
            share = calibration.share_exposed(family, strength(region.obfuscation, face.width))
            if share >= AT_RISK_FROM:
                return "at_risk", f"up to {share:.0%} of them, at this kind and strength"
        if visible > _PARTIAL_FROM and calibration.share_exposed(PARTIAL) >= AT_RISK_FROM:
            return "at_risk", f"{visible:.0%} of this face is left as it was"
        return "not_recovered", None
