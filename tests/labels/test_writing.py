import pytest
from label_samples import SCENE, contents, detections, pictures, write
from pycocotools.coco import COCO

from keeneye.errors import OutputError
from keeneye.labels import read_labels
from keeneye.labels.writing import write_coco, write_voc, write_yolo

NAMES = ("cat", "dog")
WRITERS = {
    "coco": lambda out, results: write_coco(out / "labels.json", results, NAMES),
    "voc": write_voc,
    "yolo": lambda out, results: write_yolo(out, results, NAMES),
}


def results(folder, scene):
    pictures(folder, scene)
    for name, boxes in scene.items():
        classes = [NAMES.index(label) for label, _ in boxes]
        yield (
            folder / name,
            100,
            80,
            detections([box for _, box in boxes], [0.9] * len(boxes), classes),
        )


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("out", ["out", "shots"])
def test_what_is_written_reads_back(tmp_path, kind, out):
    WRITERS[kind](tmp_path / out, results(tmp_path / "shots", SCENE))
    assert contents(read_labels(tmp_path / out)) == SCENE


@pytest.mark.parametrize("kind", WRITERS)
def test_pictures_of_one_name_keep_their_own_labels(tmp_path, kind):
    names = "x/a.jpg", "x/a.png", "y/a.jpg"
    scene = {name: [("cat", [index, 0, 50, 50])] for index, name in enumerate(names)}
    WRITERS[kind](tmp_path / "out", results(tmp_path / "shots", scene))
    found = {
        (each.path.parent.name, each.path.suffix): round(float(each.xyxy[0, 0]))
        for each in read_labels(tmp_path / "out").pictures
    }
    assert found == {("x", ".jpg"): 0, ("x", ".png"): 1, ("y", ".jpg"): 2}


@pytest.mark.parametrize("kind", WRITERS)
def test_names_with_unusual_spaces_read_back(tmp_path, kind):
    scene = {"Screenshot 1.00.00\N{NARROW NO-BREAK SPACE}PM.png": SCENE["a.jpg"]}
    WRITERS[kind](tmp_path / "x/y/out", results(tmp_path / "shots", scene))
    assert contents(read_labels(tmp_path / "x/y/out")) == scene


def test_corrected_labels_are_not_replaced(tmp_path):
    corrected = write(tmp_path / "out/b.xml", "corrected")
    with pytest.raises(OutputError, match=r"b\.xml: exists"):
        write_voc(tmp_path / "out", results(tmp_path, SCENE))
    assert list((tmp_path / "out").iterdir()) == [corrected]
    assert corrected.read_text() == "corrected"


def test_pycocotools_loads_boxes_and_keypoints(tmp_path):
    found = detections([[10, 20, 50, 60]], [0.5], [1], [[[11, 22]]])
    write_coco(tmp_path / "l.json", [(tmp_path / "a.jpg", 100, 80, found)], NAMES, ["nose"])
    loaded = COCO(str(tmp_path / "l.json"))
    (annotation,) = loaded.loadAnns(loaded.getAnnIds(catIds=loaded.getCatIds(["dog"])))
    assert (annotation["bbox"], annotation["keypoints"]) == ([10, 20, 40, 40], [11, 22, 2])
