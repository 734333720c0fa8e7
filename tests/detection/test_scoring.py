import numpy as np
import pytest
from label_samples import detections, labelled
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from keeneye.detection.scoring import FALSE_ALARM, HIT, IGNORED, match, score

NAMES = ("cat", "dog")


def test_matching_by_worked_example():
    picture = labelled([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 90, 50]], ignored=[0, 0, 1])
    boxes = [[0, 0, 10, 10], [1, 0, 10, 10], [20, 0, 30, 10], [50, 5, 60, 15]]
    matching = match(detections(boxes, [0.6, 0.9, 0.8, 0.7], [0, 0, 1, 0]), picture)
    assert matching.outcome.tolist() == [FALSE_ALARM, HIT, FALSE_ALARM, IGNORED]
    assert matching.object_index.tolist() == [-1, 0, -1, -1]
    assert matching.found.tolist() == [True, False, False]


def test_a_threshold_cannot_part_a_tie():
    boxes = [[0, 0, 9, 9], [20, 0, 29, 9], [40, 0, 49, 9]]
    curve = score([(detections(boxes, [0.9, 0.5, 0.5]), labelled(boxes[:2]))], NAMES).curve
    assert (curve.recall_at(0), curve.recall_at(1)) == (0.5, 1)
    assert curve.counts_at(0.5) == (2, 1)


def test_landmark_error_is_a_share_of_the_objects_size():
    box = [[0, 0, 40, 10]]
    picture = labelled(box, keypoints=[[[5, 5], [np.nan, np.nan]]])
    found = detections(box, [1], landmarks=[[[8, 9], [0, 0]]])
    assert score([(found, picture)], NAMES).landmark_error == pytest.approx(5 / 20)


def test_a_crowd_is_scored_whole_and_an_absent_class_not_at_all():
    boxes = [[10 * index, 0, 10 * index + 9, 9] for index in range(300)]
    scores = score([(detections(boxes, [0.9] * 300), labelled(boxes))], NAMES)
    assert (scores.ap50, scores.ap) == (1, 1)
    assert np.isnan(scores.classes["dog"].ap50)
    assert np.isnan(score([], NAMES).ap50)


def random_pair(generator):
    count = generator.integers(0, 9)
    near = generator.uniform(0, 60, (count, 2))
    boxes = np.hstack([near, near + generator.uniform(15, 50, (count, 2))])
    picture = labelled(boxes, generator.integers(0, 2, count), generator.random(count) < 0.15)
    rows = generator.integers(0, max(count, 1), 2 * count)
    guesses = boxes[rows] + generator.uniform(-1, 1, (len(rows), 4)) * generator.uniform(1, 7)
    class_id = picture.class_id[rows] ^ (generator.random(len(rows)) < 0.2)
    return detections(guesses, generator.random(len(rows)), class_id), picture


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_pycocotools(seed):
    generator = np.random.default_rng(seed)
    pairs = [random_pair(generator) for _ in range(40)]

    def records(side, key, values):
        return [
            {
                "image_id": image,
                "category_id": int(label),
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                key: value,
            }
            for image, pair in enumerate(pairs)
            for (x1, y1, x2, y2), label, value in zip(
                pair[side].xyxy.tolist(),
                pair[side].class_id,
                values(pair[side]).tolist(),
                strict=True,
            )
        ]

    truth = COCO()
    objects = records(1, "iscrowd", lambda picture: picture.ignored)
    truth.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(pairs))],
        "categories": [{"id": 0}, {"id": 1}],
        "annotations": [row | {"id": i, "area": 1} for i, row in enumerate(objects, 1)],
    }
    truth.createIndex()
    reference = COCOeval(truth, truth.loadRes(records(0, "score", lambda f: f.confidence)), "bbox")
    reference.evaluate()
    reference.accumulate()
    precision = reference.eval["precision"][..., 0, -1]

    scores = score(pairs, NAMES)
    assert 0.1 < scores.ap < scores.ap50 < 0.95
    assert (scores.ap, scores.ap50) == pytest.approx((precision.mean(), precision[0].mean()))
    assert scores.classes["dog"].ap == pytest.approx(precision[..., 1].mean())
