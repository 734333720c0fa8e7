"""The conventions that the trainer teaches the networks and the runtime reads back.

Sizes here are the square root of a box's area, in pixels of the level being scanned.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.model_file import Settings

Length = TypeVar("Length", float, NDArray[np.float64])

STEM = 4
"""Both networks start with blocks of this many pixels a side."""
CELL = 8
"""The scanner makes one guess for each cell of this many pixels a side."""
ALIGNMENT = 16
"""The scanner's deep layers, and the halving, work in steps of this many pixels."""

MAP_ZERO = 128
MAP_STEPS = np.array([1 / 16, 1 / 64, 1 / 64, 1 / 64, 1 / 64], np.float32)
"""A cell is five bytes: the logit, the centre's offset in cells, and the logarithms of width and
height over the head's `typical` size. Each is (byte - MAP_ZERO) times its step."""


class Head(NamedTuple):
    """The sizes that one of the scanner's two outputs is taught."""

    smallest: float
    typical: float
    largest: float


FINE = Head(6, 16, 30)
"""Leaves the scanner after three layers, so it is cheap enough for the full-size picture."""
COARSE = Head(5, 32, 80)
"""Uses every layer, on the halved pictures."""
COARSE_FROM = 20
"""From this size up, the scan of the halved picture finds objects without the fine head."""


def window_sides(width: Length, height: Length, settings: Settings) -> tuple[Length, Length]:
    """Width and height of what the verifier sees around a box, or around each of several.

    The window's shape is halfway between the box's and the typical one: any object fits in it,
    and an unusual shape still shows.
    """
    stretch = (settings.aspect * height / width) ** 0.25
    return settings.context * width * stretch, settings.context * height / stretch
