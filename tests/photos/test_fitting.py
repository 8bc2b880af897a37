"""Outlines and operators where the first guess misleads."""

import numpy as np
import pytest

from experiments.benchmarks.tools import as_jpeg
from facerecon_tf.images import read_picture
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import obfuscate_region
from facerecon_tf.photos.kernels import fit_blur, rough_spread
from facerecon_tf.photos.regions import Region, find_regions
from facerecon_tf.photos.sampling import fit_sampling
from facerecon_tf.photos.shapes import Shape
from facerecon_tf.photos.sides import outlines_a_blur

FACE = Box(66, 52, 121, 130)


@pytest.fixture
def photo(photos):
    return photos["astronaut"][:260, 100:360].copy()


@pytest.fixture(scope="module")
def lfw_photos(lfw_faces):
    return [read_picture(path).rgb for path in lfw_faces.paths[9000:9008]]


def redact(photo, text, box=FACE):
    obfuscate_region(photo, Region.given(box, Obfuscation.parse(text)))
    return photo


@pytest.mark.parametrize("quality", [None, 90])
def test_a_faint_seam_wins_over_a_clear_edge_beyond_it(photo, quality):
    photo[:, 178:] = np.linspace(150, 190, len(photo))[:, None, None]  # a wall
    photo[:, 215:] = 0  # and its end
    redact(photo, "blur:6,edge=clamp")
    [region] = find_regions(as_jpeg(photo, quality) if quality else photo)
    assert np.abs(np.subtract(region.box, FACE)).max() <= (1 if quality else 0)


def test_a_kink_in_a_box_blur_is_no_side(photo):
    photo[:, :95] //= 2
    [region] = find_regions(redact(photo, "box:15"))
    assert region.box == FACE


def test_defaces_ellipse_on_a_face_of_little_contrast(photo):
    box = Box(46, 22, 160, 190)
    [region] = find_regions(redact(photo // 7 + 100, "box:80x95,ellipse", box))
    assert np.abs(np.subtract(region.box, box)).max() <= 1


def test_the_pixels_around_a_rectangle_pin_its_blur_down(lfw_photos):
    errors = []
    for photo in lfw_photos:
        found = fit_blur(redact(photo.copy(), "exponential:6")[..., 1].copy(), Shape.of(FACE), 1)
        errors.append(found.across.spread / 6 - 1)
    assert np.abs(errors).mean() < 0.05


@pytest.mark.parametrize(
    "text",
    ["pixelate:16", "pixelate:20", "pixelate:20,sample=corner", "pixelate:12.1x13,sample=centre"],
)
def test_no_mosaic_is_taken_for_a_shifted_one(lfw_photos, text):
    truth = Obfuscation.parse(text)
    for photo in lfw_photos:
        grey = redact(photo.copy(), text)[..., 1]
        assert fit_sampling(grey, FACE, truth.sampled("mean")) == truth


@pytest.mark.parametrize("error", [-3, -1, 2])
def test_a_box_that_was_placed_by_eye(photo, error):
    [region] = find_regions(redact(photo, "blur:6"), box=FACE.grown(error))
    assert region.box == FACE and not region.obfuscation.ellipse


def test_a_blur_that_ends_a_pixel_from_the_border(photo):
    [region] = find_regions(redact(photo, "blur:6")[:, FACE.x - 1 :].copy())
    assert region.box == FACE._replace(x=1)


def test_a_weak_blur_with_a_faint_side(photos):
    box = Box(170, 109, 204, 204)
    [region] = find_regions(redact(photos["grace_hopper"].copy(), "blur:2.5", box))
    assert region.box == box


def test_a_resized_mosaic_that_the_border_cuts(photos):
    photo = redact(
        photos["grace_hopper"].copy(), "pixelate:12,sample=centre", Box(170, 109, 204, 204)
    )
    [region] = find_regions(photo[:, :359].copy())
    assert region.obfuscation.across.sample == "centre"


@pytest.mark.parametrize("is_told", [False, True])
def test_the_soft_parts_of_a_collage_are_no_redactions(lfw_faces, is_told):
    """The edges of these pictures frame a soft portrait, and a backdrop that is out of focus."""
    starts = (8711, 8727, 8743)
    rows = [[read_picture(x).rgb for x in lfw_faces.paths[i : i + 8]] for i in starts]
    collage = redact(np.vstack([np.hstack(row) for row in rows]), "blur:6")
    told = Obfuscation.parse("blur:6") if is_told else None
    assert [x.box for x in find_regions(as_jpeg(collage, 90), obfuscation=told)] == [FACE]


def test_a_wide_box_blur_is_not_taken_for_a_picture_in_a_collage(lfw_photos):
    for photo in lfw_photos:
        grey = as_jpeg(redact(photo.copy(), "box:60"), 90)[..., 1].copy()
        assert outlines_a_blur(Shape.of(FACE), grey, rough_spread(grey, Shape.of(FACE)))
