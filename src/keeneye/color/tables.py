"""Functions of one pixel as lookup tables.

A chance is tabulated for cells of 4 x 4 x 4 colours. A yes or no is tabulated for every colour, a
bit each: at 2 MB such a table stays in the cache, and it holds the chroma box exactly.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keeneye.color.spaces import YCBCR_SCALE, YCBCR_WEIGHTS, Floats
from keeneye.media.pixels import RGB

Bits = NDArray[np.uint8]
"""Bit n % 8 of byte n // 8 stands for the colour n = R + 256 G + 65536 B."""
Mask = NDArray[np.bool_]

CELLS = 64**3
_CB, _CR = (76, 126), (132, 173)
_CHUNK = 1 << 17  # pixels at a time: more leave the cache, fewer cost calls


@cache
def cell_colours() -> RGB:
    """A colour from the middle of each cell."""
    blue, green, red = np.indices((64, 64, 64), np.uint8).reshape(3, -1) * 4 + 2
    return np.stack([red, green, blue], axis=1)


def bits_of_cells(chosen: Mask) -> Bits:
    rows = np.packbits(chosen.reshape(64, 64, 64).repeat(4, axis=2), axis=2, bitorder="little")
    return rows.repeat(4, axis=1).repeat(4, axis=0).ravel()


@cache
def chroma_box() -> Bits:
    """76 < Cb < 126 and 132 < Cr < 173. For a given blue and green, that is one run of reds."""
    blue, green = np.ogrid[:256, :256]
    starts, stops = [], []
    for (per_red, per_green, per_blue), limits in zip(YCBCR_WEIGHTS.T[1:], (_CB, _CR), strict=True):
        rest = per_green * green + per_blue * blue
        ends = [((limit - 128) * YCBCR_SCALE - rest) / per_red for limit in limits]
        starts.append(np.floor(np.minimum(*ends)) + 1)
        stops.append(np.ceil(np.maximum(*ends)))
    below = np.packbits(np.tri(257, 256, -1, dtype=bool), axis=1, bitorder="little")
    start, stop = np.clip([np.maximum(*starts), np.minimum(*stops)], 0, 256).astype(np.intp)
    return (below[stop] & ~below[start]).ravel()


def look_up_bits(bits: Bits, rgb: RGB, *, of_cells: bool = False) -> Mask:
    """A table made `of_cells` repeats each row 16 times; reading only one spares the cache."""
    mask = np.empty(rgb.size // 3, np.uint8)
    room = _buffer(len(mask), np.uint8), _buffer(len(mask), np.intp)
    for place, colours in _colour_numbers(rgb, 0xFCFCFF if of_cells else 0xFFFFFF):
        found, shifts, rows = mask[place], room[0][: len(colours)], room[1][: len(colours)]
        shifts[:] = colours
        shifts &= 7
        colours >>= 3
        rows[:] = colours
        bits.take(rows, out=found, mode="wrap")  # the fastest mode
        found >>= shifts
        found &= 1
    return mask.view(np.bool_).reshape(rgb.shape[:-1])


def look_up_cells(values: Floats, rgb: RGB) -> Floats:
    found = np.empty(rgb.size // 3, np.float32)
    for place, colours in _colour_numbers(rgb):
        values.take(_cells(colours), out=found[place], mode="wrap")
    return found.reshape(rgb.shape[:-1])


def used_cells(rgb: RGB) -> NDArray[np.intp]:
    used = np.zeros(CELLS, np.bool_)
    for _, colours in _colour_numbers(rgb):
        used[_cells(colours)] = True
    return used.nonzero()[0]


def _cells(colours: NDArray[np.uint32]) -> NDArray[np.intp]:
    return (colours >> 2 & 0x3F | colours >> 4 & 0xFC0 | colours >> 6 & 0x3F000).astype(np.intp)


def _colour_numbers(rgb: RGB, kept: int = 0xFFFFFF) -> Iterator[tuple[slice, NDArray[np.uint32]]]:
    """Chunks of R + 256 G + 65536 B, got by reading four bytes at each pixel and dropping one."""
    data = np.ascontiguousarray(rgb).reshape(-1)
    count = len(data) // 3
    overlapping = np.ndarray(max(count - 1, 0), "<u4", data.data, strides=(3,))
    room = _buffer(count, np.uint32)
    for start in range(0, count, _CHUNK):
        place = slice(start, min(start + _CHUNK, count))
        colours, part = room[: place.stop - start], overlapping[place]
        colours[: len(part)] = part
        if place.stop == count:  # The last pixel has no fourth byte.
            colours[-1] = int.from_bytes(data[-3:].tobytes(), "little")
        colours &= kept
        yield place, colours


def _buffer(count: int, kind: type[np.integer]) -> NDArray[Any]:
    """Room for a chunk. It starts on a cache line, so that no vector store straddles two."""
    size = min(count, _CHUNK) * np.dtype(kind).itemsize
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(kind)
