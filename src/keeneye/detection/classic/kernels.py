"""The inner loops of the classic face detector."""

import numpy as np
from numpy.typing import NDArray

from keeneye.detection.boxes import Floats
from keeneye.extras import require

require("learn", "face-classic", "numba")

from keeneye.compiling import compiled  # noqa: E402

Indices = NDArray[np.intp]

VIEW = 12
"""The side, in cells, of what the screen sees: a window of ten, and one more all round."""
CALM = 16.0
"""Added to a view's variance, so that the grain of a flat one is not magnified."""
_RUN = 512  # views at a time, whose sums then stay in the cache
_NEAR, _LARGER = 0.2, 1.5  # hits on one face differ less in place (by their size) and in size


@compiled
def screen_views(cells: Floats, width: int, hidden: Floats, output: Floats, logits: Floats) -> None:
    """The screen's logit for the view that starts at each of the flattened `cells`.

    Each unit's weights must sum to zero, which takes the view's mean away. Units come in pairs.
    """
    zero, area = np.float32(0), np.float32(VIEW * VIEW)
    first, second = np.empty(_RUN, np.float32), np.empty(_RUN, np.float32)
    gain, weights = np.empty(_RUN, np.float32), np.empty(2 * VIEW, np.float32)
    for start in range(0, len(logits), _RUN):
        found = logits[start : start + _RUN]
        count = len(found)
        for x in range(count):
            first[x] = second[x] = zero
        for row in range(VIEW):
            line = cells[start + row * width :]
            for x in range(count):
                total, squares = first[x], second[x]
                for column in range(VIEW):
                    total += line[x + column]
                    squares += line[x + column] * line[x + column]
                first[x], second[x] = total, squares
        for x in range(count):
            mean = first[x] / area
            gain[x] = np.float32(1) / np.sqrt(second[x] / area - mean * mean + np.float32(CALM))
            found[x] = output[-1]
            first[x] = second[x] = zero
        for unit in range(0, len(hidden), 2):
            for row in range(VIEW):
                line = cells[start + row * width :]
                for column in range(VIEW):
                    weights[column] = hidden[unit, row * VIEW + column]
                    weights[VIEW + column] = hidden[unit + 1, row * VIEW + column]
                for x in range(count):
                    one, other = first[x], second[x]
                    for column in range(VIEW):
                        one += weights[column] * line[x + column]
                        other += weights[VIEW + column] * line[x + column]
                    first[x], second[x] = one, other
            bias, other_bias = hidden[unit, -1], hidden[unit + 1, -1]
            vote, other_vote = output[unit], output[unit + 1]
            for x in range(count):
                one, other = first[x] * gain[x] + bias, second[x] * gain[x] + other_bias
                found[x] += vote * max(one, zero) + other_vote * max(other, zero)
                first[x] = second[x] = zero


@compiled
def equalise_windows(pixels: NDArray[np.uint8], width: int, starts: Indices, out: Floats) -> None:
    """Fill `out` with the square windows that start at these places of the flattened `pixels`.

    Each loses its best-fitting plane, and then each pixel becomes its rank, from -1 to 1.
    """
    area = out.shape[1]
    side = round(area**0.5)
    across, down = np.empty(area, np.float32), np.empty(area, np.float32)
    levels, counts = np.empty(area, np.uint32), np.empty(512, np.uint32)
    for place in range(area):
        across[place], down[place] = place % side - (side - 1) / 2, place // side - (side - 1) / 2
    spread, share = np.float32(area * (area - 1) / 12), np.float32(1 / area)
    lowest, highest = np.float32(0), np.float32(511)
    for index in range(len(starts)):
        window = out[index]
        for row in range(side):
            source, target = np.uint64(starts[index] + row * width), np.uint64(row * side)
            for column in range(np.uint64(side)):
                window[target + column] = pixels[source + column]
        total = slope_across = slope_down = np.float32(0)
        for place in range(area):
            total += window[place]
            slope_across += window[place] * across[place]
            slope_down += window[place] * down[place]
        shift = np.float32(256.5) - total * share
        slope_across, slope_down = slope_across / spread, slope_down / spread
        for place in range(area):
            left = window[place] + shift - slope_across * across[place] - slope_down * down[place]
            levels[place] = np.int32(min(max(left, lowest), highest))
        for level in range(512):
            counts[level] = 0
        for place in range(area):
            counts[levels[place]] += 1
        below = 0
        for level in range(512):
            equal = counts[level]
            counts[level] = 2 * below + equal
            below += equal
        for place in range(area):
            window[place] = np.float32(counts[levels[place]]) * share - np.float32(1)


@compiled
def judge_windows(samples: Floats, hidden: Floats, output: Floats, logits: Floats) -> None:
    """A network's logit for each sample. Units come in fours."""
    zero = np.float32(0)
    for index in range(len(samples)):
        logit = output[-1]
        for unit in range(0, len(hidden), 4):
            a = b = c = d = zero
            for place in range(samples.shape[1]):
                value = samples[index, place]
                a += value * hidden[unit, place]
                b += value * hidden[unit + 1, place]
                c += value * hidden[unit + 2, place]
                d += value * hidden[unit + 3, place]
            for other, total in enumerate((a, b, c, d)):
                logit += output[unit + other] * max(total + hidden[unit + other, -1], zero)
        logits[index] = logit


@compiled
def claim_hits(hits: Floats, best_first: Indices, owners: Indices) -> None:
    """Each free hit in turn becomes the owner of the free ones around it; -1 marks those.

    A hit is its centre's x and y, then its size. They are sorted by y.
    """
    for best in best_first:
        if owners[best] >= 0:
            continue
        x, y, size = hits[best, 0], hits[best, 1], hits[best, 2]
        other, reach = best, _NEAR * size
        while other > 0 and y - hits[other - 1, 1] <= reach:
            other -= 1
        while other < len(hits) and hits[other, 1] - y <= reach:
            near = abs(hits[other, 0] - x) <= reach
            if near and owners[other] < 0 and size / _LARGER < hits[other, 2] < size * _LARGER:
                owners[other] = best
            other += 1
