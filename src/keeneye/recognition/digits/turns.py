"""Telling which way up the writing in a picture is."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye.recognition.digits.gathering import Found, read_lines
from keeneye.recognition.digits.lines import Line, find_lines, pyramid
from keeneye.recognition.digits.strips import Manner

_NEUTRAL = 0.8
"""A digit of this confidence speaks neither for its turn nor against it."""
_HEAD_START = 1.0
"""The evidence by which another turn must beat the picture as it stands."""
_LOGIT_A_DIGIT = 4.0
_CLEAR = 0.9
"""The mean confidence of real digits is above this, and that of overturned writing seldom."""
_FILLED, _FULL = 0.35, 0.55
"""Shares of the lines' length that digits take up. Overturned, most pass for letters."""
_A_NUMBER, _PLENTY = 1.5, 8.0
"""Amounts of evidence: about three sure digits, and ten."""
_EITHER_WAY = 0.2
_UNPROVEN = 0.85
"""Leaves every digit doubtful: a few do not prove that the picture is turned."""


def turn_chances(levels: list[Image.Image], lines: list[Line], found: Found) -> NDArray[np.float64]:
    """The chance that 0, 1, 2 or 3 quarter turns anticlockwise set the writing upright.

    `found` is what was read as the picture stands. The weaker it is, the more turns are tried.
    """
    rivals, evidence = {}, _evidence(found)
    is_number = evidence >= _A_NUMBER and _is_clear(found)
    if not (is_number and (evidence >= _PLENTY or _filling(found) >= _FULL)):
        rivals[2] = read_lines(levels, lines, Manner.GLANCE_UPSIDE_DOWN)
    if not is_number:
        sideways = turned(levels, 1)
        across = find_lines(sideways)
        rivals[1] = read_lines(sideways, across, Manner.GLANCE)
        rivals[3] = read_lines(sideways, across, Manner.GLANCE_UPSIDE_DOWN)
    scores = np.array([evidence + _HEAD_START, -np.inf, -np.inf, -np.inf])
    for turns, rival in rivals.items():
        if _is_clear(rival):
            scores[turns] = _evidence(rival)
    weights = np.exp(_LOGIT_A_DIGIT * (scores - scores.max()))
    return weights / weights.sum()


def overrules(rival: Found, turns: int, found: Found) -> bool:
    """Whether a turned reading is more than the digits that overturned letters can look like."""
    if not _is_clear(rival) or max(len(digits.values) for _, digits in rival) < 3:
        return False
    if _is_clear(found) and _count(found) >= _count(rival):
        return False
    # On its head HELLO is 0773, but most rows of real digits give some either way up.
    if turns == 2 and _count(found) < _EITHER_WAY * _count(rival):
        return False
    return _filling(rival) >= _FILLED or _evidence(rival) >= 2 * _PLENTY


def trust(chances: NDArray[np.float64], turns: int, found: Found) -> float:
    """A factor for the confidences of what was found after so many turns."""
    # The chances are rough, so they may halve a confidence but no more.
    factor = float(1 + chances[turns]) / 2
    return min(factor, _UNPROVEN) if turns and _evidence(found) < _PLENTY else factor


def turned(levels: list[Image.Image], turns: int) -> list[Image.Image]:
    return pyramid(levels[0].rotate(90 * turns, expand=True))


def turned_back(
    xyxy: NDArray[np.float32], turns: int, width: int, height: int
) -> NDArray[np.float32]:
    """From boxes in a turned picture of this size to boxes in the picture as it was."""
    for _ in range(turns):
        left, top, right, bottom = xyxy.T
        xyxy = np.column_stack([height - bottom, left, height - top, right])
        width, height = height, width
    return xyxy


def _evidence(found: Found) -> float:
    """About the count of sure digits, less one a line: a single one turns up at any angle."""
    votes = ((digits.confidence - _NEUTRAL) / (1 - _NEUTRAL) for _, digits in found)
    return sum(max(0.0, float(each.clip(-1).sum()) - 1) for each in votes)


def _count(found: Found) -> int:
    return sum(len(digits.values) for _, digits in found)


def _is_clear(found: Found) -> bool:
    confidences = [digits.confidence for _, digits in found]
    return bool(found and np.concatenate(confidences).mean() >= _CLEAR)


def _filling(found: Found) -> float:
    inked = sum((digits.boxes[:, 2] - digits.boxes[:, 0]).sum() for _, digits in found)
    return float(inked / sum(line.right - line.left for line, _ in found))
