import json

import numpy as np
import pytest
from PIL import Image

from facerecon_tf import obfuscate, reconstruct

BICUBIC = "--obfuscation", "pixelate:8", "--model", "bicubic"


@pytest.fixture
def photo(tmp_path, portraits):
    Image.fromarray(np.hstack(portraits)).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def test_a_box_is_obfuscated_then_reconstructed(facerecon, photo, portraits, tmp_path):
    hidden, back = tmp_path / "hidden.png", tmp_path / "new" / "back.png"
    region = "--obfuscation", "pixelate:8", "--box", "112,0,112,112"
    assert facerecon("obfuscate", photo, *region, "--output", hidden)[0] == 0
    mosaic = obfuscate(portraits[1], "pixelate:8")
    assert np.array_equal(Image.open(hidden), np.hstack([portraits[0], mosaic]))

    out = facerecon("reconstruct", hidden, *region, "--output", back, "--json")[1]
    regions = [{"box": [112, 0, 112, 112], "obfuscation": "pixelate:8"}]
    assert json.loads(out) == {
        "photos": [{"path": str(hidden), "output": str(back), "regions": regions}],
        "skipped": 0,
    }
    face = reconstruct(mosaic, "pixelate:8")
    assert np.array_equal(Image.open(back), np.hstack([portraits[0], face]))
    assert "Estimate" in Image.open(back).info["Description"]


def test_a_box_is_cut_by_the_border(facerecon, refusal, photo, tmp_path):
    command = "reconstruct", photo, *BICUBIC, "--output", tmp_path / "out.png", "--json"
    [done] = json.loads(facerecon(*command, "--box=-8,100,40,40")[1])["photos"]
    assert done["regions"][0]["box"] == [0, 100, 32, 12]
    assert "outside" in refusal(1, *command, "--box", "224,0,9,9")


def test_an_input_is_never_overwritten(refusal, photo, tmp_path):
    before = photo.read_bytes()
    (tmp_path / "link.png").symlink_to(photo)
    for output in photo, tmp_path / "link.png", tmp_path:
        assert "never overwritten" in refusal(2, "reconstruct", photo, *BICUBIC, "--output", output)
    assert "never" in refusal(2, "obfuscate", photo, "--obfuscation=blur:4", "--output", photo)
    assert photo.read_bytes() == before


def test_a_folder_keeps_its_structure_and_outlives_a_bad_file(facerecon, photo, tmp_path):
    (tmp_path / "sub").mkdir()
    for name in "photo.jpg", "sub/ü b.webp":
        Image.open(photo).save(tmp_path / name)
    (tmp_path / "cut.png").write_bytes(photo.read_bytes()[:500])
    (tmp_path / "notes.txt").touch()
    output = tmp_path / "out"
    for _ in range(2):  # the second time, the outputs lie among the inputs
        status, _, err = facerecon("reconstruct", tmp_path, *BICUBIC, "--output", output)
        assert status == 1 and "cut.png" in err and "1 of 4" in err and "1 file that is not" in err
        written = {path.relative_to(output).as_posix() for path in output.rglob("*.*")}
        assert written == {"photo.png", "photo.jpg.png", "sub/ü b.png"}


def test_two_inputs_cannot_share_an_output(refusal, photo, tmp_path):
    (tmp_path / "sub").mkdir()
    Image.open(photo).save(twin := tmp_path / "sub" / "photo.png")
    assert "both" in refusal(2, "reconstruct", photo, twin, *BICUBIC, "--output", tmp_path / "out")


def test_an_original_inside_the_output_folder_is_an_input(refusal, photo, tmp_path):
    (tmp_path / "sub").mkdir()
    Image.open(photo).save(tmp_path / "sub" / "photo.png")
    assert "never" in refusal(2, "reconstruct", tmp_path, *BICUBIC, "--output", tmp_path / "sub")


def test_a_trailing_slash_names_a_folder(facerecon, photo, tmp_path):
    assert facerecon("reconstruct", photo, *BICUBIC, "--output", f"{tmp_path}/v1.0/")[0] == 0
    assert (tmp_path / "v1.0" / "photo.png").is_file()
