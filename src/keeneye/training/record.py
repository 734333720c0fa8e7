"""What a training run leaves behind besides the model: the material of its report."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.detections import Detections
from keeneye.labels.dataset import LabelledPicture


class Round(NamedTuple):
    """One point of the learning curves."""

    seconds: float
    scanner_loss: float
    verifier_loss: float
    held_out_ap50: float


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """Detections here go down to a confidence of 0.05; `threshold` is the model's default."""

    class_names: tuple[str, ...]
    threshold: float
    rounds: list[Round]
    training_pictures: int
    training_objects: list[int]
    """For each class."""
    held_out: list[tuple[Detections, LabelledPicture]]
    """Pictures never trained on. Every score comes from these."""
    trained_on: list[tuple[Detections, LabelledPicture]]
    """Some training pictures: where the model still disagrees, the label is often wrong."""
    filters: NDArray[np.float32]
    """The first layers of both networks, shape (n, height, width, 3)."""
    facts: dict[str, str]
    """Settings and circumstances of the run, by name, ready to show."""
    interrupted: bool
