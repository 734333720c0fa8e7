import pytest
from label_samples import contents, pictures

from keeneye.errors import LabelError
from keeneye.labels import read_labels


@pytest.mark.parametrize(
    ("crop", "background", "label"),
    [
        ("pos/x.png", "neg/y.png", "object"),
        ("Positives/cup/x.png", "backgrounds/rooms/y.png", "cup"),
        ("face/x.png", "non-face/y.png", "face"),
        ("pos-1.png", "neg-1.png", "object"),
    ],
)
def test_a_crop_is_one_box(tmp_path, crop, background, label):
    pictures(tmp_path, [crop, background])
    assert sorted(contents(read_labels(tmp_path)).values()) == [[], [(label, [0, 0, 100, 80])]]


def test_unlabelled_scenes_are_not_crops(tmp_path):
    pictures(tmp_path, ["images/x.png", "backgrounds/y.png"])
    with pytest.raises(LabelError, match="holds no labels"):
        read_labels(tmp_path)


def test_letters_are_classes(tmp_path):
    pictures(tmp_path, ["n/x.png", "p/y.png", "N95/z.png", "backgrounds/w.png", "stray.png"])
    dataset = read_labels(tmp_path)
    assert dataset.class_names == ("N95", "n", "p")
    assert "1 pictures are in no folder of crops" in str(dataset.problems[0])
