import numpy as np
import pytest
from label_samples import SCENE, coco, contents, pictures, write

from keeneye.errors import LabelError
from keeneye.labels import read_labels


def test_the_official_layout(tmp_path):
    pictures(tmp_path / "train2017")
    pictures(tmp_path / "val2017", size=(9, 9))
    dataset = read_labels(write(tmp_path / "annotations/instances_train2017.json", coco()))
    assert contents(dataset) == SCENE
    assert dataset.class_names == ("cat", "dog")


def test_keypoints_crowds_and_outlines(tmp_path):
    pictures(tmp_path)
    document = coco()
    document["categories"][0]["keypoints"] = ["nose", "tail"]
    document["annotations"][0]["keypoints"] = [12, 22, 1, 0, 0, 0]
    document["annotations"][1] |= {"iscrowd": 1, "bbox": [], "segmentation": [[1, 2, 9, 4, 5, 7]]}
    dataset = read_labels(write(tmp_path / "labels.json", document))
    first = dataset.pictures[0]
    assert dataset.keypoint_names == ("nose", "tail")
    np.testing.assert_array_equal(first.keypoints[0], [[12, 22], [np.nan, np.nan]])
    assert first.ignored.tolist() == [False, True]
    assert first.xyxy[1].tolist() == [1, 2, 9, 7]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_id": 9}, "image_id 9 is not among"),
        ({"category_id": 9}, "category_id 9 is not among"),
        ({"bbox": [1, 2, 3]}, "bbox must be"),
        ({"bbox": [1, 2, 3, float("nan")]}, "not a number"),
        ({"keypoints": [1, 2]}, "keypoints must hold"),
    ],
)
def test_a_bad_annotation_is_named_by_line(tmp_path, change, message):
    document = coco()
    document["annotations"][0] |= change
    with pytest.raises(LabelError, match=rf"labels.json, line 26: .*{message}"):
        read_labels(write(tmp_path / "labels.json", document))


@pytest.mark.parametrize("name", ["", None])
def test_a_nameless_category_goes_by_its_id(tmp_path, name):
    pictures(tmp_path)
    document = coco()
    document["categories"][0]["name"] = name
    assert contents(read_labels(write(tmp_path / "l.json", document)))["a.jpg"][0][0] == "7"


def test_a_box_that_cvat_turned(tmp_path):
    pictures(tmp_path)
    document = coco({"a.jpg": [("cat", [10, 30, 50, 40])]})
    document["annotations"][0]["attributes"] = {"occluded": False, "rotation": 90.0}
    found = contents(read_labels(write(tmp_path / "l.json", document)))
    assert found == {"a.jpg": [("cat", [25, 15, 35, 55])]}


def test_captions_beside_the_boxes_are_passed_by(tmp_path):
    pictures(tmp_path)
    write(tmp_path / "instances.json", coco())
    write(tmp_path / "captions.json", coco() | {"annotations": [{"image_id": 0, "caption": "x"}]})
    assert contents(read_labels(tmp_path)) == SCENE
