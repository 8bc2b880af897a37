import errno
from pathlib import Path

import pytest

from facerecon_tf import FaceReconError
from facerecon_tf.files import atomic_folder, atomic_write


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "kept"
    path.write_bytes(b"old")
    with pytest.raises(FaceReconError, match="No space"), atomic_write(path) as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_that_cannot_be_put_in_place_keeps_the_old_one(tmp_path, monkeypatch):
    rename, path = Path.rename, tmp_path / "kept"
    (path / "old").mkdir(parents=True)

    def failing_rename(source, target):
        if (source / "new").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing_rename)
    with pytest.raises(FaceReconError, match="No space"), atomic_folder(path) as folder:
        (folder / "new").touch()
    assert sorted(tmp_path.rglob("*")) == [path, path / "old"]
