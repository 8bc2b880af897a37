"""`reconstruct` with no flags, on the files that people bring."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageCms

from facerecon_tf import obfuscate, reconstruct_photo
from facerecon_tf.images import read_picture

BOX = [46, 32, 120, 130]
FACE = np.s_[32:162, 46:166]


@pytest.fixture(scope="module")
def photo(photos):
    photo = photos["astronaut"][20:220, 120:350].copy()
    photo[FACE] = obfuscate(photo[FACE], "pixelate:10")
    return photo


@pytest.fixture
def reconstruct(facerecon, tmp_path):
    def run(path, *flags):
        status, out, err = facerecon(
            "reconstruct", path, "--output", tmp_path / "out.png", "--json", *flags
        )
        assert status == 0, err
        [done] = json.loads(out)["photos"]
        return done["regions"], done["output"] and Image.open(done["output"])

    return run


@pytest.mark.parametrize("name", ["a.jpeg", "a.JPG", "é 1.webp", "a.tiff", "a.bmp", "a.heic"])
def test_any_format_under_a_wrong_name(photo, reconstruct, tmp_path, name):
    Image.fromarray(photo).save(tmp_path / name, quality=90)
    path = (tmp_path / name).rename(tmp_path / "wrong é.png")
    [region], output = reconstruct(path)
    assert region["box"] == pytest.approx(BOX, abs=2) and "pixelate:10" in region["obfuscation"]
    assert np.array_equal(np.array(output)[:28], read_picture(path).rgb[:28])


@pytest.mark.parametrize("mode", ["L", "P", "CMYK", "I;16"])
def test_any_mode_gives_the_result_of_its_rgb_form(photo, reconstruct, tmp_path, mode):
    plain = Image.fromarray(photo)
    plain = plain.quantize(dither=0) if mode == "P" else plain.convert(mode.replace("I;16", "L"))
    saved = Image.fromarray(np.uint16(plain) * 257) if mode == "I;16" else plain
    saved.save(tmp_path / "a.tiff")
    regions, output = reconstruct(tmp_path / "a.tiff")
    assert regions and np.array_equal(output, reconstruct_photo(np.array(plain.convert("RGB")))[0])


def test_is_turned_upright_and_keeps_only_alpha_and_the_profile(photo, reconstruct, tmp_path):
    rgba = np.dstack([photo, photo[::-1, :, 0]])
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x0110: "Secret Camera"})
    exif.get_ifd(0x8825)[1] = "N"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(np.rot90(rgba)).save(tmp_path / "a.png", exif=exif, icc_profile=profile)
    regions, output = reconstruct(tmp_path / "a.png", "--compare")
    assert regions == [{"box": BOX, "obfuscation": "pixelate:10"}]
    assert np.array_equal(output, np.dstack([reconstruct_photo(photo)[0], rgba[..., 3]]))
    comparison = Image.open(tmp_path / "out_compare.png")
    assert np.array_equal(comparison, np.hstack([rgba, output]))
    for written in output, comparison:
        assert written.info["icc_profile"] == profile
        assert list(written.getexif().values()) == [written.info["Description"]]
        assert "Estimate" in written.info["Description"]


def test_with_no_region_it_says_so_and_writes_nothing(photos, facerecon, tmp_path):
    Image.fromarray(photos["grace_hopper"]).save(tmp_path / "a.jpg")
    status, out, err = facerecon("reconstruct", tmp_path / "a.jpg", "--output", tmp_path / "b.png")
    assert (status, out) == (0, "") and "no pixelated or blurred region" in err
    assert not (tmp_path / "b.png").exists()


def test_what_it_prints_can_be_given_back_as_flags(photo, facerecon, tmp_path):
    Image.fromarray(photo).save(source := tmp_path / "a.png")
    err = facerecon("reconstruct", source, "--output", tmp_path / "b.png")[2]
    flags = err.removeprefix(f"{source}: ").split()
    assert facerecon("reconstruct", source, "--output", tmp_path / "c.png", *flags)[0] == 0
    assert (tmp_path / "b.png").read_bytes() == (tmp_path / "c.png").read_bytes()


def test_a_folder_counts_what_is_no_picture(photo, facerecon, refusal, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    command = "reconstruct", folder, "--output", tmp_path / "out"
    assert "no pictures" in refusal(1, *command)
    (folder / "notes.txt").write_text("hello")
    (folder / "empty").touch()
    Image.fromarray(photo).save(folder / "download", "JPEG", quality=90)
    status, out, err = facerecon(*command, "--json")
    assert status == 0 and json.loads(out)["skipped"] == 2 and "skipped 2 files" in err
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["download.png"]


def test_a_comparison_overwrites_no_input_and_no_output(photo, refusal, tmp_path):
    for name in "a.jpg", "a_compare.png":
        Image.fromarray(photo).save(tmp_path / name)
    command = "reconstruct", tmp_path, "--compare", "--output"
    assert "never overwritten" in refusal(2, *command, tmp_path)
    assert "both" in refusal(2, *command, tmp_path / "out")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("box", [b"4046,3032,120,130", b"0,0,8192,6144"])
def test_50_megapixels_take_under_2_gb(photos, photo, tmp_path, box):
    large = np.tile(photos["astronaut"], (12, 16, 1))
    large[3000:3200, 4000:4230] = photo
    if box.startswith(b"0"):
        large = large[:480:20, :640:20].repeat(256, axis=0).repeat(256, axis=1)
    Image.fromarray(large).save(tmp_path / "a.jpg", quality=92)
    program = (
        "import sys; from facerecon_tf.cli.main import run; run(sys.argv[1:])\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    arguments = "reconstruct", tmp_path / "a.jpg", "--output", tmp_path / "b.png"
    result = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)
    assert b"--box " + box in result.stderr
    assert int(result.stdout.split()[-1]) * 1024 < 2e9


@pytest.mark.skipif(sys.platform != "linux", reason="needs such a name")
def test_a_name_that_is_not_utf_8(photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / os.fsdecode(b"caf\xe9.png"))
    command = "reconstruct", tmp_path, "--model", "linear", "--output", tmp_path / "out"
    strict = {**os.environ, "PYTHONIOENCODING": "utf-8:strict"}
    subprocess.run([sys.executable, "-m", "facerecon_tf", *command], env=strict, check=True)
    assert len(list((tmp_path / "out").iterdir())) == 1
