"""Downloads, against a server on loopback."""

import dataclasses
import functools
import hashlib
import http.server
import io
import socket
import tarfile
import threading

import pytest

from facerecon_tf import FaceReconError, lfw, locations, vgg
from facerecon_tf.faces import load_faces
from tests.disks import full_disk


class Handler(http.server.SimpleHTTPRequestHandler):
    is_cut_short = False

    def copyfile(self, source, connection):
        content = source.read()
        connection.write(content[: len(content) // 2] if self.is_cut_short else content)


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Puts `content` behind a module's `Download`, with that content's checksum unless told."""
    monkeypatch.setenv("FACERECON_CACHE", str(tmp_path / "new" / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def redirect(module, name, content, **changes):
            (tmp_path / "served").write_bytes(content)
            settings = {
                "url": f"http://127.0.0.1:{server.server_port}/served",
                "checksum": f"sha256:{hashlib.sha256(content).hexdigest()}",
            }
            download = dataclasses.replace(getattr(module, name), **settings | changes)
            monkeypatch.setattr(module, name, download)

        yield redirect
        server.shutdown()


def archive(members):
    """Bytes are a file, and text is where a link leads."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


def test_lfw_is_downloaded_once_with_progress(serve, crops_dir, tmp_path, capsys):
    photo = (crops_dir / "0.png").read_bytes()
    serve(lfw, "ARCHIVE", archive({f"lfw/P-{i}/P-{i}_0001.jpg": photo for i in range(5)}))
    assert len(load_faces().paths) == 5
    out, err = capsys.readouterr()
    assert out == "" and "100%" in err
    (tmp_path / "served").unlink()
    assert len(load_faces().paths) == 5


def test_no_member_leaves_the_folder(serve, tmp_path):
    names = ["lfw/A/A_0001.jpg", "lfw/../out.jpg", "../../out.jpg", str(tmp_path / "out.jpg")]
    serve(lfw, "ARCHIVE", archive({"lfw/A": str(tmp_path), **dict.fromkeys(names, b"x")}))
    folder = lfw.download()
    assert list(tmp_path.rglob("*.jpg")) == [folder / "A" / "A_0001.jpg"]


def test_vgg_is_downloaded_and_a_damaged_copy_is_replaced(serve, vgg_weights):
    serve(vgg, "WEIGHTS", vgg_weights.read_bytes())
    assert vgg.weights_digest(vgg.vgg_features()) == vgg.DIGEST
    vgg.WEIGHTS.path.write_bytes(b"damaged")
    assert vgg.WEIGHTS.fetch().read_bytes() == vgg_weights.read_bytes()


def test_a_wrong_checksum_leaves_nothing(serve):
    serve(lfw, "ARCHIVE", b"something else", checksum=lfw.ARCHIVE.checksum)
    with pytest.raises(FaceReconError, match=r"wrong checksum.*--data_dir"):
        lfw.download()
    assert [x for x in locations.cache_dir().iterdir() if x.suffix != ".lock"] == []


def test_a_download_cut_short_leaves_nothing_and_can_be_repeated(serve, monkeypatch):
    serve(lfw, "ARCHIVE", archive({"lfw/A/A_0001.jpg": b"x"}))
    with monkeypatch.context() as patch:
        patch.setattr(Handler, "is_cut_short", True)
        with pytest.raises(FaceReconError, match="try again"):
            lfw.download()
    assert [x for x in locations.cache_dir().iterdir() if x.suffix != ".lock"] == []
    assert (lfw.download() / "A" / "A_0001.jpg").read_bytes() == b"x"


def test_a_disk_that_fills_while_unpacking_leaves_no_folder(serve):
    serve(lfw, "ARCHIVE", archive({"lfw/A/A_0001.jpg": b"x", "lfw/A/A_0002.jpg": bytes(9000)}))
    with full_disk(), pytest.raises(FaceReconError, match="FACERECON_CACHE"):
        lfw.download()
    assert not any(path.is_dir() for path in locations.cache_dir().iterdir())
    assert len(list(lfw.download().rglob("*.jpg"))) == 2


def test_an_unreachable_host_gets_one_line(serve, refusal):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        serve(lfw, "ARCHIVE", b"", url=f"http://127.0.0.1:{closed.getsockname()[1]}/lfw.tgz")
        line = refusal(1, "train", "--experiment", "blur4_pixel")
    assert "cannot download" in line and "--data_dir" in line
