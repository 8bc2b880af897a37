import hashlib

import cv2
import numpy as np
import pytest
from skimage import data, transform

from experiments.benchmarks.impostors import with_another_face, with_eye_bar
from experiments.benchmarks.tools import as_jpeg
from facerecon_tf import audit_photo, locations, reconstruct_photo
from facerecon_tf.images import resize
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.audit.calibration import Calibration
from facerecon_tf.photos.audit.checks import check_photo
from facerecon_tf.photos.audit.detection import find_faces
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import obfuscate_region
from facerecon_tf.photos.regions import Region
from facerecon_tf.records import read_record

pytestmark = pytest.mark.usefixtures("recogniser")

FACE, HEAD = Box(64, 52, 122, 130), Box(40, 10, 170, 190)


@pytest.fixture(scope="module")
def photo(photos):
    return photos["astronaut"][:260, 100:360].copy()


def redacted(photo, text, box=FACE):
    photo = photo.copy()
    obfuscate_region(photo, Region.given(box, Obfuscation.parse(text)))
    return photo


def filled(photo, box=HEAD, colour=0):
    photo = photo.copy()
    photo[box.pixels] = colour
    return photo


def verdicts(original, copy):
    return [face.verdict for face in audit_photo(original, copy).faces]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [("blur:1.5", "recognisable"), ("box:41", "recovered"), ("blur:6.5", "recovered")],
)
def test_an_exposed_face(photo, text, verdict):
    result = audit_photo(photo, redacted(photo, text))
    [face] = result.faces
    assert face.verdict == verdict and not result.passed
    assert face.box.overlap(FACE) > 0.9 * face.box.area


@pytest.mark.parametrize("quality", [None, 90, 50])
@pytest.mark.parametrize("side", [260, 170, 400])
def test_a_copy_that_was_resized_or_recompressed(photo, side, quality):
    def published(x):
        return as_jpeg(resize(x, side, side), quality) if quality else resize(x, side, side)

    assert verdicts(photo, published(photo)) == ["unredacted"]
    assert audit_photo(photo, published(filled(photo))).passed
    [face] = audit_photo(photo, published(redacted(photo, "blur:6"))).faces
    assert face.verdict in ("recognisable", "recovered", "at_risk") and face.obfuscation


def test_a_strong_mosaic_is_at_risk_or_not_recovered_by_the_calibration(photo, monkeypatch):
    assert verdicts(photo, redacted(photo, "pixelate:15")) in (["at_risk"], ["recovered"])
    coarse = redacted(photo, "pixelate:40", HEAD)
    for share, verdict in (0.05, "at_risk"), (0.04, "not_recovered"):
        monkeypatch.setattr(Calibration, "share_exposed", lambda *_, share=share: share)
        assert verdicts(photo, coarse) == [verdict]


def test_the_nearest_weaker_redaction_decides():
    shares = {0.1: 0.5, 0.2: 0.02, 0.3: 0.04, 0.4: 0}
    rows = [{"family": "blur", "strength": x, "exposed": share} for x, share in shares.items()]
    found = [Calibration(0.5, rows).share_exposed("blur", x) for x in (0.01, 0.19, 0.2, 9)]
    assert found == [0.5, 0.5, 0.04, 0]


def test_a_cover_passes_only_if_it_is_whole(photo):
    [face] = find_faces(photo)
    assert audit_photo(photo, filled(photo, colour=(200, 160, 140))).passed
    assert audit_photo(photo, filled(photo, colour=resize(data.logo()[..., :3], *HEAD[2:]))).passed
    for copy in with_eye_bar(photo, face), filled(photo, HEAD._replace(height=125)):
        assert verdicts(photo, copy) in (["recognisable"], ["at_risk"])


def test_a_fill_may_cover_nearly_all_or_match_the_background(photo):
    assert audit_photo(photo, filled(photo, Box(3, 3, 254, 254))).passed
    framed = filled(photo, Box(195, 0, 25, 260))
    assert audit_photo(framed, filled(framed, Box(20, 5, 235, 200))).passed


@pytest.mark.parametrize("quality", [None, 90])
@pytest.mark.parametrize(("colour", "opacity"), [(0, 0.97), (0, 0.98), (255, 0.97), (None, 0.9)])
def test_a_cover_that_is_not_opaque_does_not_pass(photo, colour, opacity, quality):
    cover = redacted(photo, "pixelate:40", HEAD) if colour is None else filled(photo, colour=colour)
    copy = np.uint8(np.round(opacity * cover + (1 - opacity) * photo))
    assert not audit_photo(photo, as_jpeg(copy, quality) if quality else copy).passed


def test_a_slit_at_the_eyes_does_not_pass(photo):
    copy = filled(photo)
    copy[94:104] = photo[94:104]
    assert verdicts(photo, copy) == ["at_risk"]


def test_a_face_that_was_only_rearranged_does_not_pass(photo):
    swirled = transform.swirl(photo, (125, 115), 10, 200, preserve_range=True)
    assert not audit_photo(photo, filled(photo, colour=swirled[HEAD.pixels])).passed
    assert not audit_photo(photo, filled(photo, colour=photo[HEAD.pixels][::-1, ::-1])).passed


def test_a_backdrop_where_the_face_was_is_no_fill(photo, photos):
    wide = np.pad(photo, ((0, 0), (0, 260), (0, 0)), constant_values=235)
    another = np.full_like(wide, 235)
    another[:, 260:] = resize(photos["grace_hopper"][:512], 260, 260)
    for copy in wide[:, ::-1], wide[::-1, ::-1], another:
        assert not audit_photo(wide, copy).passed


def test_a_weak_redaction_beside_a_fill_is_reported(photo):
    original = filled(photo, Box(222, 60, 24, 24), resize(photo[FACE.pixels], 24, 24))
    copy = redacted(filled(original), "pixelate:3", Box(222, 60, 24, 24))
    assert verdicts(original, copy) == ["not_recovered", "undetermined"]


def test_a_weak_redaction_beside_a_pasted_picture_is_reported(photo):
    beside = Box(230, 60, 24, 24)
    original = filled(photo, beside, resize(photo[FACE.pixels], 24, 24))
    covered = filled(original, colour=resize(data.logo()[..., :3], *HEAD[2:]))
    copy = redacted(covered, "pixelate:3", beside)
    assert verdicts(original, copy) == ["not_recovered", "undetermined"]


def test_another_persons_face_is_not_exposed(photo, photos):
    other = photos["grace_hopper"]
    swapped = with_another_face(photo, find_faces(photo)[0], other, find_faces(other)[0])
    assert verdicts(photo, redacted(swapped, "blur:5")) in (["undetermined"], ["at_risk"])


def test_what_cannot_be_checked_is_undetermined(photo, photos):
    def reasons(copy):
        result = audit_photo(photo, copy)
        assert not result.passed
        return " ".join(face.reason for face in result.faces if face.verdict == "undetermined")

    shuffled = np.random.default_rng(0).normal(redacted(photo, "blur:9")[HEAD.pixels], 40)
    assert "no known" in reasons(filled(photo, colour=shuffled.clip(0, 255)))
    assert "no face" in reasons(filled(filled(photo), Box(215, 215, 40, 40), (0, 255, 0)))
    assert "24 px" in reasons(resize(filled(photo), 60, 60))
    assert "tiny" in reasons(photo[:1, :1])
    assert "cropped" in reasons(filled(photo)[:200])
    assert reasons(resize(data.coffee(), 260, 260))


def test_a_photo_with_no_face_does_not_pass():
    result = audit_photo(data.coffee()[:200, :200], data.coffee()[:200, :200])
    assert not (result.passed or result.faces) and "no face" in result.problems[0]


@pytest.mark.parametrize("degrees", [25, -50, 90, 180])
def test_tilted_faces_are_found(photo, degrees):
    tilted = cv2.warpAffine(photo, cv2.getRotationMatrix2D((125, 120), degrees, 1), (260, 260))
    [face] = find_faces(tilted)
    difference = face.aligned(tilted) - find_faces(photo)[0].aligned(photo).astype(float)
    assert np.abs(difference).mean() < 15


def test_each_of_several_faces_has_its_own_verdict(photo, photos):
    both = np.hstack([photo, resize(photos["grace_hopper"][:512], 260, 260)])
    assert verdicts(both, filled(both)) == ["not_recovered", "unredacted"]


@pytest.mark.parametrize("text", ["blur:7,edge=clamp", "box:35x39", "pixelate:11,sample=centre"])
def test_the_reconstruction_owes_the_original_only_its_few_parameters(photo, text):
    copy = redacted(photo, text)
    result, [views] = check_photo(photo, copy)
    [face] = result.faces
    assert face.region == FACE and Obfuscation.parse(face.obfuscation).kind in text
    without_the_original = reconstruct_photo(copy, face.obfuscation, face.region)[0]
    assert np.array_equal(views.reconstructed, find_faces(photo)[0].aligned(without_the_original))


def test_the_calibration_is_of_the_shipped_weights():
    record = read_record(locations.shipped_record("calibration"))
    weights = locations.shipped_weights("compact").read_bytes()
    assert record["weights_sha256"] == hashlib.sha256(weights).hexdigest(), "run make calibration"
    matched = np.mean(np.array(record["impostor_distances"]) < record["threshold"])
    assert matched == pytest.approx(0.01, abs=0.003)
