import pytest
from label_samples import SCENE, coco, contents, pictures, write

from keeneye.errors import LabelError
from keeneye.labels import read_labels


@pytest.mark.parametrize(
    "prefix", ["", "photos\\", "/home/x/set/photos/", "D:\\old\\", "https://example.org/x/"]
)
def test_names_from_another_machine(tmp_path, prefix):
    pictures(tmp_path / "photos")
    assert contents(read_labels(write(tmp_path / "l.json", coco(prefix=prefix)))) == SCENE


def test_label_studios_names_for_local_files(tmp_path):
    pictures(tmp_path / "my photos")
    document = coco(prefix="/data/local-files/?d=my%20photos%5C")
    assert contents(read_labels(write(tmp_path / "l.json", document))) == SCENE


def test_bare_names_spread_over_folders(tmp_path):
    pictures(tmp_path, ["x/a.jpg", "y/b.jpg", "c.jpg"])
    assert contents(read_labels(write(tmp_path / "l.json", coco()))) == SCENE


@pytest.mark.parametrize("prefix", ["", "/old/train/"])
def test_a_missing_picture_is_not_replaced_by_a_namesake(tmp_path, prefix):
    pictures(tmp_path / "train", ["a.jpg", "b.jpg"])
    pictures(tmp_path / "test")
    with pytest.raises(LabelError, match=r"c\.jpg is missing"):
        read_labels(write(tmp_path / "train.json", coco(prefix=prefix)))


def test_two_equally_likely_folders_stop(tmp_path):
    pictures(tmp_path / "monday")
    pictures(tmp_path / "tuesday")
    with pytest.raises(LabelError, match=r"could be those in .*monday or in .*tuesday"):
        read_labels(write(tmp_path / "l.json", coco()))
