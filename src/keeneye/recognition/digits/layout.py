"""Putting lines of digits into reading order."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from keeneye.recognition.digits.inputs import SIGNS
from keeneye.recognition.digits.lines import Line
from keeneye.recognition.digits.reading import Reading
from keeneye.recognition.digits.strips import Digits

_GROUP_GAP = 1.75
"""Digits more than this many heights apart belong to different numbers."""
_OPENING = 1.75
"""No word fits before a digit that stands within this many heights of its line's start."""
_AFTER_A_POINT = 0.8
"""The most confidence in a number that starts with a point, which may be a full stop or a speck."""


class _Placed(NamedTuple):
    level: float
    """Where its row, followed along the page's tilt, meets the left edge."""
    left: float
    height: float
    digits: Digits


def arrange(found: list[tuple[Line, Digits]], width: int, height: int) -> Reading:
    if not found:
        return Reading("", np.empty((0, 4), np.float32), np.empty(0, np.float32), ())
    tilt = _tilt(found)
    placed = [
        _Placed(line.y - tilt * line.x, line.left, line.height, digits) for line, digits in found
    ]
    rows: list[list[_Placed]] = []
    for each in sorted(placed, key=lambda each: each.level):
        last = rows[-1][-1] if rows else None
        if last and each.level - last.level < 0.35 * (each.height + last.height):
            rows[-1].append(each)
        else:
            rows.append([each])
    texts, boxes, confidences, signs = zip(*map(_row, rows), strict=True)
    xyxy = np.concatenate(boxes).clip(0, (width, height, width, height)).astype(np.float32)
    confidence = np.concatenate(confidences).astype(np.float32)
    return Reading("\n".join(texts), xyxy, confidence, tuple(chain.from_iterable(signs)))


def _tilt(found: list[tuple[Line, Digits]]) -> float:
    """The slope of the digits within their lines, adjusted within its error to line up the rows."""
    within = []
    for line, digits in found:
        centres = (digits.boxes[:, :2] + digits.boxes[:, 2:]) / (2 * line.height)
        # The finder's slope is a weak vote, but the only one that a lone digit has.
        within += [centres - centres.mean(axis=0), 0.2 * np.array([[1, line.slope]])]
    across, down = np.concatenate(within).T
    slope = across @ down / (across @ across)
    error = np.sqrt(np.mean((down - slope * across) ** 2) / (across @ across)) + 0.005

    x, y, heights = np.array([(line.x, line.y, line.height) for line, _ in found]).T
    deviations = np.linspace(-3, 3, 25)
    tilts = slope + error * deviations
    steps = np.diff(np.sort(y - tilts[:, None] * x)) / np.median(heights)
    aligned = np.exp(-((steps / 0.4) ** 2)).sum(axis=1)
    return float(tilts[(aligned - deviations**2 / 6).argmax()])


def _row(row: list[_Placed]) -> tuple[str, np.ndarray, np.ndarray, list[str]]:
    counts = [len(each.digits.values) for each in row]
    lines = np.repeat([(each.left, each.height) for each in row], counts, axis=0).T
    columns = [np.concatenate(part) for part in zip(*(each.digits for each in row), strict=True)]
    order = columns[0][:, ::2].sum(axis=1).argsort(kind="stable")
    boxes, confidence, values, places, lefts, heights = (each[order] for each in (*columns, *lines))
    gaps = (boxes[1:, 0] - boxes[:-1, 2]) / np.maximum(heights[1:], heights[:-1])
    starts = 1 + np.flatnonzero(gaps > _GROUP_GAP)
    signs = [SIGNS[place] for place in places]
    for start in (0, *starts):
        if signs[start] == ".":
            confidence[start] = min(confidence[start], _AFTER_A_POINT)
        # After a word, a point mostly ends it, as in "No.5".
        is_opening = boxes[start, 0] - lefts[start] < _OPENING * heights[start]
        if signs[start] not in (("-", ".") if is_opening else ("-",)):
            signs[start] = ""
    text = " ".join("".join(map(str, group)) for group in np.split(values, starts))
    return text, boxes, confidence, signs
