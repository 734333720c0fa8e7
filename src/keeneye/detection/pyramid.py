"""A picture and its halvings, packed side by side so that one scan serves them all."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.finder import Pixels
from keeneye.detection.geometry import ALIGNMENT, CELL, COARSE, STEM
from keeneye.detection.model_file import ModelFile, Stage

Window = tuple[float, float, float, float]
"""The x and y of a rectangle's centre, its width and its height."""
Place = tuple[int, int, int, float]
"""A packed level's left and top, its scale, and the least size that it answers for."""

_THUMBNAIL, _GAP = 7, 3  # times smaller than a glance; pixels between the two
_GRAIN = 30  # the mean step between neighbouring pixels; in most photos it is under 15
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
        self.levels = [rgb]
        while 1 << len(self.levels) <= reduction and min(rgb.shape[:2]) >= 2 * ALIGNMENT:
            half = np.empty((rgb.shape[0] // 2, rgb.shape[1] // 2, 3), np.uint8)
            halve(model, rgb, half)
            self.levels.append(rgb := half)
        places = _pack(rgb.shape[1], rgb.shape[0])
        x, y, width, height = places[-1]
        bottom, right = max(y + height, places[0][3]), places[min(1, len(places) - 1)]
        self.packed = np.zeros(
            (round_up(bottom, ALIGNMENT), round_up(right[0] + right[2], ALIGNMENT), 3), np.uint8
        )
        self._places: list[Place] = []
        for x, y, width, height in places:
            self._places.append((x, y, 1 << len(self.levels), 0))
            level = self.packed[y : y + height, x : x + width]
            halve(model, self.levels[-1], level)
            self.levels.append(level)

    def unpack(self, x: float, y: float, width: float, height: float) -> Window | None:
        """Take a window from `packed` to the picture's own pixels, if its level answers for it."""
        index = len(self._places) - 1
        while index and (x < self._places[index][0] or y < self._places[index][1]):
            index -= 1
        left, top, scale, least = self._places[index]
        if width * height < least * least:
            return None
        return (x - left) * scale, (y - top) * scale, width * scale, height * scale

    def crop(self, window: Window, out: Pixels) -> Window:
        """Sample a window into `out`, a black square with a row's bytes in its last axis.

        It is read from the level with one to two pixels a sample. Gives the window as it was
        rounded to that level's pixels.
        """
        x, y, width, height = window
        size = len(out)
        index, last = 0, len(self.levels) - 1
        while index < last and width * height >= (size << index + 1) ** 2:
            index += 1
        level, scale = self.levels[index], 1 << index
        columns, rows = round(width / scale) or 1, round(height / scale) or 1
        left, top = round(x / scale - columns / 2), round(y / scale - rows / 2)
        high, wide, _ = level.shape
        first, end = _within(top, rows, high, size)
        start, stop = _within(left, columns, wide, size)
        if first < end and start < stop:
            down, channels = _samples(rows, size)[0][first:end], _samples(columns, size)[1]
            if top < 0:
                down = down + top
            if left < 0:
                channels = channels + 3 * left
            seen = level[max(top, 0) :, max(left, 0) : left + columns]
            seen.reshape(len(seen), -1)[down].take(channels, 1, out[first:end], "clip")
            if start:
                out[:, : 3 * start] = 0
            if stop < size:
                out[:, 3 * stop :] = 0
        return (left + columns / 2) * scale, (top + rows / 2) * scale, columns * scale, rows * scale


class Glance(Pyramid):
    """Every `stride`th pixel of a picture, packed beside a thumbnail for objects that fill it.

    Nothing is averaged, so the time does not grow with the picture.
    """

    def __init__(self, rgb: Pixels, stride: int) -> None:
        self.levels = [rgb]
        wider = _THUMBNAIL * stride
        first = rgb[stride // 2 :: stride, stride // 2 :: stride]
        thumbnail = rgb[wider // 2 :: wider, wider // 2 :: wider]
        (height, width, _), (rows, columns, _) = first.shape, thumbnail.shape
        left = width + _GAP
        shape = round_up(height, STEM), round_up(left + columns, STEM), 3
        self.packed = packed = np.zeros(shape, np.uint8)
        for channel in range(3):  # NumPy is slow on a short last axis
            packed[:height, :width, channel] = first[:, :, channel]
        packed[:rows, left : left + columns] = thumbnail
        self._places = [(0, 0, stride, 0), (left, 0, wider, COARSE.largest / _THUMBNAIL)]

    def is_grainy(self) -> bool:
        """Whether single pixels say little, as in a dithered picture."""
        green = self.levels[0][:, :, 1]
        down, across = (1 + side // 24 for side in green.shape)
        steps = green[::down, 1::across].astype(np.int16) - green[::down, :-1:across]
        return bool(np.abs(steps).mean() > _GRAIN)


@lru_cache(maxsize=2048)
def _samples(extent: int, size: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The nearest pixels to `size` even samples over `extent`, and the places of their bytes."""
    pixels = np.arange(1, 2 * size, 2) * extent // (2 * size)
    return pixels, (3 * pixels[:, None] + np.arange(3)).ravel()


def _within(start: int, extent: int, limit: int, size: int) -> tuple[int, int]:
    """The range of those samples that, counted from pixel `start`, lie from 0 up to `limit`."""
    first = 0 if start >= 0 else (extent - 1 - 2 * size * start) // (2 * extent)
    if start + extent <= limit:
        return first, size
    return first, (extent - 1 + 2 * size * (limit - start)) // (2 * extent)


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
