import pytest
from label_samples import contents, pictures, write

from keeneye.errors import LabelError
from keeneye.labels import read_labels


def test_boxes_and_backgrounds(tmp_path):
    pictures(tmp_path, ["pos/my car.jpg", "neg/road.jpg"])
    write(tmp_path / "bg.txt", "neg\\road.jpg\r\n")
    info = write(tmp_path / "cars.info", "pos\\my car.jpg  2  1 2 3 4  10 10 20 20\r\n")
    expected = {
        "my car.jpg": [("object", [1, 2, 4, 6]), ("object", [10, 10, 30, 30])],
        "road.jpg": [],
    }
    assert contents(read_labels(info)) == contents(read_labels(tmp_path)) == expected
    with pytest.raises(LabelError, match="line 1: expected a picture, its number of boxes"):
        read_labels(write(info, "pos/my car.jpg 2 1 2 3 4"))
