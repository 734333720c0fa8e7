"""Detection for redaction, where a miss costs more than a false alarm."""

from dataclasses import replace

import numpy as np

from keeneye.detection.boxes import Floats, areas, intersections
from keeneye.detection.detections import Detections
from keeneye.detection.detector import Detector
from keeneye.detection.finders import Model, open_finder
from keeneye.detection.suppression import suppress
from keeneye.media.pictures import Picture, PictureSource, open_picture

# A false alarm costs what it hides. So the threshold, as a share of the model's own, runs from the
# first figure for a speck to the second for a box of `_LARGE` times the picture's side.
_CAUTION, _LARGE = (0.04, 0.5), 0.16
_SURE = 0.8
_INSIDE = 0.9
_UPWARDS = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)], np.float32)


class CautiousDetector(Detector):
    """Reports doubtful objects too, but doubtful faces only if they are a likely way up.

    Searching four ways up would otherwise bring four times the false alarms. A given `threshold`
    holds for every size and way up.
    """

    def __init__(
        self,
        model: Model,
        threshold: float | None,
        min_size: float | str | None,
        threads: int,
        quarter_turns: bool,
    ) -> None:
        eager = open_finder(model, threads).eager()
        self._usual = usual = eager.settings
        self._graded = threshold is None
        lowest = _CAUTION[0] * usual.threshold if threshold is None else threshold
        super().__init__(eager, lowest, min_size, threads, quarter_turns)
        # Suppression has to wait: a false alarm that is dropped later must not have ousted a face.
        self._selection = replace(usual, overlap=1.0, nesting=1.0)

    def __call__(self, image: PictureSource | Picture) -> Detections:
        picture, usual = open_picture(image), self._usual
        found = super().__call__(picture)
        if self._graded:
            size = np.sqrt(areas(found.xyxy) / (picture.width * picture.height))
            bars = usual.threshold * np.interp(size, (0, _LARGE), _CAUTION)
            found = found[found.confidence >= bars]
            if self.quarter_turns and self.class_names == ("face",):
                found = self._likely_way_up(found)
        kept = suppress(found.xyxy.tolist(), usual.overlap, 1, found.class_id.tolist())
        found = found[np.array(kept, np.intp)]
        # A box gives way only to a better one around it, never to a small one inside it.
        inside = intersections(found.xyxy, found.xyxy) > _INSIDE * areas(found.xyxy)
        return found[np.flatnonzero(~np.triu(inside, 1).any(axis=0))]

    def _likely_way_up(self, found: Detections) -> Detections:
        turns = (crown_directions(found) @ _UPWARDS.T).argmax(axis=1)
        bar = max(self._usual.threshold, _SURE if (found.confidence >= _SURE).any() else 0)
        return found[np.isin(turns, [0, *turns[found.confidence >= bar]])]


def crown_directions(found: Detections) -> Floats:
    """The unit vector from mouth to eyes; zero for an object without a face's five landmarks."""
    if found.landmarks.shape[1] != 5:
        return np.zeros((len(found), 2), np.float32)
    up = np.nan_to_num(found.landmarks[:, :2].mean(axis=1) - found.landmarks[:, 3:].mean(axis=1))
    directions: Floats = up / np.maximum(np.linalg.norm(up, axis=1, keepdims=True), 1e-3)
    return directions
