"""The examples as points: they name the nearest one, and tell what is unknown in every method."""

from functools import cached_property
from typing import Any

import numpy as np

from keeneye.recognition.samples import Floats, Indices

_FEW_PAIRS = 2**25  # So many distances take less time than importing the search that avoids them.
_PAIRS_AT_ONCE = 2**19


class Neighbours:
    def __init__(self, points: Floats, classes: Indices) -> None:
        self.points, self.classes = points, classes
        sizes = np.bincount(classes)
        if not sizes.all() or len(points) != len(classes):
            raise ValueError("the examples do not match the classes")
        self._starts = sizes.cumsum() - sizes
        grouped = points[np.argsort(classes, kind="stable")]
        self._terms = np.vstack([-2 * grouped.T, np.square(grouped).sum(axis=1)])

    def class_distances(self, queries: Floats) -> Floats:
        """From each query to the nearest example of each class."""
        if len(queries) * len(self.points) > _FEW_PAIRS:
            return self._classifier.class_distances(queries)
        step = 1 + _PAIRS_AT_ONCE // len(self.points)
        blocks = np.split(np.c_[queries, np.ones(len(queries))], range(step, len(queries), step))
        least = np.vstack(
            [np.minimum.reduceat(block @ self._terms, self._starts, axis=1) for block in blocks]
        )
        return np.sqrt(np.maximum(least + np.square(queries).sum(axis=1, keepdims=True), 0))

    @cached_property
    def _classifier(self) -> Any:
        from keeneye.classify import MinimumDistanceClassifier

        return MinimumDistanceClassifier().fit(self.points, self.classes)
