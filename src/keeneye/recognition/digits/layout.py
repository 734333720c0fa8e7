"""Putting lines of digits into reading order."""

from typing import NamedTuple

import numpy as np

from keeneye.recognition.digits.lines import Line
from keeneye.recognition.digits.reading import Reading
from keeneye.recognition.digits.strips import Digits

_GROUP_GAP = 1.75
"""Digits more than this many heights apart belong to different numbers."""


class _Placed(NamedTuple):
    level: float
    """Where its row, followed along the page's tilt, meets the left edge."""
    height: float
    digits: Digits


def arrange(found: list[tuple[Line, Digits]], width: int, height: int) -> Reading:
    if not found:
        return Reading("", np.empty((0, 4), np.float32), np.empty(0, np.float32))
    # A long line knows the page's tilt far better than a short one.
    weights = [((line.right - line.left) / line.height) ** 2 for line, _ in found]
    tilt = np.average([line.slope for line, _ in found], weights=weights)
    placed = [_Placed(line.y - tilt * line.x, line.height, digits) for line, digits in found]
    rows: list[list[_Placed]] = []
    for each in sorted(placed, key=lambda each: each.level):
        last = rows[-1][-1] if rows else None
        if last and each.level - last.level < 0.35 * (each.height + last.height):
            rows[-1].append(each)
        else:
            rows.append([each])
    texts, boxes, confidences = zip(*map(_row, rows), strict=True)
    xyxy = np.concatenate(boxes).clip(0, (width, height, width, height)).astype(np.float32)
    return Reading("\n".join(texts), xyxy, np.concatenate(confidences).astype(np.float32))


def _row(row: list[_Placed]) -> tuple[str, np.ndarray, np.ndarray]:
    boxes, confidence, values = map(np.concatenate, zip(*(p.digits for p in row), strict=True))
    order = (boxes[:, 0] + boxes[:, 2]).argsort(kind="stable")
    boxes, heights = (
        boxes[order],
        np.repeat([p.height for p in row], [len(p.digits[0]) for p in row])[order],
    )
    gaps = (boxes[1:, 0] - boxes[:-1, 2]) / np.maximum(heights[1:], heights[:-1])
    groups = np.split(values[order], 1 + np.flatnonzero(gaps > _GROUP_GAP))
    return " ".join("".join(map(str, group)) for group in groups), boxes, confidence[order]
