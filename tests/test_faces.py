import shutil

import numpy as np
import pytest
from PIL import Image

from facerecon_tf import FaceReconError, faces


def all_crops(loaded):
    return np.concatenate([split.crops[:] for split in loaded.splits.values()])


def test_any_folder_is_split_in_the_papers_proportions(crops_dir):
    loaded = faces.load_faces(crops_dir)
    assert [len(split.crops) for split in loaded.splits.values()] == [6, 2, 2]
    assert loaded.splits["validation"].unseen.all()
    for path, crop in zip(loaded.paths, all_crops(loaded), strict=True):
        assert np.array_equal(crop, Image.open(path))


def test_subfolders_are_people_and_other_files_are_passed_over(tmp_path):
    (tmp_path / "Zoë B").mkdir()
    for i, suffix in enumerate([".JPG", ".jpeg", ".png", ".webp", ".tiff"]):
        Image.new("L", (40 + 70 * i, 90), 200).save(tmp_path / "Zoë B" / f"{i}{suffix}")
    for stray in "notes.txt", "._0.jpg", "vgg.h5":
        (tmp_path / stray).write_text("not a picture")
    loaded = faces.load_faces(tmp_path)
    assert all_crops(loaded).shape == (5, 112, 112, 3)
    assert np.abs(all_crops(loaded) - 200.0).max() <= 1
    assert not loaded.splits["validation"].unseen.any()


def test_only_lfws_own_photos_get_its_crop(tmp_path):
    photo = np.zeros((250, 250, 3), np.uint8)
    photo[69:181, 69:181] = 255
    for name, mean in ("Ann_Lee_0001.jpg", 255), ("IMG_0001.jpg", 51), ("holiday.jpg", 51):
        Image.fromarray(photo).save(tmp_path / name, quality=100)
        assert faces.read_crop(tmp_path / name).mean() == pytest.approx(mean, abs=1)


def test_lfw_without_its_subfolders_is_the_same_data(lfw_dir, tmp_path):
    nested = lfw_dir / "Jean_Charest"
    flat = shutil.copytree(nested, tmp_path / "flat", copy_function=shutil.copyfile)
    expected = [np.asarray(Image.open(x))[69:181, 69:181] for x in faces.load_faces(nested).paths]
    loaded = faces.load_faces(flat)
    assert np.array_equal(all_crops(loaded), expected)
    assert not loaded.splits["validation"].unseen.any()


def test_the_cache_is_reused_until_a_file_changes(crops_dir, tmp_path, monkeypatch):
    folder = shutil.copytree(crops_dir, tmp_path / "faces")
    before = faces.load_faces(folder)
    digest = before.digest()
    assert digest == faces.load_faces(crops_dir).digest()
    with monkeypatch.context() as patch:
        patch.setattr(faces, "read_crop", None)
        assert np.array_equal(all_crops(faces.load_faces(folder)), all_crops(before))
    Image.new("RGB", (112, 112)).save(before.paths[0])
    after = faces.load_faces(folder)
    assert all_crops(after)[0].max() == 0 and after.digest() != digest


def test_missing_empty_and_damaged_data_are_named(crops_dir, tmp_path):
    with pytest.raises(FaceReconError, match="is not a folder"):
        faces.load_faces(tmp_path / "absent")
    with pytest.raises(FaceReconError, match="holds 0 pictures"):
        faces.load_faces(tmp_path)
    folder = shutil.copytree(crops_dir, tmp_path / "faces")
    (folder / "3.png").write_bytes((folder / "3.png").read_bytes()[:999])
    with pytest.raises(FaceReconError, match=r"3\.png"):
        faces.load_faces(folder)
