"""What the two networks are shown. The recipe that trains them uses the same functions."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Grey: TypeAlias = NDArray[np.uint8]

# The finder answers for cells of this size, about digits of these heights.
CELL_WIDTH, CELL_HEIGHT = 8, 4
FINDER_HEIGHTS = (8.5, 24.0)
FINDER_MIDDLE = 14.0

# The reader sees a line as a strip, and answers for columns of this width.
STRIP_HEIGHT, DIGIT_HEIGHT, COLUMN = 32, 19.0, 2
BLOCK = 32
"""A strip's width is a multiple of this."""
PAPER = 64
"""The value of bare paper in a levelled strip; the darkest ink is 255."""
SIGNS = ("", " ", ".", ",", ":", "/", "-")
"""What may stand before a digit. The space is also for letters and any other symbol."""

FAINTEST = 16
"""Fewer grey levels than this are not stretched to full contrast, or noise would look like ink."""


def levelled(strips: Grey) -> Grey:
    """Dark-on-light strips, shape (n, height, width), with light and contrast evened out."""
    count, height, width = strips.shape
    blocks = (
        strips.reshape(count, height, -1, BLOCK).swapaxes(1, 2).reshape(count, -1, height * BLOCK)
    )
    rank = int(0.7 * height * BLOCK)
    paper = _spread(np.partition(blocks.astype(np.int16), rank)[..., rank], width)
    ink = paper[:, None] - strips
    darkest = ink[:, height // 4 : -height // 4].max(axis=1).reshape(count, -1, BLOCK).max(axis=2)
    around = np.pad(darkest, ((0, 0), (2, 2)))
    nearby = np.max([around[:, shift : shift + darkest.shape[1]] for shift in range(5)], axis=0)
    contrast = np.maximum(nearby, np.maximum(0.3 * darkest.max(axis=1, keepdims=True), FAINTEST))
    ink *= (255 - PAPER) / _spread(contrast, width)[:, None]
    return (ink + (PAPER + 0.5)).clip(0, 255).astype(np.uint8)


def _spread(values: NDArray[np.generic], width: int) -> NDArray[np.float32]:
    """From a value a block to a value a pixel."""
    rows = Image.fromarray(values.astype(np.float32))
    return np.asarray(rows.resize((width, len(values)), Image.Resampling.BILINEAR))
