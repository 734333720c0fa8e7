"""Laying a glyph or a scanned string onto a canvas."""

import numpy as np
from material import Ink

from keeneye.compiling import compiled


@compiled
def stamp(
    canvas: Ink,
    ink: Ink,
    centre: tuple[float, float],
    matrix: tuple[float, float, float, float],
    waves: tuple[float, ...],
    gain: float,
    floor: float,
) -> tuple[int, int, int, int]:
    """Add `ink`, mapped by `matrix` about its middle and bent by `waves`. Gives its box."""
    (rows, columns), (a, b, c, d) = ink.shape, matrix
    determinant = a * d - b * c
    reach_x = (abs(a) * (columns + 4) + abs(b) * rows) / 2
    reach_y = (abs(c) * columns + abs(d) * (rows + 4)) / 2
    along = np.arange(max(rows, columns))
    bends = np.empty((4, len(along)))
    for wave in range(4):
        bends[wave] = waves[3 * wave] * np.sin(waves[3 * wave + 1] * along + waves[3 * wave + 2])
    samples = min(3, int(0.8 / d) + 1)
    left, top, right, bottom = canvas.shape[1], len(canvas), 0, 0
    first, last = max(0, int(centre[0] - reach_x)), min(left, int(centre[0] + reach_x) + 1)
    for y in range(max(0, int(centre[1] - reach_y)), min(top, int(centre[1] + reach_y) + 1)):
        for x in range(first, last):
            total = 0.0
            for sample in range(samples**2):
                dx = x + (sample % samples + 0.5) / samples - centre[0]
                dy = y + (sample // samples + 0.5) / samples - centre[1]
                u = (d * dx - b * dy) / determinant + (columns - 1) / 2
                v = (a * dy - c * dx) / determinant + (rows - 1) / 2
                i, j = min(max(int(v), 0), rows - 1), min(max(int(u), 0), columns - 1)
                u += bends[0, i] + 0.6 * bends[1, j]
                v += bends[2, j] + bends[3, i]
                if 0 <= u < columns - 1 and 0 <= v < rows - 1:
                    i, j = int(v), int(u)
                    upper = ink[i, j] + (u - j) * (ink[i, j + 1] - ink[i, j])
                    lower = ink[i + 1, j] + (u - j) * (ink[i + 1, j + 1] - ink[i + 1, j])
                    total += upper + (v - i) * (lower - upper)
            value = min(1.1, max(floor, gain * total / samples**2))
            canvas[y, x] += value * (1 - min(1, max(0, canvas[y, x])))
            if value > 0.15:
                left, top, right, bottom = min(left, x), min(top, y), max(right, x + 1), y + 1
    return left, top, right, bottom
