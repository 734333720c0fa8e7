"""The closed boundaries of a mask, in order, without a loop over their points."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Curve: TypeAlias = NDArray[np.complex128]

_OUTWARD = np.array([-1j, 1, 1j, -1])  # from a pixel through its top, right, bottom and left side


def trace(mask: NDArray[np.bool_]) -> tuple[Curve, NDArray[np.intp]]:
    """The middles of the pixels' outer sides as x + iy, loop after loop, and where each starts.

    The starts end with the number of points. Outer edges run clockwise on screen, and holes the
    other way. Pixels that share a corner are connected.
    """
    width = mask.shape[1] + 2
    padded = np.zeros((mask.shape[0] + 2, width), bool)
    padded[1:-1, 1:-1] = mask
    flat, outward = padded.ravel(), np.array([-width, 1, width, -1])
    found = []
    for step, of_first, of_second in ((1, 1, 3), (width, 2, 0)):
        first = np.flatnonzero(flat[step:] != flat[:-step])
        found.append(np.where(flat[first], 4 * first + of_first, 4 * (first + step) + of_second))
    sides = np.sort(np.concatenate(found))
    pixel, side = sides >> 2, sides & 3
    ahead = pixel + outward[(side + 1) & 3]
    beyond = ahead + outward[side]
    straight_or_in = np.where(flat[ahead], 4 * ahead + side, 4 * pixel + ((side + 1) & 3))
    following = np.where(flat[beyond], 4 * beyond + ((side - 1) & 3), straight_or_in)
    order, starts = _cycles(np.searchsorted(sides, following))
    y, x = np.divmod(pixel, width)
    return (x + 1j * y + (_OUTWARD[side] - 1 - 1j) / 2)[order], starts


def _cycles(following: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """By pointer jumping, each element learns the least of its cycle and how far ahead that is."""
    ranks = np.arange(len(following), dtype=np.int64) << 32
    for doubling in range(len(following).bit_length()):
        np.minimum(ranks, ranks[following] + (1 << doubling), out=ranks)
        following = following[following]
    least, steps = ranks >> 32, ranks & 0xFFFFFFFF
    lengths = np.bincount(least)
    ends = lengths.cumsum()
    order = np.empty_like(following)
    order[ends[least] - 1 - steps] = np.arange(len(order))
    return order, np.append(0, ends[lengths > 0])
