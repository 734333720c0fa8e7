"""Geometry of boxes, given as rows of x1, y1, x2, y2."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def areas(boxes: Floats) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersections(first: Floats, second: Floats) -> Floats:
    """The area that each box of `first` (rows) shares with each of `second` (columns)."""
    width = np.minimum(first[:, 2:3], second[:, 2]) - np.maximum(first[:, 0:1], second[:, 0])
    height = np.minimum(first[:, 3:4], second[:, 3]) - np.maximum(first[:, 1:2], second[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of every pair; 0 for empty boxes."""
    shared = intersections(first, second)
    return shared / (areas(first)[:, None] + areas(second) - shared).clip(1e-9)


def corners(centres: Floats, sides: Floats) -> Floats:
    """Boxes from their centres and their widths and heights."""
    half = sides / 2
    return np.concatenate([centres - half, centres + half], axis=1)


def centres_and_sides(boxes: Floats) -> tuple[Floats, Floats]:
    return (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]


def sizes(sides: Floats) -> Floats:
    """The side of the square with the same area, for rows of width and height."""
    return np.sqrt(sides[:, 0] * sides[:, 1])
