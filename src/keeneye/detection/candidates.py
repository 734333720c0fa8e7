"""From a picture to a finder's candidates, and from those to the detections worth reporting."""

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats
from keeneye.detection.detections import Detections
from keeneye.detection.finder import Candidates, Finder, Pixels, Traits
from keeneye.detection.suppression import suppress
from keeneye.errors import MediaError
from keeneye.media.pictures import Picture


def search(
    finder: Finder, picture: Picture, min_size: float, quarter_turns: bool = False
) -> Candidates:
    """Candidates in pixels of the upright picture, which is decoded no larger than needed."""
    rgb = picture.rgb(finder.reduction(min_size))
    height, width = rgb.shape[:2]
    min_size *= width / picture.width
    try:
        found = finder.find(rgb, min_size)
    except MediaError as error:
        raise MediaError(f"{picture.name}: {error}") from error
    if quarter_turns:
        others = [
            _turn_back(finder.find(_turn(rgb, turns), min_size), turns, width, height)
            for turns in (1, 2, 3)
        ]
        found = Candidates.join([found, *others])
    if (width, height) == (picture.width, picture.height):
        return found
    return found.moved((picture.width / width, picture.height / height))


def select(
    found: Candidates,
    settings: Traits,
    frame: tuple[int, int],
    threshold: float,
    cutoff: float = 0.0,
) -> tuple[NDArray[np.intp], Detections]:
    """The candidates worth reporting, best first: their rows, and the detections they make."""
    every = as_detections(found, settings, frame)
    sides = every.xyxy[:, 2:] - every.xyxy[:, :2]
    wanted = (every.confidence >= threshold) & (sides.min(axis=1) >= 2)
    if cutoff:
        wanted &= (found.xyxy[:, 2:] - found.xyxy[:, :2]).max(axis=1) >= cutoff
    rows = wanted.nonzero()[0]
    classes = every.class_id[rows] if len(settings.class_names) > 1 else None
    rows = rows[
        suppress(
            every.xyxy[rows], every.confidence[rows], settings.overlap, settings.nesting, classes
        )
    ]
    return rows, every[rows]


def as_detections(found: Candidates, settings: Traits, frame: tuple[int, int]) -> Detections:
    limits = np.array(frame * 2, np.float32)
    return Detections(
        np.minimum(np.maximum(found.xyxy, 0), limits),
        found.confidence(settings.calibration),
        found.class_id,
        np.minimum(np.maximum(found.landmarks, 0), limits[:2]),
        settings.class_names,
    )


def _turn(rgb: Pixels, turns: int) -> Pixels:
    """The picture turned anticlockwise. Moving whole pixels is far faster than moving bytes."""
    turned = np.ascontiguousarray(np.rot90(rgb.view("V3"), turns))
    return turned.view(np.uint8)


def _turn_back(found: Candidates, turns: int, width: int, height: int) -> Candidates:
    def points(turned: Floats) -> Floats:
        x, y = turned[..., 0], turned[..., 1]
        upright = {1: (width - y, x), 2: (width - x, height - y), 3: (y, height - x)}[turns]
        return np.stack(upright, axis=-1)

    def boxes(turned: Floats) -> Floats:
        return np.sort(points(turned.reshape(-1, 2, 2)), axis=1).reshape(-1, 4)

    return found._replace(
        proposals=boxes(found.proposals), xyxy=boxes(found.xyxy), landmarks=points(found.landmarks)
    )
