"""The connected parts of a mask, and their outlines."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from keeneye.shapes.background import Mask
from keeneye.shapes.ellipse import Places
from keeneye.shapes.tracing import trace


def components(
    mask: Mask, least_area: float, least_side: int = 1
) -> Iterator[tuple[Mask, tuple[int, int]]]:
    """Each connected part with its origin. Empty rows and columns are never labelled."""
    for top, bottom in _stretches(mask.any(axis=1)):
        for left, right in _stretches(mask[top:bottom].any(axis=0)):
            if (bottom - top) * (right - left) < least_area:
                continue
            labels, count = ndimage.label(mask[top:bottom, left:right], np.ones((3, 3)))
            for label, (rows, columns) in enumerate(ndimage.find_objects(labels, count), 1):
                window = labels[rows, columns]
                if window.size < least_area or min(window.shape) < least_side:
                    continue
                if np.count_nonzero(part := window == label) >= least_area:
                    yield part, (left + columns.start, top + rows.start)


def label_gaps(mask: Mask) -> NDArray[np.int32]:
    """0 on the mask, 1 around it, and a number of its own in each hole."""
    return ndimage.label(~np.pad(mask, 1))[0][1:-1, 1:-1]


def without_holes(mask: Mask) -> Mask:
    return label_gaps(mask) != 1


def outer_edge(mask: Mask) -> Places:
    """Of a connected mask, clockwise on screen."""
    points, starts = trace(mask)
    return points[: starts[1]]


def _stretches(flags: Mask | np.bool_) -> list[list[int]]:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
