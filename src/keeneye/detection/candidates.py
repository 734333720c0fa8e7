"""From a picture to a finder's candidates, and from those to the detections worth reporting."""

from collections.abc import Callable
from operator import itemgetter

import numpy as np

from keeneye.detection.detections import Detections
from keeneye.detection.finder import Candidate, Finder, Pixels, Point, Traits, scaled
from keeneye.detection.suppression import suppress
from keeneye.errors import MediaError
from keeneye.media.pictures import Picture


def search(
    finder: Finder, picture: Picture, min_size: float, quarter_turns: bool = False
) -> list[Candidate]:
    """Candidates in pixels of the upright picture, which is decoded no larger than needed."""
    rgb = picture.rgb(finder.reduction(min_size))
    height, width = rgb.shape[:2]
    min_size *= width / picture.width
    try:
        found = finder.find(rgb, min_size)
    except MediaError as error:
        raise MediaError(f"{picture.name}: {error}") from error
    if quarter_turns:
        ways_back: list[Callable[[float, float], Point]] = [
            lambda x, y: (width - y, x),
            lambda x, y: (width - x, height - y),
            lambda x, y: (y, height - x),
        ]
        for turns, back in enumerate(ways_back, start=1):
            found += [each.moved(back) for each in finder.find(_turn(rgb, turns), min_size)]
    return scaled(found, picture.width / width, picture.height / height)


def select(
    found: list[Candidate],
    settings: Traits,
    frame: tuple[int, int],
    threshold: float,
    cutoff: float = 0.0,
) -> list[Candidate]:
    """The candidates worth reporting, best first. `cutoff` is the least longer side."""
    wanted = []
    for each in found:
        left, top, right, bottom = each.box
        confidence = each.confidence(settings.calibration)
        if confidence >= threshold and max(right - left, bottom - top) >= cutoff:
            box = max(left, 0), max(top, 0), min(right, frame[0]), min(bottom, frame[1])
            if min(box[2] - box[0], box[3] - box[1]) >= 2:
                wanted.append((confidence, box, each))
    wanted.sort(key=itemgetter(0), reverse=True)
    boxes, classes = [row[1] for row in wanted], [row[2].class_id for row in wanted]
    return [wanted[row][2] for row in suppress(boxes, settings.overlap, settings.nesting, classes)]


def as_detections(found: list[Candidate], settings: Traits, frame: tuple[int, int]) -> Detections:
    """The candidates as they are, clipped to the frame."""
    count, marks = len(found), len(settings.landmark_names)
    values = [value for each in found for value in each.box]
    values += [value for each in found for point in each.landmarks for value in point]
    points = np.array(values, np.float32)
    # NumPy's clipping costs more than finding that there is nothing to clip.
    if found and (min(values) < 0 or max(values[::2]) > frame[0] or max(values[1::2]) > frame[1]):
        points = np.minimum(np.maximum(points, 0), np.array(frame * (len(values) // 2), np.float32))
    return Detections(
        points[: 4 * count].reshape(count, 4),
        np.array([each.confidence(settings.calibration) for each in found], np.float32),
        np.array([each.class_id for each in found], np.int64),
        points[4 * count :].reshape(count, marks, 2),
        settings.class_names,
    )


def _turn(rgb: Pixels, turns: int) -> Pixels:
    """The picture turned anticlockwise. Moving whole pixels is far faster than moving bytes."""
    turned = np.ascontiguousarray(np.rot90(rgb.view("V3"), turns))
    return turned.view(np.uint8)
