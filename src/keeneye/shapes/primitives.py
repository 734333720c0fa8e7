"""A shape as a string of outline primitives.

The outline is cut into equal stretches. Each is a letter that says how it bends and how far it
lies from the centroid. Each hole adds an `O` at the end.
"""

import numpy as np
from numpy.typing import NDArray

from keeneye.shapes.silhouette import POINTS, Shape, Silhouette, peaks, silhouette, smoothed

PRIMITIVES = ("abcd", "efgh", "ijkl", "mnop", "qrst")
"""A row each for notch, hollow, flat, bulge and corner; in a row, from the centroid outward."""

_TURNS = np.radians([-60, -15, 22, 70])
_REACHES = [0.6, 0.9, 1.2]
_STRETCHES = np.arange(40) * POINTS // 40
_SPAN = 10
_MOST_HOLES = 8
_MOST_STARTS = 3
_LETTERS = np.array([list(row) for row in PRIMITIVES])


def outline_string(shape: Shape) -> str:
    """Clockwise from the tip that is farthest from the centroid."""
    form = silhouette(shape)
    return _spell(form, _tips(form)[0] + _STRETCHES)


def outline_strings(shape: Shape) -> list[str]:
    """What a similar shape's string may be: from any of the farthest tips, either way round."""
    form = silhouette(shape)
    words = [_spell(form, tip + way * _STRETCHES) for tip in _tips(form) for way in (1, -1)]
    return list(dict.fromkeys(words))


def _tips(form: Silhouette) -> NDArray[np.intp]:
    radii = np.abs(smoothed(form.outline, 2))
    tips = peaks(radii, _SPAN)[:_MOST_STARTS]
    return tips[radii[tips] > 0.7 * radii.max()]


def _spell(form: Silhouette, places: NDArray[np.intp]) -> str:
    behind, points, ahead = (form.outline[(places + step) % POINTS] for step in (-_SPAN, 0, _SPAN))
    turns = np.angle((ahead - points) * (points - behind).conj())
    letters = _LETTERS[np.searchsorted(_TURNS, turns), np.searchsorted(_REACHES, np.abs(points))]
    return "".join(letters.tolist()) + "O" * min(len(form.clear_holes), _MOST_HOLES)
