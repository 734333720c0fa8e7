"""A picture and its halvings in one buffer, so that one scan and one gather serve them all."""

import numpy as np

from keeneye.detection.boxes import Floats
from keeneye.detection.finder import Pixels
from keeneye.detection.geometry import ALIGNMENT, CELL, COARSE
from keeneye.detection.model_file import ModelFile, Stage

_HALVING_BAND = 1 << 18  # pixels at a time: the padded copy then stays in the cache


def halve(model: ModelFile, source: Pixels, target: Pixels) -> None:
    """Fill `target` with the means of the two-by-two blocks of `source`."""
    height, width = target.shape[:2]
    padded = _round_up(source.shape[1], ALIGNMENT)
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
    """`full` is the picture; `packed` holds its half with all smaller levels beside that."""

    def __init__(self, model: ModelFile, rgb: Pixels) -> None:
        height, width = rgb.shape[:2]
        places = _pack(width, height)
        full_shape = (_round_up(height, ALIGNMENT), _round_up(width, ALIGNMENT), 3)
        packed_shape = (
            _round_up(max(y + h for _, y, _, h in places), ALIGNMENT),
            _round_up(max(x + w for x, _, w, _ in places), ALIGNMENT),
            3,
        )
        split = full_shape[0] * full_shape[1]
        # The one pixel left over at the end stays black, for whatever lies outside the picture.
        self._pixels = np.zeros((split + packed_shape[0] * packed_shape[1] + 1, 3), np.uint8)
        self.full = self._pixels[:split].reshape(full_shape)
        self.packed = self._pixels[split:-1].reshape(packed_shape)
        self.full[:height, :width] = rgb
        source = self.full
        for x, y, w, h in places:
            target = self.packed[y : y + h, x : x + w]
            halve(model, source, target)
            source = target
        self._origins = np.array([place[:2] for place in places], np.float32)
        stride = packed_shape[1]
        # For each level: its first pixel, the steps along x and y, its width and height.
        self._levels = np.array(
            [(0, 1, full_shape[1], width, height)]
            + [(split + y * stride + x, 1, stride, w, h) for x, y, w, h in places]
        )

    def unpack(self, centres: Floats, sides: Floats) -> tuple[Floats, Floats]:
        """Take boxes from `packed` to the picture's own pixels."""
        index = np.maximum((centres[:, None] >= self._origins).all(axis=2).sum(axis=1) - 1, 0)
        scale = (2 << index).astype(np.float32)[:, None]
        return (centres - self._origins[index]) * scale, sides * scale

    def crops(self, centres: Floats, windows: Floats, size: int) -> Pixels:
        """Windows as squares of `size`, each from the level that has one to two pixels a sample."""
        steps = windows / size
        octave = np.log2(np.maximum(steps[:, 0] * steps[:, 1], 1)) / 2
        index = np.minimum(octave.astype(np.intp), len(self._levels) - 1)
        level = self._levels[index][:, :, None]
        ticks = np.arange(0.5 - size / 2, size / 2, dtype=np.float32)
        spots = np.floor(centres[:, :, None] + steps[:, :, None] * ticks).astype(np.intp)
        spots >>= index[:, None, None]
        outside = spots.view(np.uintp) >= level[:, 3:].view(np.uintp)  # negatives wrap around
        spots *= level[:, 1:3]
        spots[outside] = len(self._pixels)
        rows = spots[:, 1] + level[:, 0]
        return self._pixels.take(rows[:, :, None] + spots[:, :1], axis=0, mode="clip")


def _pack(width: int, height: int) -> list[tuple[int, int, int, int]]:
    """Left, top, width and height of each halving, until an object can fill the last."""
    width, height = width // 2, height // 2
    places = [(0, 0, width, height)]
    left, top = _round_up(width + CELL, CELL), 0
    while width * height > (0.8 * COARSE.largest) ** 2 and min(width, height) >= 2 * CELL:
        width, height = width // 2, height // 2
        places.append((left, top, width, height))
        top += _round_up(height + CELL, CELL)
    return places


def _round_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple
