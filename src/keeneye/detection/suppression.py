"""Keeping one box for each object."""

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats, areas

_SAME_BOX = 0.7  # above this IoU even boxes of different classes are one object
_PAIRS_AT_ONCE = 1 << 20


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
    order = np.argsort(-scores, kind="stable")
    if len(order) < 2:
        return order
    better, worse = _repeats(
        boxes[order], overlap, nesting, None if classes is None else classes[order]
    )
    # Iterating to a fixed point gives what going through the boxes one by one would.
    alive = np.ones(len(order), bool)
    while True:
        survivors = np.ones(len(order), bool)
        survivors[worse[alive[better]]] = False
        if (survivors == alive).all():
            return order[alive]
        alive = survivors


def _repeats(
    boxes: Floats, overlap: float, nesting: float, classes: NDArray[np.int64] | None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The lower and the higher row of each repeating pair, by a sweep from left to right."""
    by_left = np.argsort(boxes[:, 0])
    boxes = boxes[by_left]
    _, top, right, bottom = columns = np.ascontiguousarray(boxes.T)
    area = areas(boxes)
    rows = np.arange(len(boxes))
    reach = np.maximum(np.searchsorted(columns[0], right) - rows - 1, 0)
    found = []
    chunk = max(1, _PAIRS_AT_ONCE // max(1, int(reach.max())))
    for start in range(0, len(boxes), chunk):
        counts = reach[start : start + chunk]
        ends = counts.cumsum()
        one = rows[start : start + chunk].repeat(counts)
        other = one + np.arange(1, ends[-1] + 1) - (ends - counts).repeat(counts)
        height = np.minimum(bottom[one], bottom[other]) - np.maximum(top[one], top[other])
        touching = np.flatnonzero(height > 0)
        one, other = one[touching], other[touching]
        shared = height[touching] * (np.minimum(right[one], right[other]) - columns[0][other])
        union = area[one] + area[other] - shared
        same = shared > overlap * union
        if nesting < 1:
            same |= shared > nesting * np.minimum(area[one], area[other])
        one, other = by_left[one], by_left[other]
        if classes is not None:
            same = np.where(classes[one] == classes[other], same, shared > _SAME_BOX * union)
        found.append((one[same], other[same]))
    one, other = np.concatenate(found, axis=1)
    return np.minimum(one, other), np.maximum(one, other)
