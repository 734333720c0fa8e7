"""Straight strips along a picture's sides, such as a conveyor's rails: no objects, nor ground."""

import numpy as np

from keeneye.shapes.background import Mask

_PROBES = 64
_WIDEST = 0.3  # of the picture


def between_rails(mask: Mask) -> tuple[slice, slice] | None:
    """The rows and columns that rails leave free, whichever was taken for the background."""
    height, width = mask.shape
    if min(height, width) < 2 * _PROBES:
        return None
    top, bottom = _pair(mask[:, np.linspace(0, width - 1, _PROBES).astype(int)])
    left, right = _pair(mask[np.linspace(0, height - 1, _PROBES).astype(int)].T)
    if not (top or bottom or left or right):
        return None
    return slice(top, height - bottom), slice(left, width - right)


def _pair(columns: Mask) -> tuple[int, int]:
    """Parts may lie against two rails. A lone one with a bulge is rather a closely cropped part."""
    (first, upper), (second, lower) = _rail(columns), _rail(columns[::-1])
    least = 0.7 if min(upper, lower) >= 0.7 else 1
    return first * (upper >= least), second * (lower >= least)


def _rail(columns: Mask) -> tuple[int, float]:
    """The width of the strip at the top, and the share of its edge that is straight."""
    edge = (columns[: int(_WIDEST * len(columns))] != columns[0]).argmax(axis=0)
    if not (edge[0] and edge[-1]) or columns[0].any() != columns[0].all():
        return 0, 0
    leeway = 2 + len(columns) // 100
    is_straight = np.abs(edge - np.linspace(edge[0], edge[-1], len(edge))) <= leeway
    is_straight &= edge > 0
    return int(edge[is_straight].max()) + leeway, float(is_straight.mean())
