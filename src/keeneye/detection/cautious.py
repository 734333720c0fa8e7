"""Detection for redaction, where a miss costs more than a false alarm."""

import numpy as np

from keeneye.detection.boxes import Floats
from keeneye.detection.detections import Detections
from keeneye.detection.detector import Detector
from keeneye.detection.model_file import ModelFile
from keeneye.media.pictures import Picture, PictureSource

_CAUTION = 0.4  # the share of the model's own threshold
_SURE = 0.8
_UPWARDS = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)], np.float32)


class CautiousDetector(Detector):
    """Reports doubtful objects too, but doubtful faces only if they are a likely way up.

    Searching four ways up would otherwise bring four times the false alarms.
    """

    def __init__(
        self, model: ModelFile, min_size: float | str | None, threads: int, quarter_turns: bool
    ) -> None:
        super().__init__(model, None, min_size, threads, quarter_turns)
        self._usual_threshold = self.threshold
        self.threshold *= _CAUTION

    def __call__(self, image: PictureSource | Picture) -> Detections:
        found = super().__call__(image)
        if not self.quarter_turns or self.class_names != ("face",):
            return found
        turns = (crown_directions(found) @ _UPWARDS.T).argmax(axis=1)
        bar = max(self._usual_threshold, _SURE if (found.confidence >= _SURE).any() else 0)
        likely = [0, *turns[found.confidence >= bar]]
        return found[np.isin(turns, likely)]


def crown_directions(found: Detections) -> Floats:
    """The unit vector from mouth to eyes; zero for an object without a face's five landmarks."""
    if found.landmarks.shape[1] != 5:
        return np.zeros((len(found), 2), np.float32)
    up = np.nan_to_num(found.landmarks[:, :2].mean(axis=1) - found.landmarks[:, 3:].mean(axis=1))
    directions: Floats = up / np.maximum(np.linalg.norm(up, axis=1, keepdims=True), 1e-3)
    return directions
