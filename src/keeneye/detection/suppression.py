"""Keeping one box for each object."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats, areas, intersections

_SAME_BOX = 0.7  # above this IoU even boxes of different classes are one object
_BLOCK = 64


def suppress(
    boxes: Floats,
    scores: Floats,
    overlap: float,
    nesting: float = 1.0,
    classes: NDArray[np.int64] | None = None,
) -> NDArray[np.intp]:
    """Rows of the boxes that no better surviving box repeats, best first.

    One box repeats another of its class if their IoU is above `overlap`, or if they share more
    than `nesting` of the smaller one.
    """
    order = (-scores).argsort(kind="stable")
    if len(order) < 2:
        return order
    boxes, kinds = boxes.take(order, axis=0), None if classes is None else classes[order]
    area = areas(boxes)
    pairs: list[tuple[int, int]] = []
    for rows, columns in _blocks(boxes):
        shared = intersections(boxes[rows], boxes[columns])
        union = area[rows, None] + area[columns] - shared
        same = shared > overlap * union
        if nesting < 1:
            same |= shared > nesting * np.minimum(area[rows, None], area[columns])
        if kinds is not None:
            same = np.where(kinds[rows, None] == kinds[columns], same, shared > _SAME_BOX * union)
        one, other = same.nonzero()
        pairs += zip(rows[one].tolist(), columns[other].tolist(), strict=True)
    ousted = set()
    for better, worse in sorted((min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]):
        if better not in ousted:
            ousted.add(worse)
    return order[[row for row in range(len(order)) if row not in ousted]] if ousted else order


def _blocks(boxes: Floats) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Rows to compare, sweeping downwards, so that a crowd costs far less than all pairs."""
    by_top = boxes[:, 1].argsort()
    if len(boxes) <= _BLOCK:
        yield by_top, by_top
        return
    tops = boxes[by_top, 1]
    for start in range(0, len(boxes), _BLOCK):
        rows = by_top[start : start + _BLOCK]
        yield rows, by_top[start : tops.searchsorted(boxes[rows, 3].max())]
