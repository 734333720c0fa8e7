import numpy as np
import pytest

from keeneye.detection import suppression
from keeneye.detection.suppression import suppress


def one_by_one(boxes, overlap, nesting, classes, sure):
    def repeats(a, b):
        sides = np.minimum(boxes[a, 2:], boxes[b, 2:]) - np.maximum(boxes[a, :2], boxes[b, :2])
        shared = sides.clip(0).prod()
        first, second = ((boxes[row, 2:] - boxes[row, :2]).prod() for row in (a, b))
        iou = shared / (first + second - shared)
        if classes[a] != classes[b]:
            return iou > 0.7
        return iou > overlap or (nesting < 1 and b < sure and shared > nesting * min(first, second))

    kept = []
    for row in range(len(boxes)):
        if not any(repeats(row, other) for other in kept):
            kept.append(row)
    return kept


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_the_plain_algorithm(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(suppression, "_BOXES_A_SQUARE", rng.choice([1, 64]))
    count = rng.integers(0, 60)
    corner = rng.uniform(-40, 40, (count, 2))
    boxes = np.hstack([corner, corner + rng.uniform(5, 50, (count, 2))]).astype(np.float32)
    limits = rng.uniform(0.1, 0.6), rng.choice([0.6, 1]), rng.integers(0, 2, count).tolist()
    sure = rng.choice([5, np.inf])
    assert suppress(boxes.tolist(), *limits, sure) == one_by_one(boxes, *limits, sure)


def test_a_suppressed_box_suppresses_nothing():
    assert suppress([[0, 0, 10, 10], [4, 0, 14, 10], [8, 0, 18, 10]], 0.3) == [0, 2]
