"""Exact nearest-neighbour search under any Minkowski norm.

Many points in few dimensions go to SciPy's k-d tree. Otherwise a quick pass gives a lower bound on
every distance (for Euclidean ones, a single-precision matrix product), and only what might be among
the nearest is measured in full.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from keeneye.compiling import compiled
from keeneye.errors import SettingError

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
# Products, query lengths, reference lengths and a unit, or no products for no bounds. A distance
# (squared, if Euclidean) times the unit is at least the two lengths less their product.
Bounds = tuple[Singles, Singles, Singles, float]

_QUERY_BLOCK = 512
_RUN = 32  # bounds compared at once
_ZEROS = np.zeros(_QUERY_BLOCK, np.float32)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Numba compiles anew for read-only arrays, which pandas and joblib give: pass only those."""
    view = array.view(np.ndarray)
    view.flags.writeable = False
    return view


class NearestSearch:
    """Searches the rows of `references`, which must not change afterwards."""

    def __init__(self, references: Floats, power: float = 2.0) -> None:
        self._references = np.ascontiguousarray(references, np.float64)
        self.power = float(power)
        size, features = references.shape
        self._tree = None
        overflows = 8 < power < math.inf
        if features < 16 and size > min(16 * 2.5**features, 30_000) and not overflows:
            self._tree = cKDTree(self._references, balanced_tree=False, compact_nodes=False)

    def nearest(self, queries: Floats, count: int = 1) -> tuple[Floats, NDArray[np.intp]]:
        """Distances and row numbers, nearest first, both of shape (queries, count)."""
        if self._tree is None:
            return self._scan(read_only(queries), count)
        distances, rows = self._tree.query(queries, count, p=self.power)
        if rows.max() == len(self._references):
            raise SettingError("X is so large that its distances overflow: scale it down")
        return distances.reshape(-1, count), rows.reshape(-1, count)

    @cached_property
    def _screen(self) -> tuple[Floats, float, Singles, Singles]:
        some = self._references[:: len(self._references) // 64 + 1]
        centre = some.mean(0)
        scale = 1 / max(float(np.abs(some - centre).max()), 1e-100)
        return centre, scale, *_reduce(self._references, centre, scale)

    def _scan(self, queries: Floats, count: int) -> tuple[Floats, NDArray[np.intp]]:
        references = read_only(self._references)
        distances = np.full((len(queries), count), np.inf)
        rows = np.zeros((len(queries), count), np.intp)
        for top in range(0, len(queries), _QUERY_BLOCK):
            these = slice(top, top + _QUERY_BLOCK)
            found = distances[these], rows[these]
            for those, bounds in self._blocks(queries[these]):
                _keep_nearest(
                    queries[these], references[those], those.start, self.power, bounds, *found
                )
        return np.sqrt(distances) if self.power == 2 else distances, rows

    def _blocks(self, queries: Floats) -> Iterator[tuple[slice, Bounds]]:
        """Runs of references that stay in the cache, with bounds where those save time."""
        size, features = self._references.shape
        worthwhile = size >= _RUN and len(queries) * size * features > 100_000
        if worthwhile and self.power == 2:
            centre, scale, reduced, lengths = self._screen
            reduced_queries, query_lengths = _reduce(queries, centre, scale)
            for those in _runs(size, _QUERY_BLOCK**2 // len(queries)):
                products = reduced_queries @ reduced[those].T
                yield those, (products, query_lengths, read_only(lengths[those]), scale**2 / 2)
        elif worthwhile and len(queries) >= 16 and (self.power > 1 or features < 48):
            for those in _runs(size, 256):
                columns = self._references[those].T.copy()
                gaps = np.empty((len(queries), columns.shape[1]), np.float32)
                _fill_negated_gaps(queries, columns, self.power == 1, gaps)
                yield those, (gaps, _ZEROS, read_only(_ZEROS), 1.000001)
        else:
            for those in _runs(size, 1 + 32_768 // features):
                yield those, (np.empty((0, 0), np.float32), _ZEROS, read_only(_ZEROS), 1.0)


def _runs(size: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, size, step))


def _reduce(points: Floats, centre: Floats, scale: float) -> tuple[Singles, Singles]:
    """Centred single-precision points, and half their squared lengths less all rounding error."""
    reduced = np.empty(points.shape, np.float32)
    lengths = np.empty(len(points), np.float32)
    _fill_reduced(read_only(points), read_only(centre), scale, reduced, lengths)
    return reduced, lengths


@compiled
def _fill_reduced(
    points: Floats, centre: Floats, scale: float, reduced: Singles, lengths: Singles
) -> None:
    share = 0.5 * (1 - (points.shape[1] + 16) * 2.0**-23)
    for row in range(points.shape[0]):
        total = 0.0
        for column in range(points.shape[1]):
            value = (points[row, column] - centre[column]) * scale
            # Clipping prevents overflow and only shortens distances, so the bound holds.
            value = 1e12 if value > 1e12 else -1e12 if value < -1e12 else value
            reduced[row, column] = value
            total += value * value
        lengths[row] = share * total - 1e-30


@compiled
def _fill_negated_gaps(queries: Floats, columns: Floats, summed: bool, gaps: Singles) -> None:
    """Minus the city-block distances, or the Chebyshev ones, which are the least of any norm."""
    features, size = columns.shape
    totals = np.empty(size)
    for query in range(queries.shape[0]):
        for row in range(size):
            totals[row] = 0.0
        for feature in range(features):
            value = queries[query, feature]
            for row in range(size):
                gap, total = abs(value - columns[feature, row]), totals[row]
                totals[row] = total + gap if summed else gap if gap > total else total
        for row in range(size):
            gaps[query, row] = -totals[row]


@compiled
def _keep_nearest(
    queries: Floats,
    references: Floats,
    first: int,
    power: float,
    bounds: Bounds,
    distances: Floats,
    rows: NDArray[np.intp],
) -> None:
    """Merge `references` into each query's sorted list. Euclidean distances stay squared."""
    products, query_lengths, lengths, unit = bounds
    size, features = references.shape
    screened, last = products.shape[0] > 0, distances.shape[1] - 1
    for query in range(queries.shape[0]):
        worst = distances[query, last]
        limit = np.float32(worst * unit - query_lengths[query] if screened else 0.0)
        for start in range(0, size, _RUN):
            if screened and start + _RUN <= size:
                hopeful = False
                for offset in range(_RUN):
                    at = np.uint64(start + offset)  # unsigned indices vectorise
                    hopeful |= lengths[at] - products[query, at] <= limit
                if not hopeful:
                    continue
            for row in range(start, start + _RUN if start + _RUN < size else size):
                if screened and lengths[row] - products[query, row] > limit:
                    continue
                distance = 0.0
                if power == 2:
                    for column in range(features):
                        gap = queries[query, column] - references[row, column]
                        distance += gap * gap
                elif power == 1:
                    for column in range(features):
                        distance += abs(queries[query, column] - references[row, column])
                else:
                    for column in range(features):
                        gap = abs(queries[query, column] - references[row, column])
                        distance = gap if gap > distance else distance
                        if distance >= worst:
                            break
                    if power < np.inf and 0 < distance < worst:
                        # Relative to the widest gap, so that no power overflows.
                        total, enough = 0.0, (worst / distance) ** power
                        for column in range(features):
                            gap = abs(queries[query, column] - references[row, column])
                            total += (gap / distance) ** power
                            if total > 1.001 * enough:
                                break
                        distance *= total ** (1 / power)
                if distance < worst:
                    place = last
                    while place > 0 and distances[query, place - 1] > distance:
                        distances[query, place] = distances[query, place - 1]
                        rows[query, place] = rows[query, place - 1]
                        place -= 1
                    distances[query, place] = distance
                    rows[query, place] = first + row
                    worst = distances[query, last]
                    if screened:
                        limit = np.float32(worst * unit - query_lengths[query])
