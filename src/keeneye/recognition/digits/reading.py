"""What was read in a picture."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.detections import Detections

DOUBTFUL_BELOW = 0.9


@dataclass(frozen=True, eq=False)
class Reading:
    """Digits in reading order, as parallel arrays, in pixels of the upright picture."""

    text: str
    """The digits, with a newline between lines and a space between groups that lie far apart."""
    xyxy: NDArray[np.float32]
    """A box for each digit of `text`, shape (n, 4): left, top, right, bottom."""
    confidence: NDArray[np.float32]
    """Shape (n,), from 0 to 1."""
    signs: tuple[str, ...]
    """What stands before each digit: one of . , : / - or a space, or mostly nothing."""

    def __len__(self) -> int:
        return len(self.xyxy)

    def __str__(self) -> str:
        return self.text

    @property
    def digits(self) -> str:
        """One character a box: `text` without its spaces and newlines."""
        return "".join(self.text.split())

    @property
    def doubtful(self) -> NDArray[np.bool_]:
        """Shape (n,): which digits a person should check."""
        return self.confidence < DOUBTFUL_BELOW

    @property
    def written(self) -> str:
        """`text` with its signs: 12.50 where `text` has 1250."""
        return self._spelled([""] * len(self))

    @property
    def marked(self) -> str:
        """`written`, with a question mark after each doubtful digit."""
        return self._spelled(["?" * doubt for doubt in self.doubtful.tolist()])

    def _spelled(self, marks: list[str]) -> str:
        spelled = map("".join, zip(self.signs, self.digits, marks, strict=True))
        return "".join(next(spelled) if each.isdigit() else each for each in self.text)

    @property
    def lines(self) -> list["Reading"]:
        return self._split(self.text.splitlines())

    @property
    def numbers(self) -> list["Reading"]:
        """Each group of digits by itself."""
        return self._split(self.text.split())

    def _split(self, texts: list[str]) -> list["Reading"]:
        ends = accumulate((len(text) - text.count(" ") for text in texts), initial=0)
        return [
            Reading(text, self.xyxy[start:end], self.confidence[start:end], self.signs[start:end])
            for text, (start, end) in zip(texts, pairwise(ends), strict=True)
        ]

    def to_records(self) -> list[dict[str, Any]]:
        """One JSON-ready dictionary a digit: `digit`, `box`, `confidence`, `doubtful`."""
        boxes = self.xyxy.astype(float).round(2).tolist()
        confidences = self.confidence.astype(float).round(4).tolist()
        rows = zip(self.digits, boxes, confidences, self.doubtful.tolist(), strict=True)
        return [
            dict(zip(("digit", "box", "confidence", "doubtful"), row, strict=True)) for row in rows
        ]

    def to_detections(self) -> Detections:
        """For cropping or covering the digits, or writing them as labels; best first."""
        values = np.array(list(self.digits), np.int64)
        points = np.empty((len(self), 0, 2), np.float32)
        found = Detections(self.xyxy, self.confidence, values, points, tuple("0123456789"))
        return found[(-self.confidence).argsort(kind="stable")]
