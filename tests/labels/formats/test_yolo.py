import numpy as np
import pytest
from label_samples import SCENE, contents, pictures, save_yolo, write

from keeneye.errors import LabelError
from keeneye.labels import read_labels, read_training


@pytest.fixture
def root(tmp_path):
    pictures(tmp_path / "images")
    save_yolo(tmp_path / "labels")
    write(tmp_path / "classes.txt", "cat\ndog\n")
    return tmp_path


@pytest.mark.parametrize(
    "path", [".", "images", "labels", "classes.txt", "data.yaml", "obj.data", "all.txt"]
)
def test_every_way_in(root, path):
    files = {
        "data.yaml": "path: D:\\sets\\pets\ntrain: images\nval: images\nnames: {0: cat, 1: dog}",
        "obj.data": "classes = 2\ntrain = data/all.txt\nnames = data/classes.txt",
        "all.txt": "".join(f"/home/x/data/images/{name}\n" for name in SCENE),
    }
    if path in files:
        for name, text in files.items():
            write(root / name, text)
    assert contents(read_labels(root / path)) == SCENE


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
@pytest.mark.parametrize("configured", [True, False])
def test_splits_with_the_same_file_names(tmp_path, layout, configured):
    for split, size in (("train", (100, 80)), ("valid", (200, 160)), ("test", (9, 9))):
        pictures(tmp_path / layout.format(kind="images", split=split), size=size)
        save_yolo(tmp_path / layout.format(kind="labels", split=split))
    lines = [f"{s}: ../{layout.format(kind='images', split=s)}" for s in ("train", "valid", "test")]
    write(tmp_path / "data.yaml", "\n".join([*lines * configured, "names: [cat, dog]"]))
    training, validation = read_training(tmp_path)
    assert contents(training) == SCENE
    assert [picture.width for picture in validation.pictures] == [200] * 3


def test_a_picture_without_a_file_is_a_background_only_if_listed(root):
    (root / "labels/c.txt").unlink()
    assert list(contents(read_labels(root))) == ["a.jpg", "b.jpg"]
    write(root / "data.yaml", "train: images\nnames: [cat, dog]")
    assert contents(read_labels(root)) == SCENE


@pytest.mark.parametrize("configured", [True, False])
def test_a_file_without_a_picture_is_a_fault(root, configured):
    if configured:
        write(root / "data.yaml", "train: images\nnames: [cat, dog]")
    (root / "images/a.jpg").unlink()
    with pytest.raises(LabelError, match=r"a\.txt: picture .*a is missing"):
        read_labels(root)


def test_pose_and_names_that_yaml_would_convert(root):
    write(root / "data.yaml", "names: [no, 007]\nkpt_shape: [2, 3]")
    write(root / "labels/a.txt", "1 .5 .5 .2 .2 .45 .5 2 0 0 0")
    dataset = read_labels(root / "labels/a.txt")
    assert dataset.class_names == ("no", "007")
    np.testing.assert_allclose(dataset.pictures[0].keypoints, [[[45, 40], [np.nan, np.nan]]])


@pytest.mark.parametrize(
    "row", ["0 .3 .5 .4 .5 0.93", "0 .1 .25 .5 .3 .2 .75", "0 0,3 0,5 0,4 0,5", "0.0,.3,.5,.4,.5"]
)
def test_other_spellings_of_a_row(root, row):
    write(root / "labels/a.txt", row)
    assert contents(read_labels(root))["a.jpg"] == SCENE["a.jpg"][:1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2 .5 .5 .1 .1", "class 2 is not among"),
        ("0 50 40 9 9", "fractions"),
        ("0 .5 .5", "expected"),
    ],
)
def test_a_bad_row_is_named_by_line(root, row, message):
    write(root / "labels/a.txt", f"\n{row}")
    with pytest.raises(LabelError, match=rf"a\.txt, line 2: .*{message}"):
        read_labels(root)


@pytest.mark.parametrize("rename", [str.upper, lambda name: name.replace(".txt", ".jpg.txt")])
def test_other_spellings_of_a_label_file(root, rename):
    for file in list((root / "labels").iterdir()):
        file.rename(file.with_name(rename(file.name)))
    dataset = read_labels(root)
    assert (contents(dataset), dataset.problems) == (SCENE, ())


def test_class_names_are_not_taken_from_another_sets_file(root):
    write(root / "coco.yaml", "train: elsewhere\nnames: [person, bicycle]")
    write(root / "cluster.yaml", "namespace: x\n---\nnamespace: y")
    assert contents(read_labels(root / "labels")) == SCENE
    (root / "classes.txt").unlink()
    write(root / "pets.yaml", "names: [cat, dog]")
    with pytest.raises(LabelError, match=r"those of .*coco\.yaml or of .*pets\.yaml"):
        read_labels(root / "labels")
    assert contents(read_labels(root / "pets.yaml")) == SCENE
