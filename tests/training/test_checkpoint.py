from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from keeneye.detection.model_file import ModelFile
from keeneye.labels.dataset import Dataset, LabelledPicture
from keeneye.training import checkpoint
from keeneye.training.run import Run
from keeneye.training.schedule import Schedule

PICTURE = LabelledPicture(
    path=Path("a.png"),
    width=100,
    height=80,
    xyxy=np.float32([[10, 10, 50, 60]]),
    class_id=np.int64([0]),
    ignored=np.array([False]),
    keypoints=np.empty((1, 0, 2), np.float32),
)
SAVED = Path(__file__).parents[1] / "saved/detector-1.onnx"


@pytest.mark.parametrize(
    ("start", "first_release"),
    [(None, 4094632455), ("face", 2913382118), ("face-fast", 2314837428), (SAVED, 3706043031)],
)
def test_a_run_has_the_fingerprint_that_saved_checkpoints_hold(start, first_release):
    labels = Dataset((PICTURE,), ("thing",))
    initial = start and ModelFile.open(start)
    run = Run(labels, labels, Schedule(180.0, None, 0), 0, 1 << 20, initial, None)
    assert checkpoint._fingerprint(run) == first_release


@pytest.mark.parametrize(("start", "saved"), [("face", 91631442), ("face-fast", 2710027552)])
def test_so_has_more_training_of_a_face_model(start, saved):
    picture = replace(PICTURE, width=300, height=300, xyxy=np.float32([[10, 10, 110, 135]]))
    labels = Dataset((picture,), ("face",))
    run = Run(labels, labels, Schedule(180.0, None, 0), 0, 1 << 20, ModelFile.open(start), None)
    assert checkpoint._fingerprint(run) == saved
