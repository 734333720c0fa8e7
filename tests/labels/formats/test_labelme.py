from label_samples import contents, pictures, write

from keeneye.labels import read_labels


def test_each_kind_of_shape(tmp_path):
    pictures(tmp_path, ["a.jpg"])
    shapes = [
        ("cat", "rectangle", [[50, 60], [10, 20]], 1),
        ("nose", "point", [[30, 30]], 1),
        ("dog", "polygon", [[60, 8], [70, 9], [65, 20]], 2),
        ("dog", "polygon", [[80, 30], [90, 35], [85, 40]], 2),
        ("ball", "circle", [[20, 20], [23, 24]], None),
        ("edge", "line", [[0, 0], [9, 9]], None),
    ]
    keys = "label", "shape_type", "points", "group_id"
    document = {"shapes": [dict(zip(keys, shape, strict=True)) for shape in shapes]}
    write(tmp_path / "a.json", document | {"imagePath": "..\\old\\a.jpg", "imageData": None})
    dataset = read_labels(tmp_path)
    assert contents(dataset)["a.jpg"] == [
        ("cat", [10, 20, 50, 60]),
        ("dog", [60, 8, 90, 40]),
        ("ball", [15, 15, 25, 25]),
    ]
    assert dataset.pictures[0].keypoints[0].tolist() == [[30, 30]]
    assert [problem.message for problem in dataset.problems] == ["a line has no area; dropped"]
