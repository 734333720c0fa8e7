"""The detections and labels that are most worth a look, worst first."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from keeneye.detection.boxes import Floats, areas, iou
from keeneye.detection.scoring import FALSE_ALARM, Pair, match
from keeneye.labels.dataset import LabelledPicture

_SURE = 0.7  # the confidence from which the model's word is set against a label's
_TOUCHING = 0.2  # the IoU from which two boxes are about one object


class Case(NamedTuple):
    severity: tuple[float, ...]
    caption: str
    picture: LabelledPicture
    labelled: Floats | None
    detected: Floats | None


def _worst_first(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: case.severity, reverse=True)


def misses(pairs: Iterable[Pair], threshold: float) -> list[Case]:
    """Objects not found at the threshold: those never seen come first, and large before small."""
    return _worst_first(case for pair in pairs for case in _misses(pair, threshold))


def _misses(pair: Pair, threshold: float) -> Iterator[Case]:
    found, picture = pair
    matching = match(found, picture)
    hits = matching.object_index >= 0
    seen = np.zeros(len(picture.xyxy))
    seen[matching.object_index[hits]] = found.confidence[hits]
    sizes = areas(picture.xyxy)
    for row in np.flatnonzero(~picture.ignored & (~matching.found | (seen < threshold))):
        verdict = f"only {seen[row]:.2f}" if seen[row] else "not found"
        caption = f"{found.class_names[picture.class_id[row]]}: {verdict}"
        yield Case((-seen[row], sizes[row]), caption, picture, picture.xyxy[row], None)


def false_alarms(pairs: Iterable[Pair], threshold: float) -> list[Case]:
    return _worst_first(case for pair in pairs for case, _ in _false_alarms(pair, threshold))


def _false_alarms(pair: Pair, threshold: float) -> Iterator[tuple[Case, str | None]]:
    """Each with what would be wrong with the labels if the model were right."""
    found, picture = pair
    matching = match(found, picture)
    for row in np.flatnonzero((matching.outcome == FALSE_ALARM) & (found.confidence >= threshold)):
        overlap = iou(found.xyxy[row : row + 1], picture.xyxy)[0] * ~picture.ignored
        caption = f"{found.class_names[found.class_id[row]]} {found.confidence[row]:.2f}"
        labelled, doubt = None, "Label missing?"
        if overlap.max(initial=0) >= _TOUCHING:
            nearest = overlap.argmax()
            labelled, doubt = picture.xyxy[nearest], "Box misplaced?"
            if picture.class_id[nearest] != found.class_id[row]:
                caption += f", labelled {found.class_names[picture.class_id[nearest]]}"
                doubt = "Wrong class?"
        explained = labelled is not None and matching.found[nearest]
        case = Case((found.confidence[row],), caption, picture, labelled, found.xyxy[row])
        yield case, None if explained else doubt


def doubtful_labels(pairs: Iterable[Pair], threshold: float) -> list[Case]:
    """Where the model firmly disagrees with labels that it was trained on."""
    cases = []
    for found, picture in pairs:
        for case, doubt in _false_alarms((found, picture), max(threshold, _SURE)):
            if doubt:
                cases.append(case._replace(caption=f"{doubt} {case.caption}"))
        unseen = iou(found.xyxy, picture.xyxy).max(axis=0, initial=0) < _TOUCHING
        for row in np.flatnonzero(unseen & ~picture.ignored):
            caption = f"Nothing there? Labelled {found.class_names[picture.class_id[row]]}"
            cases.append(Case((_SURE,), caption, picture, picture.xyxy[row], None))
    return _worst_first(cases)
