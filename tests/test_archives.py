import numpy as np
import pytest

from facerecon_tf import FaceReconError
from facerecon_tf.archives import read_archive, write_archive


def test_any_damage_is_refused_or_harmless(tmp_path):
    path, values = tmp_path / "a.npz", np.arange(20.0)
    write_archive(path, {"note": "ρ"}, {"layer/kernel": values})
    whole = path.read_bytes()
    flipped = (whole[:i] + bytes([whole[i] ^ 0x41]) + whole[i + 1 :] for i in range(len(whole)))
    refused = 0
    for content in [whole, *flipped, *(whole[:i] for i in range(0, len(whole), 7))]:
        path.write_bytes(content)
        try:
            header, arrays = read_archive(path)
        except FaceReconError as error:
            assert "damaged" in str(error)
            refused += 1
        else:
            assert header == {"format_version": 1, "note": "ρ"}
            assert all(np.array_equal(array, values) for array in arrays.values())
    assert refused > len(whole) / 2


def test_pickles_are_never_loaded(tmp_path):
    header = np.frombuffer(b'{"format_version": 1}', np.uint8)
    np.savez(tmp_path / "a.npz", header=header, kernel=np.array([{}], object))
    with pytest.raises(FaceReconError, match="damaged"):
        read_archive(tmp_path / "a.npz")


def test_a_newer_format_is_refused(tmp_path):
    write_archive(tmp_path / "a.npz", {"format_version": 2}, {})
    with pytest.raises(FaceReconError, match="upgrade"):
        read_archive(tmp_path / "a.npz")
