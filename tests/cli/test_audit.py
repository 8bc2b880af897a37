import io
import json
import struct
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from facerecon_tf import audit
from facerecon_tf.photos.audit import detection
from facerecon_tf.photos.audit.pairs import pair_files

pytestmark = pytest.mark.usefixtures("recogniser")


@pytest.fixture(scope="module")
def original(photos):
    return Image.fromarray(photos["astronaut"][:220, 100:360])


@pytest.fixture(scope="module")
def covered(original):
    copy = original.copy()
    copy.paste(0, (40, 10, 210, 200))
    return copy


@pytest.fixture
def folders(tmp_path):
    for name in "in/sub", "out/sub":
        (tmp_path / name).mkdir(parents=True)
    return tmp_path / "in", tmp_path / "out"


def exif_with_thumbnail(image):
    image.save(file := io.BytesIO(), "JPEG")
    tags = [(0x0201, 44), (0x0202, file.tell())]
    second = struct.pack(">H", 2) + b"".join(struct.pack(">HHII", x, 4, 1, n) for x, n in tags)
    return b"Exif\0\0MM\0*" + struct.pack(">IHI", 8, 0, 14) + second + bytes(4) + file.getvalue()


def test_the_exit_status_gates_a_pipeline(original, covered, facerecon, tmp_path):
    original.save(a := tmp_path / "a.png")
    covered.save(b := tmp_path / "b.jpg")
    status, out, _ = facerecon("audit", a, b)
    assert status == 0 and "Faces checked: 1" in out and "safe" not in out
    assert sorted(tmp_path.iterdir()) == [a, b]
    status, out, _ = facerecon("audit", a, a, "--json")
    [photo] = json.loads(out)["photos"]
    assert (status, photo["passed"], photo["faces"][0]["verdict"]) == (3, False, "unredacted")
    assert len(photo["faces"][0]["box"]) == 4
    assert [x.passed for x in audit(str(a), b)] == [True]


def test_folders_pair_by_path_and_name_what_they_cannot(original, covered, facerecon, folders):
    originals, copies = folders
    for name in "sub/a.jpg", "twin.jpg", "twin.png", "cut.png":
        original.save(originals / name)
    for name in "sub/a_anonymized.png", "twin_anonymized.jpg", "a.png":
        covered.save(copies / name)
    (copies / "cut.png").write_bytes((copies / "a.png").read_bytes()[:300])
    status, out, _ = facerecon("audit", originals, copies, "--json")
    photos = {x["redacted"].removeprefix(f"{copies}/"): x for x in json.loads(out)["photos"]}
    assert status == 3 and [x for x in photos if photos[x]["passed"]] == ["sub/a_anonymized.png"]
    assert "no original" in photos["a.png"]["problems"][0]
    assert "cannot read" in photos["cut.png"]["problems"][0]
    assert all(x in photos["twin_anonymized.jpg"]["problems"][0] for x in ("twin.jpg", "twin.png"))


def test_a_suffix_is_not_part_of_a_number(folders):
    originals, copies = folders
    for path in *(originals / f"{x}.jpg" for x in ("1", "1_2")), copies / "12.jpg":
        path.touch()
    (copies / "1_2 (blurred).png").touch()
    assert list(pair_files(originals, copies).values()) == [[], [originals / "1_2.jpg"]]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_an_unredacted_thumbnail_fails_the_photo(original, covered, tmp_path, suffix):
    original.save(a := tmp_path / "a.png")
    for shown, leaks in (original, True), (covered, False):
        thumbnail = ImageOps.pad(shown.transpose(Image.Transpose.ROTATE_90), (160, 120))
        covered.save(b := tmp_path / f"b{suffix}", exif=exif_with_thumbnail(thumbnail))
        [photo] = audit(a, b)
        assert photo.passed != leaks and ("thumbnail" in " ".join(photo.problems)) == leaks


def test_a_second_frame_is_a_thumbnail_too(original, covered, tmp_path):
    original.save(a := tmp_path / "a.png")
    covered.save(b := tmp_path / "b.jpg", "MPO", save_all=True, append_images=[original])
    assert "thumbnail" in audit(a, b)[0].problems[0]


def test_a_thumbnail_that_shows_one_face_of_several(original, covered, tmp_path):
    Image.fromarray(np.hstack([original] * 5)).save(a := tmp_path / "a.png")
    thumbnail = Image.fromarray(np.hstack([*[covered] * 4, original])).reduce(4)
    exif, text = exif_with_thumbnail(thumbnail), PngImagePlugin.PngInfo()
    text.add_text("Raw profile type exif", f"\nexif\n{len(exif)}\n{exif.hex()}\n")
    Image.fromarray(np.hstack([covered] * 5)).save(b := tmp_path / "b.png", pnginfo=text)
    assert "thumbnail" in audit(a, b)[0].problems[0]


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
def test_an_animation_does_not_pass(original, covered, tmp_path, suffix):
    original.save(a := tmp_path / "a.png")
    covered.save(b := tmp_path / f"b{suffix}", save_all=True, append_images=[original])
    assert "2 frames" in audit(a, b)[0].problems[0]


def test_a_face_in_the_transparency_does_not_pass(original, covered, tmp_path):
    original.save(a := tmp_path / "a.png")
    Image.fromarray(np.dstack([covered, original.convert("L")])).save(b := tmp_path / "b.png")
    assert "transparency" in audit(a, b)[0].problems[0]


def test_no_file_of_the_redacted_folder_goes_unmentioned(original, facerecon, refusal, folders):
    original.save(folders[0] / "a.png")
    for name in ".b.jpg", "c.tga", "d.pdf":
        original.save(folders[1] / name)
    status, out, err = facerecon("audit", *folders)
    assert status == 3 and ".b.jpg" in out and "c.tga" in out and "d.pdf: not checked" in err
    assert "outside" in refusal(2, "audit", *folders, "--output", folders[1] / "sub")


def test_the_page_stands_alone_and_keeps_names_as_text(original, facerecon, folders, tmp_path):
    name = "<img src=x onerror=alert(1)> & é.png"
    original.save(folders[0] / name)
    blurred = np.array(original)
    blurred[50:180, 64:184] = original.crop((64, 50, 184, 180)).reduce(10).resize((120, 130), 0)
    Image.fromarray(blurred).save(folders[1] / name)
    assert facerecon("audit", *folders, "--output", tmp_path / "page")[0] == 3

    parser, pictures, text = HTMLParser(), [], []
    parser.handle_starttag = lambda tag, attributes: pictures.extend(
        [dict(attributes)] * (tag in ("img", "script", "link"))
    )
    parser.handle_data = text.append
    [page] = (tmp_path / "page").iterdir()
    parser.feed(page.read_text(encoding="utf-8"))
    assert [x["alt"] for x in pictures] == ["the original", "original", "redacted", "reconstructed"]
    assert all(x["src"].startswith("data:") for x in pictures)
    text = "".join(text)
    assert name in text and text.index("holds the original,") < text.index("Faces checked: 1")


def test_mistakes_get_one_line(original, refusal, folders, monkeypatch):
    assert "no pictures" in refusal(1, "audit", *folders)
    original.save(a := folders[0] / "a.png")
    assert "two" in refusal(2, "audit", a)
    assert "one of each" in refusal(2, "audit", a, folders[1])
    assert "does not exist" in refusal(1, "audit", a, folders[1] / "b.png")
    monkeypatch.setitem(sys.modules, "dlib", None)
    detection.recogniser.cache_clear()
    assert ".[audit]" in refusal(1, "audit", a, a)
