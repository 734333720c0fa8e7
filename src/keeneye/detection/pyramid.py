"""A picture and its halvings, packed side by side so that one scan serves them all."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.finder import Pixels
from keeneye.detection.geometry import ALIGNMENT, CELL, COARSE
from keeneye.detection.model_file import ModelFile, Stage

Window = tuple[float, float, float, float]
"""The x and y of a rectangle's centre, its width and its height."""

_HALVING_BAND = 1 << 18  # pixels at a time: the padded copy then stays in the cache


def halve(model: ModelFile, source: Pixels, target: Pixels) -> None:
    """Fill `target` with the means of the two-by-two blocks of `source`."""
    height, width = target.shape[:2]
    padded = round_up(source.shape[1], ALIGNMENT)
    rows = max(1, _HALVING_BAND // (2 * padded))
    for top in range(0, height, rows):
        band = source[2 * top : 2 * min(top + rows, height)]
        if band.shape[1] != padded:
            wider = np.empty((len(band), padded, 3), np.uint8)
            wider[:, : band.shape[1]] = band
            band = wider
        halved = model.run(Stage.HALVE, band.reshape(1, len(band), -1, 3 * ALIGNMENT))
        target[top : top + rows] = halved.reshape(len(band) // 2, -1, 3)[:, :width]


class Pyramid:
    """`levels` starts with the picture; `packed` holds its half, with the rest beside that.

    With a `reduction`, a power of two, `packed` starts that much smaller.
    """

    def __init__(self, model: ModelFile, rgb: Pixels, reduction: int = 1) -> None:
        self.levels, self._scale = [rgb], 2
        while self._scale <= reduction and min(rgb.shape[:2]) >= 2 * ALIGNMENT:
            half = np.empty((rgb.shape[0] // 2, rgb.shape[1] // 2, 3), np.uint8)
            halve(model, rgb, half)
            self.levels.append(rgb := half)
            self._scale *= 2
        self._places = places = _pack(rgb.shape[1], rgb.shape[0])
        x, y, width, height = places[-1]
        bottom, right = max(y + height, places[0][3]), places[min(1, len(places) - 1)]
        self.packed = np.zeros(
            (round_up(bottom, ALIGNMENT), round_up(right[0] + right[2], ALIGNMENT), 3), np.uint8
        )
        for x, y, width, height in places:
            level = self.packed[y : y + height, x : x + width]
            halve(model, self.levels[-1], level)
            self.levels.append(level)

    def unpack(self, x: float, y: float, width: float, height: float) -> Window:
        """Take a window from `packed` to the picture's own pixels."""
        index = len(self._places) - 1
        while index and (x < self._places[index][0] or y < self._places[index][1]):
            index -= 1
        scale, (left, top, _, _) = self._scale << index, self._places[index]
        return (x - left) * scale, (y - top) * scale, width * scale, height * scale

    def crop(self, window: Window, out: Pixels) -> Window:
        """Sample a window into `out`, a black square with a row's bytes in its last axis.

        It is read from the level with one to two pixels a sample. Gives the window as it was
        rounded to that level's pixels.
        """
        x, y, width, height = window
        size = len(out)
        octave = int(math.log2(max(width * height / size**2, 1)) / 2)
        index = min(octave, len(self.levels) - 1)
        level, scale = self.levels[index], 1 << index
        columns, rows = max(1, round(width / scale)), max(1, round(height / scale))
        left, top = round(x / scale - columns / 2), round(y / scale - rows / 2)
        down, (across, channels) = _samples(rows, size)[0], _samples(columns, size)
        high, wide, _ = level.shape
        if top >= 0 and left >= 0 and top + rows <= high and left + columns <= wide:
            lines = level[top : top + rows, left : left + columns].reshape(rows, -1)[down]
            lines.take(channels, 1, out, "clip")
        else:
            first, last = down.searchsorted((-top, high - top)).tolist()
            start, stop = (3 * across.searchsorted((-left, wide - left))).tolist()
            if first < last and start < stop:
                lines = level[:, max(left, 0) : left + columns][down[first:last] + top]
                wanted = channels[start:stop] + 3 * min(left, 0)
                out[first:last, start:stop] = lines.reshape(last - first, -1).take(wanted, 1)
        return (left + columns / 2) * scale, (top + rows / 2) * scale, columns * scale, rows * scale


@lru_cache(maxsize=512)
def _samples(extent: int, size: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The nearest pixels to `size` even samples over `extent`, and the places of their bytes."""
    pixels = np.arange(1, 2 * size, 2) * extent // (2 * size)
    return pixels, (3 * pixels[:, None] + np.arange(3)).ravel()


def _pack(width: int, height: int) -> list[tuple[int, int, int, int]]:
    """Left, top, width and height of each halving, until an object can fill the last."""
    width, height = width // 2, height // 2
    places = [(0, 0, width, height)]
    left, top = round_up(width + CELL, CELL), 0
    while width * height > (0.8 * COARSE.largest) ** 2 and min(width, height) >= 2 * CELL:
        width, height = width // 2, height // 2
        places.append((left, top, width, height))
        top += round_up(height + CELL, CELL)
    return places


def round_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple
