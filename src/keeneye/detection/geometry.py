"""The conventions that the trainer teaches the networks and the runtime reads back.

Sizes here are the square root of a box's area, in pixels of the level being scanned.
"""

from typing import NamedTuple

import numpy as np

from keeneye.detection.boxes import Floats
from keeneye.detection.model_file import Settings

STEM = 4
"""Both networks start with blocks of this many pixels a side."""
CELL = 8
"""The scanner makes one guess for each cell of this many pixels a side."""
ALIGNMENT = 16
"""Scanned pictures are padded with black to a multiple of this."""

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
COARSE = Head(10, 32, 80)
"""Uses every layer, on the halved pictures."""


def window_sides(sides: Floats, settings: Settings) -> Floats:
    """Width and height of what the verifier sees around boxes of these widths and heights.

    The window's shape is halfway between the box's and the typical one: any object fits in it,
    and an unusual shape still shows.
    """
    stretch = (settings.aspect * sides[:, 1:] / sides[:, :1]) ** _STRETCH
    return settings.context * sides * stretch


_STRETCH = np.array([0.25, -0.25], np.float32)
