"""The result of a detection: parallel arrays, one row an object."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from keeneye.errors import LabelError


@dataclass(frozen=True, eq=False)
class Detections:
    """What was found in one picture, best first, in pixels of the upright picture.

    Index it like an array (a number, a slice, a mask or a list of rows) to get a subset.
    """

    xyxy: NDArray[np.float32]
    """Boxes, shape (n, 4): left, top, right, bottom."""
    confidence: NDArray[np.float32]
    """Shape (n,): the chance, from 0 to 1, that each box is right."""
    class_id: NDArray[np.int64]
    """Shape (n,): indices into `class_names`."""
    landmarks: NDArray[np.float32]
    """Shape (n, k, 2): x and y of each landmark, NaN if unknown; k is 0 for a model without."""
    class_names: tuple[str, ...]
    track_id: NDArray[np.int64] | None = None
    """Shape (n,), for video frames; -1 for a box that belongs to no track."""

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, index: int | slice | Sequence[int] | NDArray[Any]) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[index])
        return type(self)(
            self.xyxy[rows],
            self.confidence[rows],
            self.class_id[rows],
            self.landmarks[rows],
            self.class_names,
            None if self.track_id is None else self.track_id[rows],
        )

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    @property
    def labels(self) -> list[str]:
        """The class name of each object."""
        return [self.class_names[index] for index in self.class_id]

    def to_records(self) -> list[dict[str, Any]]:
        """One JSON-ready dictionary an object: `box`, `confidence`, `label`, `landmarks`."""
        records = [
            {
                "box": box,
                "confidence": confidence,
                "label": label,
                "landmarks": points if np.isfinite(points).all() else [],
            }
            for box, confidence, label, points in zip(
                self.xyxy.astype(float).round(2).tolist(),
                self.confidence.astype(float).round(4).tolist(),
                self.labels,
                self.landmarks.astype(float).round(2).tolist(),
                strict=True,
            )
        ]
        if self.track_id is not None:
            for record, track in zip(records, self.track_id.tolist(), strict=True):
                record["track"] = track
        return records

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]]) -> Self:
        """The reverse of `to_records`. Only `box` is required, so that people can add one."""
        try:
            rows = list(records)
            xyxy = np.array([row["box"] for row in rows], np.float32).reshape(len(rows), 4)
            confidence = np.array([float(row.get("confidence", 1)) for row in rows], np.float32)
            labels = [str(row.get("label", "object")) for row in rows]
            points = [row.get("landmarks") or [] for row in rows]
            landmarks = np.full(
                (len(rows), max(map(len, points), default=0), 2), np.nan, np.float32
            )
            for row, given in enumerate(points):
                if given:
                    landmarks[row, : len(given)] = given
            tracks = np.array([row.get("track", -1) for row in rows], np.int64)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise LabelError(
                f'each detection must look like {{"box": [x1, y1, x2, y2], ...}} ({error})'
            ) from error
        wrong = ~(np.isfinite(xyxy).all(axis=1) & (xyxy[:, 2:] >= xyxy[:, :2]).all(axis=1))
        if wrong.any():
            raise LabelError(f"box {xyxy[wrong][0].tolist()} is not left, top, right, bottom")
        names = tuple(dict.fromkeys(labels))
        class_id = np.array([names.index(label) for label in labels], np.int64)
        tracked = any("track" in row for row in rows)
        return cls(xyxy, confidence, class_id, landmarks, names, tracks if tracked else None)

    def to_json(self) -> str:
        return json.dumps(self.to_records())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            records = json.loads(text)
        except (RecursionError, ValueError) as error:
            raise LabelError(f"detections are not valid JSON: {error}") from error
        return cls.from_records(records)
