import numpy as np
import pytest

from keeneye import Detections
from keeneye.errors import LabelError

RECORDS = [
    {"box": [1, 2, 30, 40], "confidence": 0.9, "label": "a", "landmarks": [[5, 6]], "track": 3},
    {"box": [0, 0, 5, 5.5], "confidence": 0.25, "label": "b", "landmarks": [], "track": -1},
]


def test_json_round_trip():
    found = Detections.from_json(Detections.from_records(RECORDS).to_json())
    assert found.to_records() == RECORDS
    assert np.isnan(found.landmarks[1]).all()
    assert len(Detections.from_json("[]")) == 0


def test_indexes_like_an_array():
    found = Detections.from_records(RECORDS)
    assert found[-1].to_records() == found[found.confidence < 0.5].to_records() == RECORDS[1:]
    assert found[[1, 0]].labels == ["b", "a"]
    assert [len(one) for one in found] == [1, 1]
    assert len(found[[]]) == len(found[2:]) == 0


@pytest.mark.parametrize(
    "text", ["{", "[1]", "7", '[{"box": [1, 2, 3]}]', '[{"box": [9, 9, 1, 1]}]', "[" * 100_000]
)
def test_bad_json_is_explained(text):
    with pytest.raises(LabelError, match=r"JSON|box"):
        Detections.from_json(text)
