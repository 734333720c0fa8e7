"""Reading one line: straighten it into a strip, and turn the reader's columns into digits."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keeneye.recognition.digits import networks
from keeneye.recognition.digits.inputs import (
    BLOCK,
    COLUMN,
    DIGIT_HEIGHT,
    STRIP_HEIGHT,
    Grey,
    levelled,
)
from keeneye.recognition.digits.lines import Line

_MARGIN = 1.3
"""How many heights beyond a line's ends to read."""
_POSSIBLE, _PRESENT = 0.15, 0.5
_SURE = 0.9
_ONE_LOOK = ((1.0, 0.0),)
_MORE_LOOKS = ((0.88, 0.12), (1.12, -0.12), (0.95, -0.25), (1.05, 0.25))
"""A hard line is also read stretched upwards and slanted by these, and the answers averaged."""


class Manner(Enum):
    THOROUGH = auto()
    GLANCE = auto()
    """One look, however hard the line is."""
    GLANCE_UPSIDE_DOWN = auto()


class Digits(NamedTuple):
    """Those of one line, from left to right."""

    boxes: NDArray[np.float64]
    confidence: NDArray[np.float64]
    values: NDArray[np.int64]
    signs: NDArray[np.int64]
    """What stands before each, as a place in `SIGNS`."""


def read_line(levels: list[Image.Image], line: Line, light_ink: bool, manner: Manner) -> Digits:
    """Boxes are in pixels of the first level."""
    turn = math.atan(line.slope) + math.pi * (manner is Manner.GLANCE_UPSIDE_DOWN)
    cos, sin, scale = math.cos(turn), math.sin(turn), line.height / DIGIT_HEIGHT
    length = ((line.right - line.left) / abs(cos) + 2 * _MARGIN * line.height) / scale
    width = BLOCK * math.ceil(length / BLOCK)
    middle = (line.left + line.right) / 2
    # From a point of the strip, measured from its middle, to the picture.
    mapping = np.array([[cos, -sin, 0], [sin, cos, 0]]) * scale
    mapping[:, 2] = middle, line.y_at(middle)

    def look(views: tuple[tuple[float, float], ...]) -> NDArray[np.float32]:
        mappings = (mapping @ [[1, slant, 0], [0, tall, 0], [0, 0, 1]] for tall, slant in views)
        strips = [_strip(levels, each, scale, width, light_ink) for each in mappings]
        return networks.run("reader", levelled(np.array(strips)))

    columns = look(_ONE_LOOK)
    digits = _decode(columns[0])
    if manner is Manner.THOROUGH and len(digits.values) and digits.confidence.min() < _SURE:
        digits = _decode(np.concatenate([columns, look(_MORE_LOOKS)]).mean(axis=0))
    centres = (digits.boxes[:, :2] + digits.boxes[:, 2:] - (width, STRIP_HEIGHT)) / 2
    centres = centres @ mapping[:, :2].T + mapping[:, 2]
    half = (digits.boxes[:, 2:] - digits.boxes[:, :2]) @ abs(mapping[:, :2]).T / 2
    return digits._replace(boxes=np.hstack([centres - half, centres + half]))


def _strip(
    levels: list[Image.Image],
    mapping: NDArray[np.float64],
    scale: float,
    width: int,
    light_ink: bool,
) -> Grey:
    """Dark on light, with paper wherever it reaches beyond the picture."""
    octave = min(max(0, int(math.log2(scale))), len(levels) - 1)
    level, mapping = levels[octave], mapping / 2**octave
    # Cut at the level's own resolution and shrink afterwards, or thin strokes would alias.
    size = np.ceil(np.array([width, STRIP_HEIGHT]) * max(1, scale / 2**octave))
    origin = mapping @ (-width / 2, -STRIP_HEIGHT / 2, 1)
    affine = np.column_stack([mapping[:, :2] * (width, STRIP_HEIGHT) / size, origin])
    reach = abs(mapping[:, :2]) @ (width / 2, STRIP_HEIGHT / 2)
    corners = np.array([mapping[:, 2] - reach, mapping[:, 2] + reach + 1]).clip(0, level.size)
    counts = np.cumsum(level.crop(tuple(corners.astype(int).ravel().tolist())).histogram())
    paper = int(counts.searchsorted(counts[-1] * (0.35 if light_ink else 0.65)))
    cut = level.transform(
        (int(size[0]), int(size[1])),
        Image.Transform.AFFINE,
        affine.ravel().tolist(),
        Image.Resampling.BILINEAR,
        fillcolor=paper,
    )
    strip = np.asarray(cut.resize((width, STRIP_HEIGHT), Image.Resampling.BICUBIC))
    return 255 - strip if light_ink else strip


def _decode(columns: NDArray[np.float32]) -> Digits:
    """Neighbouring columns that point at the same middle are one digit. Boxes are the strip's."""
    presence = networks.chance(columns[:, 0])
    places = np.flatnonzero(presence > _POSSIBLE)
    columns, presence = columns[places], presence[places]
    x = (places + 0.5) * COLUMN + 4 * columns[:, 1]
    starts = np.flatnonzero(np.diff(x, prepend=-np.inf) > 2.5)
    if not len(starts):
        return Digits(np.empty((0, 4)), np.empty(0), *np.empty((2, 0), np.int64))
    weight = presence[:, None] ** 2
    means = np.add.reduceat(np.column_stack([x, columns[:, 2:]]) * weight, starts)
    means /= np.add.reduceat(weight, starts)
    presence = np.maximum.reduceat(presence, starts)
    centres = means[:, :2] * (1, 8) + (0, STRIP_HEIGHT / 2)
    half = np.exp(means[:, 2:4]) * DIGIT_HEIGHT / 2
    logits, signs = means[:, 4:14], means[:, 14:].argmax(axis=1)
    confidence = presence / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)

    # Of two that all but coincide, the weaker is an echo.
    is_close = np.diff(centres[:, 0]) < 0.2 * DIGIT_HEIGHT
    presence[np.flatnonzero(is_close) + (np.diff(presence) < 0)[is_close]] = 0
    # Something that was nearly a digit casts doubt on its neighbours, as it has no mark of its own.
    kept = presence >= _PRESENT
    absence = np.where(kept, 1, 1 - presence)
    is_beside = np.diff(centres[:, 0]) < 2 * DIGIT_HEIGHT
    confidence[1:] *= absence[:-1] ** is_beside
    confidence[:-1] *= absence[1:] ** is_beside
    boxes = np.hstack([centres - half, centres + half])
    return Digits(boxes[kept], confidence[kept], logits.argmax(axis=1)[kept], signs[kept])
