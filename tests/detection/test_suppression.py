import numpy as np
import pytest

from keeneye.detection import suppression
from keeneye.detection.suppression import suppress


def one_by_one(boxes, scores, overlap, nesting, classes):
    def repeats(a, b):
        sides = np.minimum(boxes[a, 2:], boxes[b, 2:]) - np.maximum(boxes[a, :2], boxes[b, :2])
        shared = sides.clip(0).prod()
        first, second = ((boxes[row, 2:] - boxes[row, :2]).prod() for row in (a, b))
        iou = shared / (first + second - shared)
        if classes[a] != classes[b]:
            return iou > 0.7
        return iou > overlap or (nesting < 1 and shared > nesting * min(first, second))

    kept = []
    for row in np.argsort(-scores, kind="stable"):
        if not any(repeats(row, other) for other in kept):
            kept.append(row)
    return kept


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_the_plain_algorithm(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(suppression, "_BLOCK", rng.choice([7, 64]))
    count = rng.integers(0, 60)
    corner = rng.uniform(0, 80, (count, 2))
    boxes = np.hstack([corner, corner + rng.uniform(5, 50, (count, 2))]).astype(np.float32)
    scores, classes = rng.random(count).astype(np.float32).round(1), rng.integers(0, 2, count)
    arguments = boxes, scores, rng.uniform(0.1, 0.6), rng.choice([0.6, 1]), classes
    assert suppress(*arguments).tolist() == one_by_one(*arguments)


def test_a_suppressed_box_suppresses_nothing():
    chain = np.array([[0, 0, 10, 10], [4, 0, 14, 10], [8, 0, 18, 10]], np.float32)
    assert suppress(chain, np.array([3, 2, 1], np.float32), 0.3).tolist() == [0, 2]
