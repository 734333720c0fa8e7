import pytest
from label_samples import SCENE, csv_text, detections, pictures, write

import keeneye
from keeneye.errors import LabelError


class Scripted(keeneye.Detector):
    """Finds a.jpg's dog surely, its cat faintly, and one bird."""

    class_names = ("bird", "Dog", "cat")
    landmark_names = ()

    def __init__(self):
        self.threshold = 0.5

    def __call__(self, image):
        boxes = [[60, 8, 90, 40], [0, 0, 9, 9], [10, 20, 50, 60]]
        found = detections(boxes, [0.9, 0.8, 0.2], [1, 0, 2], names=self.class_names)
        return found[(found.confidence >= self.threshold) & (image.name == "a.jpg")]


def evaluate(folder, scene, detector=None):
    pictures(folder)
    return keeneye.evaluate(write(folder / "l.csv", csv_text(scene)), detector or Scripted())


def test_classes_are_matched_by_name_and_the_whole_curve_is_scored(tmp_path):
    detector = Scripted()
    result = evaluate(tmp_path, SCENE | {"c.jpg": [("fox", [1, 1, 9, 9])]}, detector)
    rows = {row["label"]: (row["ap50"], row["recall"], row["precision"]) for row in result.rows()}
    assert rows == {"Dog": (0.505, 0.5, 1), "cat": (1, 0, None), "all": (0.7525, 0.3333, 1)}
    assert result.unknown_classes == ("fox",)
    assert detector.threshold == 0.5


def test_backgrounds_alone_count_false_alarms(tmp_path):
    total = evaluate(tmp_path, {"a.jpg": []}).rows()[-1]
    assert (total["false_alarms"], total["ap50"]) == (2, None)


def test_no_class_in_common_is_an_error(tmp_path):
    with pytest.raises(LabelError, match=r"labels \(fox\) and the model \(bird, Dog, cat\)"):
        evaluate(tmp_path, {"a.jpg": [("fox", [1, 1, 9, 9])]})
