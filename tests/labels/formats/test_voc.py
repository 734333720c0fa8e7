import pytest
from label_samples import SCENE, contents, pictures, save_voc, write

from keeneye.errors import LabelError
from keeneye.labels import read_labels, read_training


@pytest.fixture
def root(tmp_path):
    pictures(tmp_path / "JPEGImages")
    save_voc(tmp_path / "Annotations")
    return tmp_path


@pytest.mark.parametrize("path", [".", "Annotations"])
def test_image_sets_keep_test_pictures_out_of_training(root, path):
    assert contents(read_labels(root / path)) == SCENE
    for name, text in {"trainval": "a\r\nc\r\n", "val": "c\n", "test": "b\n"}.items():
        write(root / f"ImageSets/Main/{name}.txt", text)
    training, validation = read_training(root / path)
    assert (list(contents(training)), list(contents(validation))) == (["a.jpg"], ["c.jpg"])


def test_a_list_is_read_on_its_own(root):
    listed = write(root / "ImageSets/Main/dog_test.txt", "a -1\nb  1\n")
    assert contents(read_labels(listed)) == {"b.jpg": SCENE["b.jpg"]}
    with pytest.raises(LabelError, match=r"line 2: z\.xml is missing"):
        read_labels(write(listed, "a\nz\n"))


def test_renamed_pairs_go_by_their_own_names(root):
    (root / "Annotations/a.xml").replace(root / "Annotations/c.xml")
    assert contents(read_labels(root)) == {"b.jpg": SCENE["b.jpg"], "c.jpg": SCENE["a.jpg"]}


def test_an_empty_file_is_a_background_and_a_cut_one_stops(root):
    write(root / "Annotations/c.xml", "")
    assert contents(read_labels(root)) == SCENE
    write(root / "Annotations/c.xml", "<annotation><size>")
    with pytest.raises(LabelError, match=r"c\.xml: is not valid XML"):
        read_labels(root)


def test_difficult_objects_are_ignored(root):
    file = root / "Annotations/a.xml"
    write(file, file.read_text().replace("dog</name>", "dog</name><difficult>1</difficult>"))
    assert read_labels(file).pictures[0].ignored.tolist() == [False, True]


def test_a_box_that_cvat_turned(root):
    file = root / "Annotations/a.xml"
    turn = "<attributes><attribute><name>rotation</name><value>45</value></attribute></attributes>"
    write(file, file.read_text().replace("cat</name>", f"cat</name>{turn}"))
    assert contents(read_labels(file))["a.jpg"][0] == ("cat", [1.72, 11.72, 58.28, 68.28])
