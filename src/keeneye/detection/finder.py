"""What a `Detector` asks of a way of finding things, and what it gets back."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats, iou
from keeneye.errors import ModelError

Pixels = NDArray[np.uint8]
Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""

_SAME_OBJECT, _NOTHING = 0.3, -20.0  # an IoU; a logit


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What a finder looks for, and how its candidates become detections."""

    class_names: tuple[str, ...]
    landmark_names: tuple[str, ...]
    min_size: float
    """The longer side, in pixels, of the smallest object looked for by default."""
    min_share: float = 0.0
    """So is this share of the picture's shorter side, where that is more."""
    overlap: float
    """Boxes of one class with a larger IoU are the same object."""
    nesting: float
    """So are boxes of one class that share more than this part of the smaller one."""
    calibration: tuple[float, float, float] = (1.0, 0.9, 0.0)
    """Weights of the first look's logit, the second look's and 1 in the confidence's logit."""
    threshold: float = 0.5


class Candidate(NamedTuple):
    """A scored box, before any threshold or suppression.

    A picture has few, so plain numbers are several times as fast as arrays of them.
    """

    box: Box
    first_logit: float
    second_logit: float = 0.0
    landmarks: Sequence[Point] = ()
    proposal: Box | None = None
    """The box as first seen, if a second look has moved it."""
    class_id: int = 0
    class_chance: float = 1.0

    def moved(self, move: Callable[[float, float], Point]) -> "Candidate":
        """The same with each point moved, by scaling, shifting or quarter turns."""

        def move_box(box: Box) -> Box:
            (x1, y1), (x2, y2) = move(*box[:2]), move(*box[2:])
            return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)

        return self._replace(
            box=move_box(self.box),
            landmarks=[move(x, y) for x, y in self.landmarks],
            proposal=self.proposal and move_box(self.proposal),
        )

    def confidence(self, calibration: tuple[float, float, float]) -> float:
        first, second, offset = calibration
        logit = first * self.first_logit + second * self.second_logit + offset
        return self.class_chance * (0.5 + 0.5 * math.tanh(logit / 2))


def candidates_of(xyxy: Floats, logits: Floats, landmarks: Floats | None = None) -> list[Candidate]:
    """Candidates of one class that have had a single look, from parallel arrays."""
    points = [()] * len(xyxy) if landmarks is None else landmarks.tolist()
    rows = zip(xyxy.tolist(), logits.tolist(), points, strict=True)
    return [Candidate(tuple(box), logit, 0.0, marks) for box, logit, marks in rows]


def boxes_of(found: Sequence[Candidate]) -> Floats:
    return np.array([each.box for each in found], np.float32).reshape(-1, 4)


def scaled(found: list[Candidate], across: float, down: float) -> list[Candidate]:
    if across == down == 1:
        return found
    return [each.moved(lambda x, y: (x * across, y * down)) for each in found]


class Finder(ABC):
    """A way of finding candidates. It is shared between threads, and pickled for processes."""

    name: str
    settings: Traits

    @property
    def training(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def find(self, rgb: Pixels, min_size: float) -> list[Candidate]:
        """Every candidate whose longer side may be `min_size` or more.

        A `MediaError` says why the picture cannot be searched; the caller adds its name.
        """

    def reduction(self, min_size: float) -> int:
        """The power of two by which a picture can shrink and still show such objects well."""
        return 1

    def verify(self, rgb: Pixels, xyxy: Floats) -> list[Candidate]:
        """One candidate for each given box: here, the one of a whole search that overlaps most."""
        found = self.find(rgb, self.settings.min_size)
        unknown = [(math.nan, math.nan)] * len(self.settings.landmark_names)
        return [
            found[overlaps.argmax()]
            if overlaps.max(initial=0) > _SAME_OBJECT
            else Candidate(tuple(box), _NOTHING, 0.0, unknown)
            for box, overlaps in zip(xyxy.tolist(), iou(xyxy, boxes_of(found)), strict=True)
        ]

    def eager(self) -> "Finder":
        """This finder, or one that spends more time on doubtful objects."""
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        raise ModelError(f"{self.name}: is part of keeneye, and has no model file to save")
