import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from facerecon_tf import FaceReconError
from facerecon_tf.images import Picture, read_picture, write_picture
from facerecon_tf.metrics import psnr


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".jpeg", ".webp", ".tiff", ".bmp", ".heic"])
def test_formats_are_written_and_read_whatever_the_extension(portraits, tmp_path, suffix):
    path = tmp_path / f"é 1{suffix}"
    write_picture(path, Picture(portraits[0]), "a note")
    assert psnr(portraits[0], read_picture(path.rename(tmp_path / "wrong.gif")).rgb) > 35


@pytest.mark.parametrize("mode", ["L", "LA", "P", "1", "CMYK", "RGBA"])
def test_modes_read_as_their_rgb_form(portraits, tmp_path, mode):
    image = Image.fromarray(portraits[0]).convert(mode)
    image.save(tmp_path / "a.tiff")
    assert np.array_equal(read_picture(tmp_path / "a.tiff").rgb, image.convert("RGB"))


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pgm"])
def test_16_bit_is_scaled(portraits, tmp_path, suffix):
    grey = portraits[0][..., 1]
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / f"a{suffix}")
    assert np.array_equal(read_picture(tmp_path / f"a{suffix}").rgb, np.dstack([grey] * 3))


def test_turns_upright_and_keeps_only_alpha_and_the_profile(portraits, tmp_path):
    rgba = np.dstack([portraits[0], portraits[1][..., 0]])[:80]
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x0110: "Secret Camera"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(np.rot90(rgba)).save(tmp_path / "a.png", exif=exif, icc_profile=profile)
    picture = read_picture(tmp_path / "a.png")
    write_picture(tmp_path / "b.png", picture)
    with Image.open(tmp_path / "b.png") as written:
        assert np.array_equal(written, rgba)
        assert written.info == {"icc_profile": profile}
    with pytest.raises(FaceReconError, match="transparency"):
        write_picture(tmp_path / "b.jpg", picture)


@pytest.mark.parametrize("side", [14_200, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    png = bytearray((tmp_path / "a.png").read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with pytest.raises(FaceReconError, match="200 megapixels"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".jpg", ".tiff", ".webp", ".heic"])
def test_every_orientation_is_pillows(portraits, tmp_path, suffix):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        path = tmp_path / f"{orientation}{suffix}"
        Image.fromarray(portraits[0][:32, :48]).save(path, exif=exif.tobytes())
        with path.open("rb") as file:
            expected = ImageOps.exif_transpose(Image.open(file))
        assert np.array_equal(read_picture(path).rgb, expected), orientation


def test_a_mistyped_exif_tag_does_not_stop_the_rotation(tmp_path):
    orientation = struct.pack(">HHIH2x", 0x0112, 3, 1, 6)
    resolution_as_text = struct.pack(">HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + orientation + resolution_as_text + bytes(4)
    Image.new("RGB", (30, 20)).save(tmp_path / "a.jpg", exif=exif)
    assert read_picture(tmp_path / "a.jpg").rgb.shape == (30, 20, 3)


def test_a_format_that_cannot_hold_the_picture_is_named(tmp_path):
    with pytest.raises(FaceReconError, match=r"end it in \.png"):
        write_picture(tmp_path / "a.webp", Picture(np.zeros((2, 17_000, 3), np.uint8)))
    assert not list(tmp_path.iterdir())


def test_floating_point_pixels_are_refused(tmp_path):
    Image.new("F", (4, 4), 0.5).save(tmp_path / "a.tiff")
    with pytest.raises(FaceReconError, match="floating-point"):
        read_picture(tmp_path / "a.tiff")
