from pathlib import Path

import numpy as np
import pytest
from label_samples import SCENE, coco, contents, csv_text, labelled, pictures, save_voc, write

from keeneye.errors import LabelError
from keeneye.labels import (
    Dataset,
    merge,
    read_backgrounds,
    read_held_out,
    read_labels,
    read_training,
)

REAL = Path(__file__).parents[3] / "shared/data/objects"


def folders(dataset):
    return {picture.path.parent.name for picture in dataset.pictures}


def test_splits_are_never_mixed(tmp_path):
    for split in ("train", "valid", "test"):
        pictures(tmp_path / split)
        write(tmp_path / split / "test_tubes.json", coco())
    with pytest.raises(LabelError, match="holds the splits train and validation and test"):
        read_labels(tmp_path)
    assert [folders(part) for part in read_training(tmp_path)] == [{"train"}, {"valid"}]
    assert folders(read_held_out(tmp_path)) == {"test"}
    assert folders(read_labels(tmp_path, "val")) == {"valid"}


@pytest.mark.parametrize("training_file", ["train.csv", "everything.csv"])
def test_a_test_picture_is_not_trained_on_whatever_else_lists_it(tmp_path, training_file):
    pictures(tmp_path / "images")
    save_voc(tmp_path / "annotations")
    write(tmp_path / training_file, csv_text())
    write(tmp_path / "test.csv", csv_text({"a.jpg": SCENE["a.jpg"]}))
    training, validation = read_training(tmp_path)
    assert list(contents(training)) == ["b.jpg", "c.jpg"]
    assert (training.class_names, validation) == (("dog",), None)


def test_validation_labels_are_numbered_as_in_training(tmp_path):
    pictures(tmp_path)
    first = write(tmp_path / "one.csv", csv_text({"a.jpg": SCENE["a.jpg"]}))
    second = write(tmp_path / "two.csv", csv_text({"b.jpg": SCENE["b.jpg"]}))
    assert read_training(first, second)[1].pictures[0].class_id.tolist() == [1]
    with pytest.raises(LabelError, match="every training picture is also"):
        read_training(first, first)


def test_a_class_folder_called_train_is_no_split(tmp_path):
    for name in ("train", "bus"):
        pictures(tmp_path / name)
        save_voc(tmp_path / name)
    assert folders(read_labels(tmp_path)) == {"train", "bus"}


def test_merge_joins_by_name(tmp_path):
    pictures(tmp_path, ["deep/x.png"])
    box = [[0, 0, 9, 9]]
    merged = merge(
        [
            Dataset((labelled(box, [1], path="x"),), ("cat", "dog")),
            Dataset((labelled(box, [0], keypoints=[[[1, 2]]], path="y"),), ("dog",), ("nose",)),
            read_backgrounds(tmp_path),
        ]
    )
    assert (merged.class_names, merged.keypoint_names) == (("cat", "dog"), ("nose",))
    assert [picture.class_id.tolist() for picture in merged.pictures] == [[1], [1], []]
    points = np.concatenate([picture.keypoints for picture in merged.pictures])
    np.testing.assert_array_equal(points, [[[np.nan, np.nan]], [[1, 2]]])


def test_a_picture_in_several_sources_keeps_every_object(tmp_path):
    pictures(tmp_path)
    cat, dog = SCENE["a.jpg"]
    cats = write(tmp_path / "cats.csv", csv_text({"a.jpg": [cat]}))
    dogs = write(tmp_path / "dogs.csv", csv_text({"a.jpg": [dog], "b.jpg": SCENE["b.jpg"]}))
    training, _ = read_training([cats, dogs, cats], backgrounds=tmp_path)
    assert (len(training.pictures), contents(training)) == (3, SCENE)


@pytest.mark.skipif(not REAL.exists(), reason="the public object sets are not here")
@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("blood-cells-voc", (70, 30)),
        ("chess-coco", (68, 29)),
        ("raccoons-csv", (81, 19)),
        ("cones-yolo", (88, 88)),
        ("clocks-imglab", (5, 3)),
    ],
)
def test_real_sets(name, counts):
    parts = read_training(REAL / name)[0], read_held_out(REAL / name)
    assert tuple(len(part.pictures) for part in parts) == counts
