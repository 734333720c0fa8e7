"""What a `Detector` asks of a way of finding things, and what it gets back."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keeneye.detection.boxes import Floats, iou
from keeneye.errors import ModelError

Pixels = NDArray[np.uint8]

_SAME_OBJECT, _NOTHING = 0.3, -20.0  # an IoU; a logit


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What a finder looks for, and how its candidates become detections."""

    class_names: tuple[str, ...]
    landmark_names: tuple[str, ...]
    min_size: float
    """The longer side, in pixels, of the smallest object looked for by default."""
    overlap: float
    """Boxes of one class with a larger IoU are the same object."""
    nesting: float
    """So are boxes of one class that share more than this part of the smaller one."""
    calibration: tuple[float, float, float] = (1.0, 0.9, 0.0)
    """Weights of the first look's logit, the second look's and 1 in the confidence's logit."""
    threshold: float = 0.5


class Candidates(NamedTuple):
    """Scored boxes, before any threshold or suppression."""

    proposals: Floats
    """The boxes as first seen."""
    xyxy: Floats
    logits: Floats
    """Shape (n, 2): of the first look and of the second."""
    class_id: NDArray[np.int64]
    class_chance: Floats
    landmarks: Floats

    @classmethod
    def of(cls, xyxy: ArrayLike, logits: ArrayLike, landmarks: Floats | None = None) -> Self:
        """Candidates of one class that have had a single look."""
        boxes = np.asarray(xyxy, np.float32).reshape(-1, 4)
        count = len(boxes)
        return cls(
            proposals=boxes,
            xyxy=boxes,
            logits=np.column_stack([logits, np.zeros(count)]).astype(np.float32),
            class_id=np.zeros(count, np.int64),
            class_chance=np.ones(count, np.float32),
            landmarks=np.empty((count, 0, 2), np.float32) if landmarks is None else landmarks,
        )

    @classmethod
    def join(cls, parts: Sequence["Candidates"]) -> "Candidates":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def rows(self, wanted: NDArray[np.bool_] | NDArray[np.intp]) -> "Candidates":
        fields: tuple[Any, ...] = self
        return Candidates(*(field[wanted] for field in fields))

    def moved(
        self, factors: tuple[float, float], shift: tuple[float, float] = (0, 0)
    ) -> "Candidates":
        """The same with x and y multiplied by `factors`, then shifted."""
        times, plus = np.array([factors * 2, shift * 2], np.float32)
        return self._replace(
            proposals=self.proposals * times + plus,
            xyxy=self.xyxy * times + plus,
            landmarks=self.landmarks * times[:2] + plus[:2],
        )

    def confidence(self, calibration: tuple[float, float, float]) -> Floats:
        logit = self.logits @ np.array(calibration[:2], np.float32) + calibration[2]
        return (self.class_chance * (0.5 + 0.5 * np.tanh(logit / 2))).astype(np.float32)


class Finder(ABC):
    """A way of finding candidates. It is shared between threads, and pickled for processes."""

    name: str
    settings: Traits

    @property
    def training(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def find(self, rgb: Pixels, min_size: float) -> Candidates:
        """Every candidate whose longer side may be `min_size` or more.

        A `MediaError` says why the picture cannot be searched; the caller adds its name.
        """

    def reduction(self, min_size: float) -> int:
        """The power of two by which a picture can shrink and still show such objects well."""
        return 1

    def verify(self, rgb: Pixels, xyxy: Floats) -> Candidates:
        """One candidate for each given box: here, the one of a whole search that overlaps most."""
        points = np.full((len(xyxy), len(self.settings.landmark_names), 2), np.nan, np.float32)
        unseen = Candidates.of(xyxy, np.full(len(xyxy), _NOTHING), points)
        found = self.find(rgb, self.settings.min_size)
        overlap = np.hstack([iou(xyxy, found.xyxy), _SAME_OBJECT * np.eye(len(xyxy))])
        rows = overlap.argmax(axis=1) if len(xyxy) else np.empty(0, np.intp)
        return Candidates.join([found, unseen]).rows(rows)

    def eager(self) -> "Finder":
        """This finder, or one that spends more time on doubtful objects."""
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        raise ModelError(f"{self.name}: is part of keeneye, and has no model file to save")
