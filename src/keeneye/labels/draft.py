"""Labels as a file states them, before pictures are found and boxes are checked."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from keeneye.errors import LabelError
from keeneye.labels.dataset import Problem

UNNAMED_CLASS = "object"
ANY_CLASS = ""
"""The label of a region that is ignored for every class."""
MAX_KEYPOINTS = 500

Point = tuple[float, float]


class NotLabelsError(LabelError):
    """The file is sound but holds something else, so a search of its folder may pass it by."""


class Box(NamedTuple):
    label: str
    xyxy: tuple[float, float, float, float]
    place: str
    ignored: bool = False
    keypoints: Mapping[str, Point] | None = None


@dataclass(slots=True)
class Entry:
    """One picture's labels."""

    name: str
    """The picture's path as written, perhaps on another machine."""
    file: Path
    place: str = ""
    boxes: list[Box] = field(default_factory=list)
    size: tuple[float, float] | None = None
    """The recorded width and height."""
    fractions: bool = False
    """Whether coordinates are fractions of the picture's width and height."""
    other_name: str = ""
    """What to look for if `name` is not found."""
    split: str | None = None


@dataclass
class Draft:
    format: str
    entries: list[Entry]
    class_names: Sequence[str] = ()
    """Those that the file declares; boxes may add more. Likewise `keypoint_names`."""
    keypoint_names: Sequence[str] = ()
    notes: list[Problem] = field(default_factory=list)


def corners(x: float, y: float, width: float, height: float) -> tuple[float, float, float, float]:
    return x, y, x + width, y + height


def centred(x: float, y: float, width: float, height: float) -> tuple[float, float, float, float]:
    return corners(x - width / 2, y - height / 2, width, height)


def enclosing(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float, float, float]:
    return min(xs), min(ys), max(xs), max(ys)


def turned(
    xyxy: tuple[float, float, float, float], degrees: float
) -> tuple[float, float, float, float]:
    """The upright box around one that is turned about its centre, as CVAT records it."""
    if not degrees:
        return xyxy
    x1, y1, x2, y2 = xyxy
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    width, height = x2 - x1, y2 - y1
    return centred(
        (x1 + x2) / 2, (y1 + y2) / 2, width * cos + height * sin, width * sin + height * cos
    )


def look_like_fractions(boxes: Iterable[Box]) -> bool:
    return 0 < max((max(box.xyxy) for box in boxes), default=0) < 1.5
