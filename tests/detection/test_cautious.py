import numpy as np
import pytest

from keeneye.detection.finder import Candidate
from keeneye.detection.query import Query

UPRIGHT = np.array([[0.3, 0.3], [0.7, 0.3], [0.5, 0.5], [0.3, 0.8], [0.7, 0.8]])


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ([("up", 0.95, 0, 20), ("up", 0.3, 30, 20), ("down", 0.7, 60, 20)], [0.95, 0.3]),
        ([("down", 0.95, 0, 20), ("down", 0.3, 30, 20), ("up", 0.29, 60, 20)], [0.95, 0.3, 0.29]),
        ([("down", 0.75, 0, 20)], [0.75]),
        ([("up", 0.05, 0, 20)], []),
        # A dropped false alarm does not take the face under it along.
        ([("up", 0.95, 0, 20), ("down", 0.7, 30, 20), ("up", 0.3, 30, 20)], [0.95, 0.3]),
        # A box gives way to a better one around it, but not to one inside it.
        ([("up", 0.95, 0, 80), ("up", 0.6, 30, 20)], [0.95]),
        ([("up", 0.95, 30, 20), ("up", 0.6, 0, 80)], [0.95, 0.6]),
    ],
)
def test_which_doubtful_faces_count(given, kept, monkeypatch):
    candidates = [
        Candidate(
            (at, at, at + size, at + size),
            99,
            landmarks=at + size * (UPRIGHT if way == "up" else 1 - UPRIGHT),
            class_chance=chance,
        )
        for way, chance, at, size in given
    ]
    monkeypatch.setattr("keeneye.detection.detector.search", lambda *_: candidates)
    detector = Query(quarter_turns=True, cautious=True).detector()
    assert detector(np.zeros((100, 100), np.uint8)).confidence == pytest.approx(kept)


def test_with_a_given_threshold_a_small_face_does_not_oust_the_one_around_it(monkeypatch):
    candidates = [
        Candidate((at, at, at + size, at + size), 99, 0, at + size * UPRIGHT, class_chance=chance)
        for chance, at, size in [(0.95, 30, 20), (0.25, 0, 80), (0.15, 90, 5)]
    ]
    monkeypatch.setattr("keeneye.detection.detector.search", lambda *_: candidates)
    found = Query(threshold=0.2, cautious=True).detector()(np.zeros((100, 100), np.uint8))
    assert found.confidence == pytest.approx([0.95, 0.25])
