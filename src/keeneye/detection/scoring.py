"""Scores of detections against labels, by the rules of the COCO benchmark.

Detections and labels must number their classes alike; `Dataset.with_classes` sees to that.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats, areas, intersections
from keeneye.detection.detections import Detections
from keeneye.labels.dataset import LabelledPicture

HIT, FALSE_ALARM, IGNORED = 1, 0, -1
COCO_IOUS = tuple(round(0.5 + 0.05 * step, 2) for step in range(10))

Pair = tuple[Detections, LabelledPicture]


@dataclass(frozen=True, eq=False)
class Matching:
    """How one picture's detections and objects pair up, each in the order given."""

    outcome: NDArray[np.int8]
    """For each detection: HIT, FALSE_ALARM or IGNORED."""
    object_index: NDArray[np.int64]
    """For each detection: the row of the object that it hit, or -1."""
    found: NDArray[np.bool_]
    """For each labelled box: whether it was hit. An ignored region never is."""


def match(detections: Detections, picture: LabelledPicture, min_iou: float = 0.5) -> Matching:
    """Let each detection, best first, claim the free object of its class that it overlaps most.

    One that claims none is ignored if `min_iou` of its area lies in an ignored region of its class.
    """
    return _match_at(detections, picture, [min_iou])[0]


def _match_at(
    detections: Detections, picture: LabelledPicture, min_ious: Sequence[float]
) -> list[Matching]:
    shared = intersections(detections.xyxy, picture.xyxy)
    shared *= detections.class_id[:, None] == picture.class_id
    own = areas(detections.xyxy)[:, None]
    whole = np.where(picture.ignored, own, own + areas(picture.xyxy) - shared)
    overlap = shared / np.maximum(whole, 1e-9)
    covered = overlap[:, picture.ignored].max(axis=1, initial=0)
    overlap[:, picture.ignored] = 0

    rows, columns = np.nonzero(overlap >= min(min_ious))
    values = overlap[rows, columns]
    order = np.lexsort((-columns, -values, rows, -detections.confidence[rows]))
    rows, columns, values = rows[order], columns[order], values[order]

    matchings = []
    for min_iou in min_ious:
        claimed, found = [-1] * len(detections), [False] * len(picture.xyxy)
        close = values >= min_iou
        for row, column in zip(rows[close].tolist(), columns[close].tolist(), strict=True):
            if claimed[row] < 0 and not found[column]:
                claimed[row], found[column] = column, True
        object_index = np.array(claimed, np.int64)
        outcome = np.where(covered >= min_iou, IGNORED, FALSE_ALARM).astype(np.int8)
        outcome[object_index >= 0] = HIT
        matchings.append(Matching(outcome, object_index, np.array(found, np.bool_)))
    return matchings


@dataclass(frozen=True, eq=False)
class Curve:
    """Hits and false alarms as the threshold falls: one point a detection, best first."""

    confidence: Floats
    hit: NDArray[np.bool_]
    objects: int
    pictures: int

    @classmethod
    def from_outcomes(
        cls, confidence: Floats, outcome: NDArray[np.int8], objects: int, pictures: int
    ) -> Self:
        order = np.argsort(-confidence, kind="stable")
        order = order[outcome[order] != IGNORED]
        return cls(confidence[order], outcome[order] == HIT, objects, pictures)

    @property
    def recall(self) -> NDArray[np.float64]:
        return np.cumsum(self.hit) / max(self.objects, 1)

    @property
    def precision(self) -> NDArray[np.float64]:
        return np.cumsum(self.hit) / np.arange(1.0, len(self.hit) + 1)

    @property
    def false_alarms(self) -> NDArray[np.float64]:
        """Per picture."""
        return np.cumsum(~self.hit) / max(self.pictures, 1)

    @property
    def average_precision(self) -> float:
        """The mean, over 101 recalls, of the best precision there or beyond; NaN if no objects."""
        if not self.objects:
            return float("nan")
        envelope = np.maximum.accumulate(np.append(self.precision, 0)[::-1])[::-1]
        return float(envelope[np.searchsorted(self.recall, np.linspace(0, 1, 101))].mean())

    def recall_at(self, false_alarms: float) -> float:
        """The best recall that a threshold gives within so many false alarms per picture."""
        if not self.objects:
            return float("nan")
        reachable = np.diff(self.confidence, append=-np.inf) < 0  # no threshold parts a tie
        allowed = reachable & (self.false_alarms <= false_alarms)
        return float(self.recall[allowed].max(initial=0))

    def counts_at(self, threshold: float) -> tuple[int, int]:
        """The hits and the false alarms whose confidence is at least `threshold`."""
        kept = self.hit[self.confidence >= threshold]
        return int(kept.sum()), int((~kept).sum())

    def precision_above(self, threshold: float) -> float:
        hits, false_alarms = self.counts_at(threshold)
        return hits / (hits + false_alarms) if hits + false_alarms else float("nan")

    def recall_above(self, threshold: float) -> float:
        return self.counts_at(threshold)[0] / self.objects if self.objects else float("nan")


@dataclass(frozen=True, eq=False)
class Scores:
    """The score of one class, or of all together. NaN stands for nothing to measure."""

    curve: Curve
    """At IoU 0.5."""
    ap50: float
    """For all classes together, the mean over those that have objects; so is `ap`."""
    ap: float
    """Average precision, averaged over IoU 0.5, 0.55, ... 0.95."""
    landmark_error: float
    """The mean of `landmark_errors` over all hits that have one."""


@dataclass(frozen=True, eq=False)
class Evaluation(Scores):
    """The scores of all classes together, and of each by name."""

    classes: dict[str, Scores]


def landmark_errors(detections: Detections, picture: LabelledPicture, matching: Matching) -> Floats:
    """For each detection, its landmarks' mean distance from the labelled ones, or NaN.

    The unit is the object's size, the square root of its box's area: unlike the distance between
    the eyes, it exists for every object and does not vanish in profile.
    """
    errors = np.full(len(detections), np.nan, np.float32)
    if detections.landmarks.shape[1] == picture.keypoints.shape[1] > 0:
        hits = matching.outcome == HIT
        objects = matching.object_index[hits]
        distance = np.linalg.norm(detections.landmarks[hits] - picture.keypoints[objects], axis=2)
        scale = np.isfinite(distance).sum(axis=1) * np.sqrt(areas(picture.xyxy[objects]))
        errors[hits] = np.nansum(distance, axis=1) / np.where(scale > 0, scale, np.nan)
    return errors


def score(pairs: Iterable[Pair], class_names: Sequence[str]) -> Evaluation:
    """Score every detection of every picture; there is no cap on their number."""
    confidences, class_ids = [np.empty(0, np.float32)], [np.empty(0, np.int64)]
    outcomes, errors = [np.empty((len(COCO_IOUS), 0), np.int8)], [np.empty(0, np.float32)]
    objects, pictures = np.zeros(len(class_names), np.int64), 0
    for detections, picture in pairs:
        matchings = _match_at(detections, picture, COCO_IOUS)
        confidences.append(detections.confidence)
        class_ids.append(detections.class_id)
        outcomes.append(np.stack([matching.outcome for matching in matchings]))
        errors.append(landmark_errors(detections, picture, matchings[0]))
        objects += np.bincount(picture.class_id[~picture.ignored], minlength=len(objects))
        pictures += 1
    confidence, class_id = np.concatenate(confidences), np.concatenate(class_ids)
    outcome, error = np.hstack(outcomes), np.concatenate(errors)

    classes = {}
    for index, name in enumerate(class_names):
        own = class_id == index
        curves = [
            Curve.from_outcomes(confidence[own], row, int(objects[index]), pictures)
            for row in outcome[:, own]
        ]
        precisions = [curve.average_precision for curve in curves]
        classes[name] = Scores(curves[0], precisions[0], _mean(precisions), _mean(error[own]))
    return Evaluation(
        Curve.from_outcomes(confidence, outcome[0], int(objects.sum()), pictures),
        _mean([scores.ap50 for scores in classes.values()]),
        _mean([scores.ap for scores in classes.values()]),
        _mean(error),
        classes,
    )


def _mean(values: Sequence[float] | Floats) -> float:
    known = np.asarray(values)[np.isfinite(values)]
    return float(known.mean()) if len(known) else float("nan")
