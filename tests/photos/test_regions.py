"""Finding regions, and their operators, with no hint."""

import gc
import importlib.util
import os
import shutil
import tracemalloc

import cv2
import numpy as np
import pytest
from skimage import data, draw

from experiments.benchmarks.tools import TOOLS, as_jpeg, imagemagick_program
from facerecon_tf import UsageError, obfuscate, reconstruct, reconstruct_photo
from facerecon_tf.images import read_picture, resize
from facerecon_tf.metrics import psnr
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import obfuscate_region
from facerecon_tf.photos.regions import Region, find_regions

FACE = Box(166, 52, 121, 130)  # the astronaut's
INSTALLED = {
    "deface": importlib.util.find_spec("deface"),
    "ImageMagick": imagemagick_program(),
    "ffmpeg": shutil.which("ffmpeg"),
}


def redacted(photo, *regions):
    photo = photo.copy()
    for box, text in regions:
        obfuscate_region(photo, Region.given(box.within(photo), Obfuscation.parse(text)))
    return photo


def gain(truth, before, after, box):
    truth, before, after = (x[box.pixels].copy() for x in (truth, before, after))
    return psnr(truth, after) - psnr(truth, before)


def assert_near(found, box, pixels):
    assert np.abs(np.subtract(found, box)).max() <= pixels, found


@pytest.mark.parametrize("quality", [None, 90])
@pytest.mark.parametrize("tool", TOOLS)
def test_each_real_tool_is_found_and_partly_undone(photos, tool, quality):
    if not INSTALLED.get(tool.split()[0], True) and not os.environ.get("CI"):
        pytest.skip(f"needs {tool.split()[0]}")
    truth = photos["astronaut"][:300, 80:380].copy()
    face = FACE._replace(x=FACE.x - 80)
    done = TOOLS[tool](truth, face, 0.4)
    photo = as_jpeg(done.photo, quality) if quality else done.photo
    estimate, [region] = reconstruct_photo(photo)
    assert region.box.overlap(done.box) > 0.85 * max(region.box.area, done.box.area)
    assert gain(truth, photo, estimate, face) > 2
    changed = np.any(estimate != photo, axis=-1)
    assert changed[region.box.pixels][region.mask].sum() == changed.sum()


@pytest.mark.parametrize(
    "text",
    [
        "pixelate:9",
        "pixelate:12x10,offset=5x3",
        "pixelate:10,sample=corner",
        "box:21",
        "box:60x65",
        "box:31,edge=photo",
        "box2:15",
        "box3:12",
        "blur:5,edge=clamp",
        "pixelate:10,ellipse",
        "blur:6,edge=photo,ellipse",
    ],
)
def test_the_operator_is_recovered(photos, text):
    truth = Obfuscation.parse(text)
    [region] = find_regions(redacted(photos["astronaut"], (FACE, text)))
    found = region.obfuscation
    assert_near(region.box, FACE, 3 if truth.ellipse else 1)
    if truth.kind == "pixelate" and not truth.ellipse:
        assert found == truth
    assert (found.ellipse, found.across.edge) == (truth.ellipse, truth.across.edge)
    assert found.across.spread == pytest.approx(truth.across.spread, rel=0.1)


@pytest.mark.parametrize("text", ["blur:4.5", "blur:7.5", "box3:11"])
def test_the_pixels_around_an_ellipse_pin_its_blur_down(photos, text):
    truth = Obfuscation.parse(f"{text},edge=photo,ellipse")
    [region] = find_regions(redacted(photos["astronaut"][:300, :380], (FACE, str(truth))))
    assert region.obfuscation.kind == truth.kind
    assert region.obfuscation.across.size == pytest.approx(truth.across.size, rel=0.07)


@pytest.mark.parametrize(
    "name", ["astronaut", "chelsea", "coffee", "rocket", "camera", "moon", "clock", "brick", "page"]
)
def test_natural_softness_is_no_redaction(name):
    photo = getattr(data, name)()
    photo = np.dstack([photo] * 3) if photo.ndim == 2 else photo
    for saved in photo, as_jpeg(photo, 70):
        estimate, regions = reconstruct_photo(saved)
        assert not regions and np.array_equal(estimate, saved)


def test_untouched_news_photos_have_no_regions(lfw_faces):
    photos = (read_picture(path).rgb for path in lfw_faces.paths[9000:9050])
    assert sum(bool(find_regions(photo)) for photo in photos) <= 1


def test_a_solid_fill_and_a_plain_sky_are_no_regions(photos):
    photo = photos["astronaut"].copy()
    photo[FACE.pixels] = 30
    sky = np.linspace((90, 140, 230), (200, 220, 250), 300).astype(np.uint8)[:, None].repeat(400, 1)
    for picture in photo, sky, np.zeros((200, 200, 3), np.uint8), sky[:3, :2]:
        assert find_regions(picture) == []
    assert find_regions(photo, box=FACE) == []


def test_several_regions_and_one_cut_by_the_border(photos):
    truth = np.hstack([photos["astronaut"], photos["grace_hopper"][:512, :320]])
    cut = Box(512 + 170, 109, 150, 204)
    for first, second in ("pixelate:8", "blur:8"), ("blur:5", "pixelate:14"):
        photo = redacted(truth, (FACE, first), (cut, second))
        estimate, regions = reconstruct_photo(photo)
        for region, box in zip(regions, (FACE, cut), strict=True):
            assert_near(region.box, box, 2)
            assert gain(truth, photo, estimate, box) > 1.5


@pytest.mark.parametrize(
    ("side", "text"),
    [(24, "pixelate:4"), (24, "blur:2"), (2000, "pixelate:125"), (2000, "blur:80")],
)
def test_a_tiny_or_huge_face(photos, side, text):
    scale = side / 117
    truth = resize(photos["astronaut"][30:200, 140:310], *[round(170 * scale)] * 2)
    box = Box(round(28 * scale), round(25 * scale), side, side)
    photo = redacted(truth, (box, text))
    estimate, [region] = reconstruct_photo(photo)
    assert_near(region.box, box, 1 + side / 100)
    assert gain(truth, photo, estimate, box) > 1


@pytest.mark.parametrize("text", ["pixelate:8", "blur:4", "blur:8", "box:15"])
def test_a_picture_that_is_obfuscated_all_over(portraits, text):
    for truth in portraits:
        hidden = obfuscate(truth, text)
        estimate, [region] = reconstruct_photo(hidden)
        assert region.box == (0, 0, 112, 112)
        assert psnr(truth, estimate) > psnr(truth, hidden) + 1.5
        told = reconstruct_photo(hidden, text)[0]
        assert np.array_equal(told, reconstruct(hidden, text))


@pytest.mark.parametrize("text", ["pixelate:9", "blur:5"])
def test_a_box_or_an_obfuscation_replaces_one_step(photos, text):
    photo = redacted(photos["astronaut"], (FACE, text))
    [fitted], [found] = reconstruct_photo(photo, box=FACE)[1], reconstruct_photo(photo, text)[1]
    assert fitted.box == found.box == FACE and str(found.obfuscation) == text
    assert fitted.obfuscation.across.spread == pytest.approx(found.obfuscation.across.spread, 0.1)
    assert reconstruct_photo(photos["astronaut"], box=FACE)[1] == []


def test_a_mosaic_that_was_resized_afterwards(photos):
    photo = redacted(photos["astronaut"], (FACE, "pixelate:12"))
    truth, photo = (
        cv2.resize(x, (400, 400), interpolation=cv2.INTER_AREA)
        for x in (photos["astronaut"], photo)
    )
    estimate, [region] = reconstruct_photo(photo)
    assert region.obfuscation.across.size == pytest.approx(12 * 400 / 512, rel=0.01)
    assert gain(truth, photo, estimate, region.box) > 2


@pytest.mark.parametrize("seed", range(30))
def test_any_picture_gets_an_answer(photos, seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(1, 140, 2)
    photo = photos["astronaut"][50 : 50 + height, 160 : 160 + width]
    box = Box(*random.integers(0, [width, height]).tolist(), *random.integers(1, 120, 2).tolist())
    text = random.choice(["pixelate:5", "blur:3", "box:9,ellipse", "pixelate:7,ellipse"])
    photo = redacted(photo, (box, text))
    for hints in {}, {"box": box}, {"obfuscation": text}:
        assert reconstruct_photo(photo, model="linear", **hints)[0].shape == photo.shape


@pytest.mark.parametrize("text", ["blur:5", "pixelate:9", "blur:6,edge=photo,ellipse"])
def test_a_photo_is_freed_without_the_garbage_collector(photos, text):
    """Once TensorFlow is loaded, a full collection comes only every few thousand photos."""
    photo = redacted(photos["astronaut"][:260, :360], (FACE, text))
    reconstruct_photo(photo)
    gc.disable()
    tracemalloc.start()
    try:
        reconstruct_photo(photo)
        assert tracemalloc.get_traced_memory()[0] < photo.size / 3
    finally:
        tracemalloc.stop()
        gc.enable()


def test_an_ellipse_that_crosses_the_border_keeps_its_place(portraits):
    inside = np.zeros((112, 112), bool)
    inside[draw.ellipse(49.5, 9.5, 40, 40, inside.shape)] = True
    estimate = reconstruct_photo(portraits[0], "blur:2,ellipse", (-30, 10, 80, 80), "linear")[0]
    changed = np.any(estimate != portraits[0], axis=-1)
    assert not changed[~inside].any() and changed[inside].mean() > 0.9


def test_wrong_arguments(portraits):
    with pytest.raises(UsageError, match="one photo"):
        reconstruct_photo(portraits)
    with pytest.raises(UsageError, match="X,Y,W,H"):
        reconstruct_photo(portraits[0], box=(1, 2, 3))
