"""Morphology and smoothing over the last two axes of a stack of small maps."""

from functools import lru_cache

import numpy as np

from keeneye.color.spaces import Floats


def dilate(maps: Floats, reach: int) -> Floats:
    """The maximum over a square. On stacks of small maps, shifts are far faster than SciPy."""
    grown = maps.copy()
    for view in (grown, grown.swapaxes(-1, -2)):
        done = 0
        while done < reach:
            step = min(done + 1, reach - done)
            before = view.copy("K")
            np.maximum(view[..., step:], before[..., :-step], out=view[..., step:])
            np.maximum(view[..., :-step], before[..., step:], out=view[..., :-step])
            done += step
    return grown


def erode(maps: Floats, reach: int) -> Floats:
    return -dilate(-maps, reach)


def close(maps: Floats, reach: int) -> Floats:
    return erode(dilate(maps, reach), reach)


@lru_cache(maxsize=16)
def gaussian_matrix(size: int, sigma: float) -> Floats:
    """Multiplying by it smooths an axis of that size, taking what lies beyond as 0."""
    steps = np.arange(size)
    weights = np.exp(-(((steps[:, None] - steps) / sigma) ** 2) / 2) / (sigma * (2 * np.pi) ** 0.5)
    return np.where(weights > 1e-6, weights, 0).astype(np.float32)  # Subnormal numbers are slow.
