import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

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
